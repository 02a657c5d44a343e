# Prophet on the ridership study (P1), for the suites that stand beside it.

ridership_formula <-
  rides ~ is_cubs_game + is_sox_game + red_line_modernization + tmax + prcp + snow

# The errors of forecasts of `cta_lines()$future`, in units of `rides_scaled`.
ridership_errors <- function(future, predicted) {
  errors <- (future$rides - predicted) / 56716.66
  c(rmse = sqrt(mean(errors^2)), mae = mean(abs(errors)))
}

# A list of the `seconds` that the nine fits take, and their `errors`. It is run once a process.
prophet_p1 <- function() {
  if (is.null(getOption("foretide.bench.p1"))) options(foretide.bench.p1 = run_prophet_p1())
  getOption("foretide.bench.p1")
}

run_prophet_p1 <- function() {
  rides <- cta_lines() # nolint: object_usage_linter.
  all_rows <- do.call(rbind, rides)
  holidays <- unique(all_rows[all_rows$holiday != "none", c("holiday", "date")])
  names(holidays) <- c("holiday", "ds")
  regressors <- c("is_cubs_game", "is_sox_game", "tmax", "prcp", "snow")
  by_line <- lapply(rides, function(rows) {
    split(data.frame(ds = rows$date, y = rows$rides, rows[regressors]), rows$line)
  })
  model <- prophet::prophet(
    holidays = holidays, seasonality.mode = "multiplicative", changepoint.prior.scale = 0.5,
    daily.seasonality = FALSE, uncertainty.samples = 0, fit = FALSE
  )
  model <- Reduce(prophet::add_regressor, regressors, model)
  fit_lines <- function() lapply(by_line$past, prophet::fit.prophet, m = model)
  fits <- timed(fit_lines()) # nolint: object_usage_linter.
  predicted <- Map(function(fit, rows) stats::predict(fit, rows)$yhat, fits$value, by_line$future)
  errors <- ridership_errors(rides$future, unsplit(predicted, rides$future$line))
  list(seconds = fits$seconds, errors = errors)
}
