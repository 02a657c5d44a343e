#' Baseline models
#'
#' The simple forecasts that any other model has to beat, fitted to each series alone.
#'
#' * `"seasonal"` repeats the latest value from the same point in the season, such as last Monday's.
#'   Where there is none, it repeats the latest of all.
#' * `"naive"` repeats the latest value.
#' * `"drift"` adds the average change per step to the latest value.
#' * `"mean"` gives the average of the training rows.
#'
#' Intervals are normal. For the first three, the variance grows in step with the time since the
#' value that is repeated. For the last two it includes the error of the estimated drift or mean.
#'
#' [glance()][tidy.foretide_fit] gives `method`, `sigma`, `logLik`, `AIC`, `AICc`, `BIC`, `df` and
#' `nobs`.
#'
#' @section Classes:
#' For an outcome of [classes], without an index:
#'
#' * `"prior"` (the default) gives each class its share of the training rows.
#' * `"most_frequent"` is certain of the commonest class, and `"constant"` of the one in `class`.
#' * `"stratified"` draws a class for each row, with those shares as its chances.
#' * `"uniform"` gives every class the same probability, and draws one when asked for a class.
#'
#' @param formula A formula with no regressors, such as `rides ~ 1`. See [formulas] for transforms.
#' @param method A string, one of those under Details. The default is `"seasonal"` with an index.
#'   Without one it is `"mean"` or `"prior"`, and the model takes `weights`.
#' @param period A whole number of steps in the season, or `NULL` to take it from the index.
#' @param class A string, flag or number: the class that `"constant"` predicts.
#' @return A specification, for [fit()][fit.foretide_spec].
#' @family models
#' @examples
#' model_baseline(rides ~ 1) |>
#'   fit(chicago_rides, index = date, key = station) |>
#'   forecast(horizon = 7)
#' @export
model_baseline <- function(formula, method = NULL, period = NULL, class = NULL) {
  if (!is.null(method)) check_choice(method, c(baseline_methods, class_baseline_methods))
  if (identical(method, "constant") != is_scalar_atomic(class)) {
    fail("argument", "Give one {.arg class} with the {.val constant} method, and none otherwise.")
  }
  check_count(period, max = max_horizon, allow_null = TRUE)
  settings <- list(method = method, period = period, class = class)
  spec <- new_spec(c("baseline", "per_series"), "Baseline", formula, settings)
  if (!identical(formula[[3L]], 1)) {
    fail("formula", "A baseline takes no regressors: write {.code {deparse1(formula[[2L]])} ~ 1}.")
  }
  spec
}

# In the order of `Method` in src/baseline/baseline.h.
baseline_methods <- c("seasonal", "naive", "drift", "mean")

#' @export
series_fit.foretide_baseline_engine <- function(engine, past, series) {
  method <- engine$spec$settings$method %||% "seasonal"
  fit_baselines(past, series, rep(method, length(series)), seasonal_period(engine))
}

fit_baselines <- function(past, series, method, period) {
  method[method == "seasonal" & period == 1] <- "naive"
  fits <- data_frame(
    series = series, method = method, period = ifelse(method == "seasonal", period, 1)
  )
  estimates <- baseline_fit(past, coded_baselines(fits), new_runtime("Fitting baselines"))
  fits <- new_data_frame(c(fits, estimates))
  fits$status <- c("too short", "ok")[is.finite(fits$sigma) + 1L]
  fits
}

coded_baselines <- function(fits) {
  fits$method <- match(fits$method, baseline_methods) - 1L
  fits
}

#' @export
series_predict.foretide_baseline_engine <- function(engine, fits, past, target, shocks) {
  predict <- function(fits) {
    baseline_predict(coded_baselines(fits), past, target, shocks, new_runtime("Forecasting"))
  }
  own <- predict(fits)
  if (!is.null(target$in_past) || !anyNA(own[[1L]]) || all(fits$period == 1)) {
    return(own)
  }
  # A point of the season that has never been observed gets the latest value.
  latest <- predict(replace(fits, c("method", "period"), list("naive", 1)))
  Map(own, latest, f = function(seasonal, naive) ifelse(is.na(own[[1L]]), naive, seasonal))
}

# What stands in for the `series` that another model could not fit (layer-fallback.R).
#' @export
engine_fit.foretide_stand_in_engine <- function(engine, past) {
  series <- engine$spec$settings$series
  period <- seasonal_period(engine)
  seasonal <- observation_counts(past) >= 2 * period & series_status(past) != "constant"
  method <- ifelse(seasonal[series], "seasonal", "naive")
  list(fits = fit_baselines(series_rows(past, period), series, method, period))
}

#' @export
series_tidy.foretide_baseline_engine <- function(engine, fits) {
  fits <- vec_slice(fits, fits$method %in% c("drift", "mean"))
  data_frame(
    series = fits$series, term = c("drift", "(Intercept)")[(fits$method == "mean") + 1L],
    estimate = fits$rate, std.error = fits$sigma / sqrt(fits$exposure)
  )
}

#' @export
series_glance.foretide_baseline_engine <- function(engine, fits) {
  df <- 1L + fits$method %in% c("drift", "mean")
  data_frame(fits[c("series", "method", "sigma")], information_criteria(fits$logLik, df, fits$nobs))
}
