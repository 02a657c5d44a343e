# Forecasters that train one learner on every series (the family "global"). Every verb comes down to
# forecast_targets(), and intervals come from the errors on a held-out stretch. The engine has:
#   period       the steps in its season
#   scales       of each series' outcome; see series_scales()
#   calibration  see calibration.R
#   statistics   for each series, `nobs` and the `sigma` of its one-step errors
#   status, fallbacks  see fallbacks.R

#' Forecast each target from its origin
#'
#' @param model A fitted model.
#' @param past Its panel.
#' @param origin An integer vector: for each target, the observed row of `past` to forecast from.
#' @param target An integer vector of rows of `future` if that is given, and otherwise of `past`.
#' @param future A panel, or `NULL`.
#' @param probs A numeric vector of probabilities, or `NULL`.
#' @return A list of `mean`; `sd`, if the learner gives one; and the `quantiles` for `probs`, if its
#'   own are to be used. They are `NA` for the series that fell back to a baseline.
#' @noRd
forecast_targets <- function(model, past, origin, target, future = NULL, probs = NULL) {
  UseMethod("forecast_targets")
}

# The index's period, unless most series are too short to show it twice.
#' @export
seasonal_period.foretide_global_fit <- function(model) {
  period <- model$history$calendar$period
  model$engine$period %||% model$spec$settings$period %||%
    if (stats::median(tabulate(model$history$series)) >= 2 * period) period else 1
}

# The parts of the engine that are settled before training.
prepare_global <- function(model, past) {
  period <- seasonal_period(model)
  scales <- series_scales(series_rows(model, past), n_series(model), period)
  status <- screen_series(past, n_series(model))
  status[status == "ok" & scales$n_changes < 4L] <- "too short"
  list(period = period, scales = scales, status = status)
}

#' Each series' centre, spread and usual change
#'
#' @param rows A list or panel with `series`, `step` and `y`, sorted by series and step.
#' @param n The number of series.
#' @param period A number: the steps over which a change is measured.
#' @return A data frame with a row for each series: the `centre` (mean) and `spread` (standard
#'   deviation) of `y`, the root mean square of its `change` in multiples of that spread, and
#'   `n_changes`. Neither size is ever zero.
#' @noRd
series_scales <- function(rows, n, period) {
  seen <- !is.na(rows$y)
  series <- rows$series[seen]
  y <- rows$y[seen]
  centre <- mean_by_group(y, series, n) %|% 0
  spread <- root_mean_squares(y - centre[series], series, n) %|% 0
  spread[spread == 0] <- 1
  earlier <- panel_earlier_rows(series, rows$step[seen], seq_along(y), period)
  paired <- !is.na(earlier)
  changes <- ((y - y[earlier]) / spread[series])[paired]
  # A series that repeats itself exactly would otherwise magnify its rounding errors.
  change <- pmax(root_mean_squares(changes, series[paired], n), 1e-3) %|% 1
  n_changes <- tabulate(series[paired], n)
  data_frame(centre = centre, spread = spread, change = change, n_changes = n_changes)
}

# The rest of the engine, once the learner has seen each series up to its step in `since`.
assess_global <- function(model, past, since, settings, trained) {
  if (!trained) model$engine$status[model$engine$status == "ok"] <- "too short"
  model$engine$fallbacks <- fit_fallbacks(model, past, model$engine$status)
  c(model$engine, list(
    calibration = with_far_growth(new_calibration(model, past, since, settings), model, past),
    statistics = one_step_errors(model, past, since)
  ))
}

# One-step errors are from the validation stretch or, in a series without one, the latest rows.
one_step_errors <- function(model, past, since) {
  n <- n_series(model)
  last <- last_steps(past, n)
  windows <- previous_windows(past)
  from <- ifelse(since < last, since, last - 365)
  windows <- vec_slice(windows, (past$step > from[past$series])[windows$target])
  errors <- past$y[windows$target] - engine_roll(model, past, windows, since)$mean
  data_frame(
    sigma = root_mean_squares(errors, past$series[windows$target], n),
    nobs = tabulate(past$series[!is.na(past$y)], n)
  )
}

# Each row of `past` as the target of the observed row before it, if it has one.
previous_windows <- function(past) {
  rows <- seq_len(nrow(past))
  origin <- c(0L, cummax(rows * !is.na(past$y)))[rows]
  kept <- c(0L, past$series)[origin + 1L] == past$series
  data_frame(origin = origin[kept], target = rows[kept])
}

#' @export
engine_roll.foretide_global_fit <- function(model, past, windows, since) {
  with_fallbacks(
    forecast_targets(model, past, windows$origin, windows$target), model,
    past$series[windows$target],
    predict_fallbacks(model, past, vec_slice(past, windows$target), origin = windows$origin)
  )
}

#' @export
engine_fitted.foretide_global_fit <- function(model, past) {
  windows <- previous_windows(past)
  windows <- vec_slice(windows, past$complete[windows$target])
  own <- forecast_targets(model, past, windows$origin, windows$target)
  prediction <- list(
    mean = replace(rep(NA_real_, nrow(past)), windows$target, own$mean),
    sd = model$engine$statistics$sigma[past$series]
  )
  if (!is.null(own$sd)) prediction$sd[windows$target] <- own$sd
  with_fallbacks(prediction, model, past$series, predict_fallbacks(model, past, past))
}

forecast_from_latest <- function(model, past, future, probs = NULL) {
  origin <- latest_rows(past, n_series(model))[future$series]
  forecast_targets(model, past, origin, seq_len(nrow(future)), future, probs)
}

# The calibration may then be empty, and must not be asked.
has_only_fallbacks <- function(model, future) {
  !is.null(model$engine$fallbacks) && !any(model$engine$status[future$series] == "ok")
}

#' @export
engine_forecast.foretide_global_fit <- function(model, past, future, probs) {
  delayedAssign("baseline", forecast_fallbacks(model, past, future, probs))
  if (has_only_fallbacks(model, future)) {
    return(baseline)
  }
  prediction <- forecast_from_latest(model, past, future, probs)
  if (is.null(prediction$quantiles)) {
    prediction <- calibrated_forecast(model$engine$calibration, prediction, future, probs)
  }
  with_fallbacks(prediction, model, future$series, baseline)
}

#' @export
engine_simulate.foretide_global_fit <- function(model, past, future, nsim) {
  delayedAssign("shocks", standard_normals(nrow(future), nsim))
  delayedAssign("baseline", predict_fallbacks(model, past, future, shocks))
  if (has_only_fallbacks(model, future)) {
    return(baseline$paths)
  }
  prediction <- forecast_from_latest(model, past, future)
  paths <- calibrated_paths(model$engine$calibration, prediction, future, nsim)
  with_fallbacks(list(paths = paths), model, future$series, baseline)$paths
}

#' @export
engine_advance.foretide_global_fit <- function(model, past, is_new) {
  engine <- model$engine
  engine$calibration <- advance_calibration(engine$calibration, model, past)
  engine
}

#' @export
engine_glance.foretide_global_fit <- function(model) {
  engine <- model$engine
  table <- data_frame(
    series = seq_along(engine$status), method = model$spec$title, engine$statistics,
    .status = engine$status
  )
  if (!is.null(engine$fallbacks)) {
    table[engine$fallbacks$series, c("method", "sigma")] <- engine$fallbacks[c("method", "sigma")]
  }
  table
}
