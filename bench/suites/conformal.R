# Conformal intervals and backtests.

percent <- function(x) paste0(sprintf("%.1f", 100 * x), "%", collapse = " ")
span <- function(x) paste(percent(min(x)), "to", percent(max(x)))

# Tables ------------------------------------------------------------------------------------------

housing <- read_data("housing")
housing <- split(housing[names(housing) != "split"], housing$split)
bounds <- fit(model_linear(log_value ~ .), housing$train) |>
  conformalize(housing$calibration) |>
  predict(housing$test, type = "pred_int", level = 0.9)
half_width <- sprintf("%.8f", (bounds$.pred_upper - bounds$.pred_lower)[[1]] / 2)
covered <- score_coverage(cbind(housing$test, bounds), log_value)$.estimate
report(
  "Housing, split conformal at 90%",
  answers = paste("half-width", half_width, "covers", percent(covered)),
  checks = c("half-width 0.54442856" = half_width == "0.54442856")
)

set.seed(1)
zero <- function(object, new_data) numeric(nrow(new_data))
laws <- list(
  normal = list(rnorm, pnorm), lognormal = list(rlnorm, plnorm), Cauchy = list(rcauchy, pcauchy)
)
for (n in c(19, 50, 200)) {
  # Each group is a calibration set of its own, and its true coverage is known.
  coverage <- sapply(laws, function(law) {
    rows <- data.frame(set = rep(1:10000, each = n), y = law[[1]](10000 * n))
    bounds <- conformalize(list(), rows, by = set, outcome = y, predict = zero) |>
      predict(data.frame(set = 1:10000), type = "pred_int", level = 0.9)
    law[[2]](bounds$.pred_upper) - law[[2]](bounds$.pred_lower)
  })
  theory <- ceiling((n + 1) * 0.9 - 1e-9) / (n + 1)
  off <- (colMeans(coverage) - theory) / (apply(coverage, 2, sd) / sqrt(nrow(coverage)))
  report(
    paste("Split coverage at 90%, n =", n),
    answers = c(toString(sprintf("%s %.4f", names(laws), colMeans(coverage))), signif(theory, 4)),
    peer_name = "theory",
    checks = c("within 3 standard errors" = all(abs(off) < 3))
  )
}

errors <- data.frame(y = rt(1e7, 4))
sorting <- timed(sort(errors$y))$seconds
ours <- timed({
  conformalize(list(), errors, outcome = y, predict = zero) |>
    predict(errors[1, , drop = FALSE], type = "pred_int", level = 0.9)
})
report(
  "Calibrate 10 million errors of a table", ours$seconds, sorting,
  speedup = 1, peer_name = "sort()"
)

panel <- data.frame(series = rep(1:1000, each = 1200), time = as.Date("2020-01-01") + 1:1200)
panel$value <- rt(nrow(panel), 4)
model <- fit(conformalize(model_baseline(value ~ 1), 371), panel, time, series)
ours <- timed(forecast(model, horizon = 28, level = 0.9))
report(
  "Forecast 1,000 series from a calibration of 10 million errors", ours$seconds, sorting,
  speedup = 1, peer_name = "sort()"
)
rm(errors, panel, model, ours)

# Ridership ---------------------------------------------------------------------------------------

cta <- with(cta_lines(), rbind(past, future))
last_day <- max(cta$date)
weekly <- seq(as.Date("2017-05-31"), last_day - 28, by = 7)
regressors <- rides_scaled ~ is_weekend + is_holiday + is_cubs_game + is_sox_game + tmax_scaled +
  prcp_scaled + red_line_modernization
models <- list(
  ARIMA = model_arima(regressors, order = c(2, 1, 2), seasonal = c(1, 0, 1)),
  mixed = model_mixed(
    rides_scaled ~ is_weekend + is_cubs_game + is_sox_game + tmax_scaled + prcp_scaled +
      snow_scaled + ar1(date | line) + (1 | holiday) + (1 | day:line),
    method = "ML"
  )
)
quietly <- function(expr) suppressWarnings(expr, classes = "foretide_warning_aliased")
levels <- c(0.8, 0.9, 0.95)

