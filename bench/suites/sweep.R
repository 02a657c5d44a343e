# Every model through every verb, with default settings, on three sizes of simulated data.

set.seed(1)
panel <- function(n_series, n_days) {
  date <- as.Date("2019-01-01") + seq_len(n_days + 28L)
  rows <- data.frame(id = rep(seq_len(n_series), each = length(date)), date = date)
  rows$x <- rnorm(nrow(rows))
  season <- sinpi(as.double(date) / 3.5) + sinpi(as.double(date) / 182.6)
  noise <- as.vector(stats::filter(rnorm(nrow(rows), sd = 0.3), 0.7, "recursive"))
  rows$y <- exp(rnorm(n_series))[rows$id] * (20 + 3 * season + rows$x + noise)
  split(rows, ifelse(rows$date > date[[n_days]], "future", "past"))
}

rows_of <- function(n, as_outcome = identity) {
  rows <- as.data.frame(matrix(rnorm(11 * n), ncol = 10))
  rows$y <- as_outcome(rows$V1 * rows$V2 + sin(rows$V3) + rows$V4 + rnorm(nrow(rows)))
  list(past = rows[seq_len(n), ], future = rows[-seq_len(n), ])
}

# Each verb gets the specification, its fit and the data.
shared_verbs <- list(
  augment = function(spec, model, data) augment(model),
  tidy = function(spec, model, data) list(tidy(model), glance(model)),
  plot = function(spec, model, data) ggplot2::ggplot_build(autoplot(model))
)
series_verbs <- c(
  forecast = function(spec, model, data) forecast(model, data$future),
  advance = function(spec, model, data) advance(model, data$future),
  simulate = function(spec, model, data) simulate(model, 100, new_data = data$future),
  total = function(spec, model, data) forecast_total(model, data$future),
  shared_verbs,
  backtest = function(spec, model, data) {
    leaderboard(backtest(spec, data$past, "date", "id", 7, origins = 5, refit_every = Inf))
  }
)
table_verbs <- c(
  predict = function(spec, model, data) predict(model, data$future),
  conformal = function(spec, model, data) conformalize(model, data$future),
  shared_verbs,
  folds = function(spec, model, data) leaderboard(cross_validate(spec, data$past, folds = 2))
)

# A verb that a model does not have is left blank.
sweep_models <- function(title, specs, sizes, verbs, ...) {
  row <- function(cells) cat(sprintf("%-18s", cells[[1L]]), sprintf("%9s", cells[-1L]), "\n")
  time <- function(work) timed(suppressWarnings(work()), budget = 0.05)
  sweep <- function(spec, data) {
    model <- time(function() fit(spec, data$past, ...))
    c(format_seconds(model$seconds), vapply(verbs, function(verb) {
      tryCatch(
        format_seconds(time(function() verb(spec, model$value, data))$seconds),
        foretide_error_no_data = function(cause) ""
      )
    }, ""))
  }
  cat("\n", title, "\n", sep = "")
  row(c("", "fit", names(verbs)))
  for (name in names(specs)) {
    # The first call of each loads what it needs.
    sweep(specs[[name]], sizes[[1L]])
    for (size in names(sizes)) row(c(paste(name, size), sweep(specs[[name]], sizes[[size]])))
  }
}

options(foretide.threads = 2L, cli.progress_show_after = Inf)
sweep_models(
  "Series x days, 28 days ahead, two threads",
  list(
    baseline = model_baseline(y ~ 1), arima = model_arima(y ~ x), ets = model_ets(y ~ 1),
    theta = model_theta(y ~ 1), linear = model_linear(y ~ x + fourier(7, 3)),
    mixed = model_mixed(y ~ s(x) + (1 | id) + ar1(date | id)), calendar = model_calendar(y ~ x),
    boost = model_boost(y ~ x), gru = model_gru(y ~ x), mlp = model_mlp(y ~ x),
    conformal = conformalize(model_ets(y ~ 1)), custom = conformalize(model_custom(y ~ x, lm)),
    ensemble = model_ensemble(list(model_arima(y ~ x), model_ets(y ~ 1))), auto = model_auto(y ~ x)
  ),
  list("1x100" = panel(1L, 100L), "8x730" = panel(8L, 730L), "80x730" = panel(80L, 730L)),
  series_verbs,
  index = "date", key = "id"
)

table_specs <- list(
  baseline = model_baseline(y ~ 1), linear = model_linear(y ~ .), knn = model_knn(y ~ .),
  boost = model_boost(y ~ .), mlp = model_mlp(y ~ .), auto = model_auto(y ~ .)
)
table_sizes <- c("200" = 200L, "2000" = 2000L, "20000" = 20000L)
sweep_models(
  "Rows of 10 columns, two threads", c(table_specs, list(mixed = model_mixed(y ~ s(V3) + V4))),
  lapply(table_sizes, rows_of), table_verbs
)
sweep_models(
  "The same, with two classes", table_specs, lapply(table_sizes, rows_of, function(y) y > 1),
  table_verbs
)
