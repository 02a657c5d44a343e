#' The best default
#'
#' Chooses among the package's models to suit the data, tests them on its last stretch, and combines
#' those that do well. Start here.
#'
#' @section Series:
#' The candidates depend on the step and the length of the history:
#'
#' | Name | Model | Tried |
#' |---|---|---|
#' | `ets`, `theta` | [model_ets()] and [model_theta()], on the shortest season | Always |
#' | `arima` | [model_arima()] with the regressors, on the shortest season | Always |
#' | `naive` | [model_baseline()], on the shortest season | Always |
#' | `ets_long`, `naive_long` | The same on the longest season, such as a week of hours | If there are two |
#' | `calendar` | [model_calendar()] with the regressors, holidays, events and every season | For steps of a week or less, or if any of those is given |
#' | `boost`, `gru` | [model_boost()] and [model_gru()] | If asked for |
#'
#' A season is left out if most series do not span it twice. The candidates are combined by
#' [model_ensemble()], whose page describes the weights, the conformal intervals, and what
#' `print()`, `tidy()` and `glance()` show.
#'
#' If the outcome has never been negative, no forecast, bound or simulated value is.
#'
#' @section Limits:
#' Each candidate's limits apply to it. Series that were not in the fit can't be forecast. Only
#' `calendar` reads `events`, and only it and `boost` read `holidays`. To the others, `s(x)` is `x`.
#'
#' @param formula A formula, such as `rides ~ temp`. See [formulas].
#' @param holidays A country code such as `"US"`, a data frame of dates, or `NULL`. See
#'   [model_calendar()].
#' @param events A data frame of closures, strikes and the like, or `NULL`. See [model_calendar()].
#' @param period A numeric vector of the steps in each season, such as `c(24, 168)`, or `NULL` to
#'   take them from the index.
#' @param horizon A whole number: the most steps ahead that you will forecast, if you know it. See
#'   [model_ensemble()].
#' @param boost,gru Flags: also try [model_boost()], which needs lightgbm, or [model_gru()]? Each
#'   takes longer than the other candidates together.
#' @return A specification, for [fit()][fit.foretide_spec].
#' @family models
#' @examples
#' two <- subset(chicago_rides, date >= "2014-01-01" & station %in% c("Austin", "Belmont"))
#' model <- model_auto(rides ~ temp, holidays = "US") |>
#'   fit(subset(two, date < "2016-08-01"), index = date, key = station)
#' model
#' forecast(model, subset(two, date >= "2016-08-01"), level = 0.9)
#' @export
model_auto <- function(formula, holidays = NULL, events = NULL, period = NULL, horizon = NULL,
                       boost = FALSE, gru = FALSE) {
  settings <- mget(setdiff(names(formals()), "formula"))
  if (!is.null(period) && !(is.numeric(period) && length(period) > 0L && isTRUE(all(period >= 1 & period <= max_horizon)))) {
    fail_argument(period, "period", paste("numbers of steps from 1 to", big_number(max_horizon)))
  }
  as_holidays(holidays)
  as_events(events)
  check_count(horizon, max = max_horizon, allow_null = TRUE)
  check_flag(boost)
  check_flag(gru)
  new_spec("auto", "Automatic", formula, settings)
}

#' @export
specialise.foretide_auto <- function(spec, has_index) {
  class(spec) <- union(c("foretide_auto_series", "foretide_ensemble"), class(spec))
  spec
}
