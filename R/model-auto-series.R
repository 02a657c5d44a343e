# model_auto() with an index: an ensemble that chooses its own members.

#' @export
formula_parts.foretide_auto_series <- function(spec) {
  spec$formula[[3L]] <- without_smooths(spec$formula[[3L]])
  formula_parts.default(spec)
}

# For the candidates that take only straight lines, s(x) stands for x.
without_smooths <- function(expr) {
  if (is_call(expr, "s", ns = "") && length(expr) > 1L) {
    return(if (is.symbol(expr[[2L]])) expr[[2L]] else call("I", expr[[2L]]))
  }
  if (is_call(expr, formula_operators)) expr[-1L] <- lapply(expr[-1L], without_smooths)
  expr
}

# The whole seasons that most series span twice, shortest first; 1 if there are none.
auto_periods <- function(model) {
  history <- model$history
  calendar <- history$calendar
  periods <- model$spec$settings$period %||%
    c(calendar$period, if (isTRUE(steps_in(calendar, "day") > 1)) steps_in(calendar, "week"))
  span <- stats::median(series_spans(history), na.rm = TRUE)
  periods <- sort(unique(round(periods)))
  periods <- periods[periods > 1 & 2 * periods <= span & periods <= max_smoothing_period]
  if (length(periods) > 0L) periods else 1
}

#' @export
member_specs.foretide_auto_series_fit <- function(model) {
  spec <- model$spec
  settings <- spec$settings
  with_terms <- function(right) replace(spec$formula, 3L, list(right))
  alone <- with_terms(1)
  linear <- with_terms(without_smooths(spec$formula[[3L]]))
  periods <- auto_periods(model)
  short <- min(periods)
  long <- max(periods)
  members <- list(
    ets = model_ets(alone, period = short),
    theta = model_theta(alone, period = short),
    arima = model_arima(linear, period = if (short <= max_arima_period) short else 1),
    naive = model_baseline(alone, period = short),
    ets_long = if (long > short) model_ets(alone, period = long),
    naive_long = if (long > short) model_baseline(alone, period = long),
    calendar = model_calendar(spec$formula, settings$holidays, settings$events, settings$period),
    boost = if (settings$boost) {
      model_boost(linear, settings$holidays, horizon = settings$horizon, period = short)
    },
    gru = if (settings$gru) model_gru(linear, period = short)
  )
  lapply(Filter(Negate(is.null), members), function(member) {
    member$bindings <- spec$bindings
    specialise(member, TRUE)
  })
}

#' @export
engine_fit.foretide_auto_series_fit <- function(model, past) {
  model$history$calendar$period <- min(auto_periods(model))
  engine_fit.foretide_ensemble_fit(model, past)
}

# Raises `values`, a vector or matrix over the rows of `panel`, to zero on the outcome's own scale.
never_negative <- function(values, model, panel) {
  if (is.null(values) || any(outcome_values(model) < 0, na.rm = TRUE)) {
    return(values)
  }
  pmax(values, transform_of(model$blueprint$outcome)$forward(0) - (panel$offset %||% 0))
}

#' @export
engine_forecast.foretide_auto_series_fit <- function(model, past, future, probs) {
  prediction <- NextMethod()
  prediction$mean <- never_negative(prediction$mean, model, future)
  prediction$quantiles <- never_negative(prediction$quantiles, model, future)
  prediction
}

#' @export
engine_fitted.foretide_auto_series_fit <- function(model, past) {
  prediction <- NextMethod()
  prediction$mean <- never_negative(prediction$mean, model, past)
  prediction
}

#' @export
engine_simulate.foretide_auto_series_fit <- function(model, past, future, nsim) {
  never_negative(NextMethod(), model, future)
}
