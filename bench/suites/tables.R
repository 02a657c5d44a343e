# model_mlp() and model_auto(boost = TRUE) beside LightGBM on eight tables, in 5-fold
# cross-validation on two threads. It takes several minutes.

withr::local_options(foretide.threads = 2L)

# Categories become factors, and their rarest levels are merged so that every fold has them all.
prepare <- function(rows, outcome, drop = character(), categories = character()) {
  names(rows)[names(rows) == outcome] <- "outcome"
  rows <- rows[setdiff(names(rows), drop)]
  for (column in c(categories, names(Filter(Negate(is.numeric), rows)))) {
    values <- as.character(rows[[column]])
    rare <- names(which(table(values) < 10))
    rows[[column]] <- factor(replace(values, values %in% rare, names(which.max(table(values)))))
  }
  rows
}

tables <- list(
  titanic = prepare(read_data("titanic"), "Survived", categories = "outcome"),
  concrete = prepare(read_data("tab_concrete"), "strength"),
  credit_g = prepare(read_data("tab_credit_g"), "class"),
  maternal_health = prepare(read_data("tab_maternal_health"), "RiskLevel"),
  wine = prepare(read_data("wine"), "excellent", c("quality", "split")),
  online_shoppers = prepare(read_data("tab_online_shoppers"), "Revenue",
    categories = c("OperatingSystems", "Browser", "Region", "TrafficType")
  ),
  housing = prepare(read_data("housing"), "log_value", "split"),
  diamonds = prepare(read_data("tab_diamonds"), "price")
)

# LightGBM's defaults at half its rate, stopped on a random fifth of the training rows.
lightgbm_prediction <- function(train, test) {
  as_matrix <- function(rows) data.matrix(rows[names(rows) != "outcome"])
  classes <- nlevels(train$outcome)
  as_dataset <- function(rows, ...) {
    lightgbm::lgb.Dataset(as_matrix(rows),
      label = as.numeric(rows$outcome) - (classes > 0),
      categorical_feature = setdiff(names(Filter(is.factor, rows)), "outcome"), ...
    )
  }
  parameters <- list(
    objective = if (classes == 0) "regression" else if (classes == 2) "binary" else "multiclass",
    num_class = if (classes > 2) classes else 1, learning_rate = 0.05, num_threads = 1
  )
  held_out <- sample.int(nrow(train), nrow(train) %/% 5)
  data <- as_dataset(train[-held_out, ])
  valids <- list(held_out = as_dataset(train[held_out, ], reference = data))
  booster <- lightgbm::lgb.train(parameters, data, 5000, valids,
    verbose = -1, early_stopping_rounds = 50
  )
  values <- stats::predict(booster, as_matrix(test))
  if (classes == 2) cbind(1 - values, values) else values
}

our_prediction <- function(model, test) {
  as.matrix(predict(model, test, type = if (is.factor(test$outcome)) "prob" else "numeric"))
}

# The mixture's networks are model_mlp() at its defaults, so they need not be trained twice.
networks_of <- function(model, train) {
  if (coef(model)[["mlp"]] == 0) {
    return(fit(model_mlp(outcome ~ .), train))
  }
  model$tree$inner$inner$members <- model$tree$inner$inner$members["mlp"]
  model
}

total_loss <- function(prediction, truth) {
  if (is.numeric(truth)) {
    return(sum((prediction - truth)^2))
  }
  -sum(log(prediction[cbind(seq_along(truth), truth)]))
}

cross_validated <- function(rows) {
  fold <- sample(rep_len(1:5, nrow(rows)))
  totals <- vapply(1:5, function(k) {
    train <- rows[fold != k, ]
    test <- rows[fold == k, ]
    auto <- fit(model_auto(outcome ~ ., boost = TRUE), train)
    predictions <- list(
      lightgbm = lightgbm_prediction(train, test),
      mlp = our_prediction(networks_of(auto, train), test), auto = our_prediction(auto, test)
    )
    vapply(predictions, total_loss, 0, test$outcome)
  }, numeric(3))
  (rowSums(totals) / nrow(rows))^if (is.numeric(rows$outcome)) 0.5 else 1
}

losses <- vapply(names(tables), function(name) {
  run <- timed(withr::with_seed(1, cross_validated(tables[[name]])), budget = 0.01)
  measure <- if (is.numeric(tables[[name]]$outcome)) "RMSE" else "log loss"
  report(paste0(name, ", ", measure), run$seconds,
    answers = do.call(sprintf, c("LightGBM %.5g, MLP %.5g, auto %.5g", as.list(run$value)))
  )
  run$value
}, numeric(3))

wins <- rowSums(losses < rep(losses["lightgbm", ], each = 3))
report("Tables on which LightGBM is beaten",
  answers = sprintf("MLP %d, auto %d, of 8", wins[["mlp"]], wins[["auto"]]),
  checks = c("MLP on at least 4" = wins[["mlp"]] >= 4, "auto on at least 7" = wins[["auto"]] >= 7)
)