for (name in names(models)) {
  results <- quietly(backtest(
    list(own = models[[name]], conformal = conformalize(models[[name]])), cta, date, line,
    horizon = 28, origins = weekly, refit_every = 13,
    quantile_levels = c(1 - levels, 1 + levels) / 2
  ))
  results <- results[!is.na(results$.pred), ]
  for (level in levels) {
    bounds <- sprintf(".pred_q%g", 50 + c(-50, 50) * level)
    results[c(".pred_lower", ".pred_upper")] <- results[bounds]
    rows <- split(results, results$.model)
    coverage <- function(rows) score_coverage(rows, rides_scaled)$.estimate
    score <- sapply(rows, function(x) score_interval(x, rides_scaled, level = level)$.estimate)
    weeks <- lapply(rows, function(rows) sapply(split(rows, (rows$.horizon - 1) %/% 7), coverage))
    lines <- lapply(rows, function(rows) sapply(split(rows, rows$line), coverage))
    answers <- sapply(c("conformal", "own"), function(kind) {
      sprintf(
        "covers %s; by week %s; by line %s; interval score %.3f",
        percent(coverage(rows[[kind]])), span(weeks[[kind]]), span(lines[[kind]]), score[[kind]]
      )
    })
    report(
      sprintf("cta_lines, conformal %s at %g%%, %d origins", name, 100 * level, length(weekly)),
      answers = answers, peer_name = "its own", checks = c(
        "within 2 points" = abs(coverage(rows$conformal) - level) <= 0.02,
        "within 3 in each week" = all(abs(weeks$conformal - level) <= 0.03),
        "within 5 on each line" = all(abs(lines$conformal - level) <= 0.05),
        "lower interval score" = score[["conformal"]] < score[["own"]]
      )
    )
  }
}

set.seed(1)
origins <- seq(weekly[[1]], last_day - 28, by = 5)
between <- function(from, to) cta[cta$date > from & cta$date <= to, ]
totals <- lapply(seq_along(origins), function(i) {
  model <<- if (i %% 18 == 1) {
    quietly(fit(conformalize(models$ARIMA), between(min(cta$date) - 1, origins[[i]]), date, line))
  } else {
    advance(model, between(origins[[i - 1]], origins[[i]]))
  }
  forecast_total(model, between(origins[[i]], origins[[i]] + 28), level = 0.9, nsim = 1000)
})
covered <- score_coverage(do.call(rbind, totals), rides_scaled)$.estimate
report(
  sprintf("cta_lines, the system's 28-day total at 90%%, %d origins", length(origins)),
  answers = paste("covers", percent(covered)),
  checks = c("83 to 97%" = covered >= 0.83 && covered <= 0.97)
)

# Shifting and hourly data ------------------------------------------------------------------------

compare_methods <- function(task, data, ...) {
  spec <- model_arima(value ~ 1, order = c(1, 0, 1), seasonal = c(0, 1, 1))
  methods <- c(split = "split", aci = "aci", pid = "pid")
  specs <- c(
    list(default = conformalize(spec), own = spec),
    lapply(methods, function(method) conformalize(spec, method = method))
  )
  results <- suppressWarnings(backtest(specs, data, "time", "series", level = 0.9, ...))
  board <- leaderboard(results)
  board <- board[match(names(specs), board$.model), ]
  answers <- sprintf(
    "%s covers %.1f%%, score %.4g", names(specs), 100 * board$coverage, board$interval
  )
  default <- results[results$.model == "default", ]
  report(
    task,
    answers = c(answers[[1]], paste(answers[-1], collapse = "; ")), peer_name = "others",
    checks = c(
      "87 to 93%" = abs(board$coverage[[1]] - 0.9) <= 0.03,
      "always finite" = all(is.finite(default$.pred_upper - default$.pred_lower))
    )
  )
}

mta <- read_data("mta_daily")
compare_methods(
  "mta_daily from 2021, 28 days ahead at 90%", mta,
  horizon = 28, refit_every = 6,
  origins = seq(as.Date("2020-12-31"), as.Date(max(mta$time)) - 28, by = 15)
)
compare_methods(
  "bikeshare_hourly in 2012, 24 hours ahead at 90%", read_data("bikeshare_hourly"),
  horizon = 24, origins = 120, step = 73, refit_every = 10
)

# Speed of a backtest -----------------------------------------------------------------------------

red <- cta[cta$line == "red", ]
a3 <- model_arima(regressors, order = c(8, 1, 0))
ours <- timed(backtest(a3, red, date, horizon = 7, origins = 100, step = 1))
x <- data.matrix(red[all.vars(regressors)[-1]])
peer_forecast <- function(y, h, xreg, newxreg) {
  forecast::forecast(forecast::Arima(y, c(8, 1, 0), xreg = xreg), xreg = newxreg)
}
# The peer is timed on the first origins, whose training rows are the fewest.
first <- nrow(red) - 7 - 99
kept <- seq_len(first + 5)
loadNamespace("forecast")
peer <- timed(forecast::tsCV(
  red$rides_scaled[kept], peer_forecast,
  h = 7, xreg = x[kept, ], initial = first - 1
))
peer_errors <- stats::na.omit(peer$value[, 1])
our_errors <- with(ours$value, (rides_scaled - .pred)[.horizon == 1])[seq_along(peer_errors)]
report(
  "Backtest of A3, estimated at each of 100 origins",
  ours$seconds, peer$seconds * 100 / length(peer_errors),
  answers = c(toString(round(our_errors, 3)), toString(round(peer_errors, 3))),
  speedup = 50, peer_name = "tsCV"
)
