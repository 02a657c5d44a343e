#' The Theta method
#'
#' Takes the season out of each series, smooths what is left, and lets the level drift at half the
#' slope of the series' straight line. It has few estimates to get wrong, which makes it hard to
#' beat on short, noisy series.
#'
#' The season is a fixed figure from a classical decomposition. By default it is used if the series
#' spans two periods and its autocorrelation at one period is significant at 10%. It is then
#' multiplicative for a series above zero, and otherwise additive.
#'
#' [tidy()][tidy.foretide_fit] has the smoothing weight `alpha`, the initial `level`, the `slope` of
#' the drift, and the figure as `season1`, `season2` and so on, counted from the first observation.
#' `glance()` has `method`, `sigma` and `nobs`. With a multiplicative season, `sigma` is a share of
#' the forecast. Intervals are normal, and treat the estimates as known.
#'
#' @section Limits:
#' There are no regressors, and one season of up to 10,000 steps. A series needs five observations.
#'
#' @inheritParams model_ets
#' @return A specification, for [fit()][fit.foretide_spec].
#' @family models
#' @examples
#' fit(model_theta(passengers ~ 1), AirPassengers) |>
#'   forecast(horizon = 12)
#' @export
model_theta <- function(formula, season = NULL, period = NULL) {
  new_smoothing_spec("theta", "Theta", formula, list(season = season, period = period))
}

#' @export
series_fit.foretide_theta_engine <- function(engine, past, series) {
  season <- engine$spec$settings$season
  smoothing_fits(series, theta_fit(
    past, series, match(season %||% "multiplicative", ets_kinds) - 1L, is.null(season),
    smoothing_period(engine, past), new_runtime("Fitting Theta models")
  ))
}

#' @export
series_tidy.foretide_theta_engine <- function(engine, fits) {
  smoothing_terms(fits, list(alpha = TRUE, level = TRUE, slope = TRUE))
}

#' @export
series_glance.foretide_theta_engine <- function(engine, fits) {
  seasons <- c("", " with an additive season", " with a multiplicative season")
  data_frame(
    series = fits$series, method = sprintf("Theta%s", seasons[fits$season + 1L]),
    fits[c("sigma", "nobs")]
  )
}
