#' Exponential smoothing
#'
#' Follows each series with a level, a trend and a season that every new error nudges. The model is
#' fitted by maximum likelihood, and whatever is left as `NULL` is chosen by AICc.
#'
#' @section Choosing the model:
#' A full search tries 15 forms. Multiplicative ones need a series that is above zero throughout,
#' and seasonal ones need two full periods. A multiplicative season with additive errors is
#' unstable, and is fitted only if both are asked for.
#'
#' @section What the verbs give:
#' [tidy()][tidy.foretide_fit] has the smoothing weights `alpha` (level), `beta` (trend) and `gamma`
#' (season), the damping `phi`, and the initial `level`, `slope` and `season1`, `season2` and so on,
#' counted from the first observation. They have no standard errors, since weights often lie on a
#' bound.
#'
#' `glance()` has `method`, such as `ETS(M,Ad,M)` for the error, trend and season; `sigma`, which
#' is a share of the mean under multiplicative errors; and `logLik`, `AIC`, `AICc`, `BIC`, `df` and
#' `nobs`. Intervals are normal, and treat the estimates as known.
#'
#' @section Limits:
#' There are no regressors and one season: for more, see [model_calendar()]. The period can be up to
#' 10,000 steps. Over 24, the initial season comes from a decomposition and is not estimated
#' further. The states carry on through a gap, but the likelihood does not allow for the larger
#' error after it.
#'
#' @param formula A formula with no regressors, such as `rides ~ 1`. See [formulas] for transforms.
#' @param error A string, `"additive"` or `"multiplicative"`; or `NULL`.
#' @param trend A string, `"none"`, `"additive"` or `"damped"`; or `NULL`.
#' @param season A string, `"none"`, `"additive"` or `"multiplicative"`; or `NULL`.
#' @param period A whole number of steps in the season, or `NULL` to take it from the index. 1 turns
#'   seasons off.
#' @return A specification, for [fit()][fit.foretide_spec].
#' @family models
#' @examples
#' model <- fit(model_ets(passengers ~ 1), AirPassengers)
#' glance(model)
#' forecast(model, horizon = 12)
#'
#' fit(model_ets(flow ~ 1, error = "additive", trend = "none"), Nile) |>
#'   tidy()
#' @export
model_ets <- function(formula, error = NULL, trend = NULL, season = NULL, period = NULL) {
  if (!is.null(error)) check_choice(error, ets_kinds[-1L])
  if (!is.null(trend)) check_choice(trend, ets_trends)
  settings <- list(error = error, trend = trend, season = season, period = period)
  new_smoothing_spec("ets", "ETS", formula, settings)
}

# In the order of `Kind` and `Trend` in src/ets/ets.h.
ets_kinds <- c(N = "none", A = "additive", M = "multiplicative")
ets_trends <- c(N = "none", A = "additive", Ad = "damped")
max_smoothing_period <- 10000

new_smoothing_spec <- function(kind, title, formula, settings) {
  if (!is.null(settings$season)) check_choice(settings$season, ets_kinds, arg = "season")
  check_count(settings$period, max = max_smoothing_period, allow_null = TRUE, arg = "period")
  spec <- new_spec(c(kind, "smoothing", "per_series"), title, formula, settings)
  if (!identical(formula[[3L]], 1)) {
    fail("formula", c(
      "{title} models take no regressors: write {.code {deparse1(formula[[2L]])} ~ 1}.",
      i = "{.fn model_arima}, {.fn model_calendar} and {.fn model_auto} take them."
    ))
  }
  spec
}

smoothing_period <- function(engine, past) {
  period <- seasonal_period(engine)
  season <- engine$spec$settings$season
  step <- describe_step(timeline_of(past$panel))
  if (identical(season, "none")) {
    return(1L)
  }
  if (period > max_smoothing_period) {
    fail("period", c(
      "Steps of {step} suggest a period of {period}; the limit is {max_smoothing_period}.",
      i = "Set a shorter {.arg period}, or add up the rows to a longer step."
    ))
  }
  if (period == 1 && !is.null(season)) {
    fail("period", c(
      "{.arg season} needs a period over 1.",
      i = "Give the number of steps in a season as {.arg period}."
    ))
  }
  as.integer(period)
}

# The forms to try, as codes, simplest first.
ets_forms <- function(settings, period) {
  codes <- function(chosen, choices) match(chosen %||% choices, choices) - 1L
  forms <- expand.grid(
    error = setdiff(codes(settings$error, ets_kinds), 0L),
    trend = codes(settings$trend, ets_trends),
    season = if (period == 1L) 0L else codes(settings$season, ets_kinds)
  )
  unstable <- forms$error == 1L & forms$season == 2L
  forms[!unstable | all(unstable), ]
}

#' @export
series_fit.foretide_ets_engine <- function(engine, past, series) {
  period <- smoothing_period(engine, past)
  forms <- ets_forms(engine$spec$settings, period)
  smoothing_fits(series, ets_fit(past, series, forms, period, new_runtime("Fitting ETS models")))
}

smoothing_fits <- function(series, fits) {
  fits$status <- c("ok", "too short", "not above zero", "no finite likelihood")[fits$status + 1L]
  new_data_frame(c(list(series = series), fits))
}

#' @export
series_predict.foretide_smoothing_engine <- function(engine, fits, past, target, shocks) {
  ets_predict(fits, past, target, shocks, new_runtime("Forecasting"))
}

#' @export
series_tidy.foretide_ets_engine <- function(engine, fits) {
  trended <- fits$trend > 0L
  smoothing_terms(fits, list(
    alpha = TRUE, beta = trended, gamma = fits$season > 0L, phi = fits$trend == 2L, level = TRUE,
    slope = trended
  ))
}

# `used` says, for each term but the seasons, which of the fits have it.
smoothing_terms <- function(fits, used) {
  terms <- Map(names(used), used, f = function(term, has) {
    rows <- data_frame(series = fits$series, term = term, estimate = fits[[term]])
    vec_slice(rows, rep_len(has, nrow(rows)))
  })
  seasonal <- vec_slice(fits, fits$season > 0L)
  periods <- lengths(seasonal$seasons)
  table <- vec_rbind(!!!unname(terms), data_frame(
    series = rep(seasonal$series, periods), term = sprintf("season%d", sequence(periods)),
    estimate = as.double(unlist(seasonal$seasons))
  ))
  data_frame(vec_slice(table, order(table$series)), std.error = NA_real_)
}

#' @export
series_glance.foretide_ets_engine <- function(engine, fits) {
  method <- sprintf(
    "ETS(%s,%s,%s)", names(ets_kinds)[fits$error + 1L], names(ets_trends)[fits$trend + 1L],
    names(ets_kinds)[fits$season + 1L]
  )
  data_frame(
    series = fits$series, method = method, sigma = fits$sigma,
    information_criteria(fits$logLik, fits$df, fits$nobs)
  )
}
