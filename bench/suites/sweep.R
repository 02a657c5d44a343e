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

rows_of <- function(n) {
  rows <- as.data.frame(matrix(rnorm(11 * n), ncol = 10))
  rows$y <- rows$V1 * rows$V2 + sin(rows$V3) + rows$V4 + rnorm(nrow(rows))
  list(past = rows[seq_len(n), ], future = rows[-seq_len(n), ])
}

shared_verbs <- list(
  augment = function(model, data) augment(model),
  tidy = function(model, data) list(tidy(model), glance(model)),
  plot = function(model, data) ggplot2::ggplot_build(autoplot(model))
)
series_verbs <- c(
  forecast = function(model, data) forecast(model, data$future),
  advance = function(model, data) advance(model, data$future),
  simulate = function(model, data) simulate(model, 100, new_data = data$future),
  shared_verbs
)
table_verbs <- c(predict = function(model, data) predict(model, data$future), shared_verbs)

sweep_models <- function(specs, sizes, verbs, ...) {
  row <- function(cells) cat(sprintf("%-22s", cells[[1L]]), sprintf("%9s", cells[-1L]), "\n")
  row(c("", "fit", names(verbs)))
  for (name in names(specs)) {
    for (size in names(sizes)) {
      data <- sizes[[size]]
      model <- timed(suppressWarnings(fit(specs[[name]], data$past, ...)), budget = 0.05)
      seconds <- vapply(verbs, function(verb) {
        timed(suppressWarnings(verb(model$value, data)), budget = 0.05)$seconds
      }, 0)
      row(c(paste(name, size), vapply(c(model$seconds, seconds), format_seconds, "")))
    }
  }
}

options(foretide.threads = 2L, cli.progress_show_after = Inf)
cat("Series x days, 28 days ahead, two threads\n")
sweep_models(
  list(
    baseline = model_baseline(y ~ 1), arima = model_arima(y ~ x), ets = model_ets(y ~ 1),
    theta = model_theta(y ~ 1), linear = model_linear(y ~ x + fourier(7, 3)),
    mixed = model_mixed(y ~ s(x) + (1 | id) + ar1(date | id)), calendar = model_calendar(y ~ x),
    boost = model_boost(y ~ x), gru = model_gru(y ~ x), mlp = model_mlp(y ~ x),
    conformal = conformalize(model_ets(y ~ 1)), auto = model_auto(y ~ x)
  ),
  list("1x100" = panel(1L, 100L), "8x730" = panel(8L, 730L), "80x730" = panel(80L, 730L)),
  series_verbs,
  index = "date", key = "id"
)

cat("\nRows of 10 columns, two threads\n")
sweep_models(
  list(
    linear = model_linear(y ~ .), knn = model_knn(y ~ .), boost = model_boost(y ~ .),
    mlp = model_mlp(y ~ .), auto = model_auto(y ~ .)
  ),
  list("200" = rows_of(200L), "2000" = rows_of(2000L), "20000" = rows_of(20000L)), table_verbs
)
