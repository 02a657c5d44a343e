# Saves a small fit of each model in the current format, with its answers. Run it from this folder
# once for each new format, and never again for a format that has been released.

library(foretide)
source("../helper-models.R")

data <- routes(n_days = 60)
series <- lapply(forecasters, function(model) {
  list(model = quietly(fit_model(model, data$past)), rows = data$future, type = "pred_int")
})

set.seed(1)
on_table <- function(spec, type, rows = iris) {
  list(model = fit(spec, rows), rows = rows[c(1, 51, 100), ], type = type)
}
two_species <- droplevels(iris[51:150, ])
tables <- list(
  table_baseline = on_table(model_baseline(Sepal.Width ~ 1), "pred_int"),
  table_linear = on_table(conformalize(model_linear(Sepal.Width ~ .)), "pred_int"),
  table_knn = on_table(model_knn(Species ~ .), "prob"),
  table_logistic = on_table(calibrate(model_linear(Species ~ Sepal.Length)), "prob", two_species),
  table_mlp = on_table(model_mlp(Species ~ ., hidden_units = 8, epochs = 3, folds = 2), "prob"),
  table_boost = on_table(model_boost(Species ~ ., trees = 5), "prob"),
  table_auto = on_table(model_auto(Sepal.Width ~ Species, folds = 2), "numeric"),
  table_custom = on_table(model_custom(Sepal.Width ~ Species, stats::lm), "numeric")
)

saved <- lapply(c(series, tables), function(case) {
  c(case, list(answer = quietly(predict(case$model, case$rows, case$type))))
})
saveRDS(saved, sprintf("format-%d.rds", saved$arima$model$format), compress = "xz")
