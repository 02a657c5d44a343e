# A calibration turns a model's errors from rolling origins into quantiles and joint paths. See
# docs/conformal.md for the method. It is a list of:
#   settings  see calibration_settings()
#   errors    an array of series by time by horizon, over their spread(). The last time is `last`
#   last      for each series, the step of its latest outcome
#   since     for each series, the last step that the parameters were estimated on
#   unit      for each series, the size of an error where the model gives no standard deviation
#   uses_sd   whether the model gave one from its rolling origins, and so whether one counts later
#   growth    the power of the horizon by which errors outgrow that
#   far_growth  a further power, which applies past the calibrated horizon

# In the order of `Method` in src/conformal/series.h.
series_methods <- c("split", "weighted", "aci", "pid")
max_calibration_errors <- 2e7

# Fills in the defaults that depend on the model's data. `steps` is the stretch to hold out.
calibration_settings <- function(model, horizon = NULL, steps = NULL, method = NULL,
                                 symmetric = NULL, half_life = NULL, rate = NULL) {
  period <- model$history$calendar$period
  mask <- formula_mask(model$history, model$spec$bindings)
  # Further ahead, a lag of the outcome would hold a value from after the origin.
  reach <- column_reach(model$blueprint, model$blueprint$outcome$name, mask)
  horizon <- min(horizon %||% usual_horizon(period), reach)
  affordable <- max_calibration_errors %/% (n_series(model) * horizon)
  if (affordable < (steps %||% 2)) {
    fail("too_large", c(
      "A calibration can hold {big_number(max_calibration_errors)} errors.",
      x = "There is one for each series, step and horizon.",
      i = "Use a shorter {.arg horizon} or {.arg calibration}, or fewer series at a time."
    ))
  }
  usual_steps <- max(365, 14 * period, 4 * horizon)
  daily <- isTRUE(steps_in(model$history$calendar, "day") == 1)
  method <- method %||% "weighted"
  list(
    method = method, horizon = horizon, period = period, daily = daily,
    symmetric = symmetric %||% TRUE,
    # One year shows which days are hard, and a second how well that carries over.
    steps = steps %||% min(max(usual_steps, 730 * daily), max(2, affordable %/% 4)),
    half_life = half_life %||% (2 * usual_steps),
    rate = rate %||% if (method == "aci") 0.001 else 0.01
  )
}

usual_horizon <- function(period) {
  if (period == 7) 28 else min(max(2 * period, 8), max(period, 48), 336)
}

#' Calibrate a model on the rows that it was not trained on
#'
#' @param model A model whose engine was estimated on each series up to its step in `since`.
#' @param past The whole panel, later rows included.
#' @param since A numeric vector, as from `training_ends()`.
#' @param settings A list from `calibration_settings()`.
#' @param roll A function in the place of `engine_roll()`, for a caller that has the forecasts for
#'   `rolling_windows(past, settings$horizon, since)` already.
#' @noRd
new_calibration <- function(model, past, since, settings = calibration_settings(model),
                            roll = engine_roll) {
  calibration <- list(
    settings = settings, errors = array(NA_real_, c(n_series(model), 1L, settings$horizon)),
    last = since, since = since, uses_sd = FALSE, growth = 0, far_growth = 0,
    unit = typical_changes(past, past$step <= since[past$series], n_series(model))
  )
  with_growth(advance_calibration(calibration, model, past, roll))
}

# Adds the errors that the new rows of `past` reveal. The engine is as it was for new_calibration().
advance_calibration <- function(calibration, model, past, roll = engine_roll) {
  calibration <- admit_series(calibration, past, n_series(model))
  before <- calibration$last
  calibration$last <- last_steps(past, n_series(model))
  calibration$errors <- shift_errors(calibration$errors, calibration$last - before)
  oldest <- calibration$last - ncol(calibration$errors)
  windows <- rolling_windows(
    past, calibration$settings$horizon, calibration$since, pmax(before, oldest)
  )
  if (nrow(windows) == 0L) {
    return(calibration)
  }
  prediction <- roll(model, past, windows, calibration$since)
  calibration$uses_sd <- !is.null(prediction$sd)
  series <- past$series[windows$target]
  step <- past$step[windows$target]
  horizon <- step - past$step[windows$origin]
  errors <- (past$y[windows$target] - prediction$mean) /
    spread(calibration, prediction$sd, series, horizon)
  errors[!is.finite(errors)] <- NA
  calibration$errors[cbind(series, step - oldest[series], horizon)] <- errors
  calibration
}

# Starts the record of any series that is new, or had no outcome or no change until now.
admit_series <- function(calibration, past, n) {
  grow <- function(x, value) c(x, rep(value, n - length(x)))
  calibration$since <- grow(calibration$since, -Inf)
  calibration$last <- grow(calibration$last, -Inf)
  unstarted <- calibration$last == -Inf
  if (any(unstarted)) {
    seen <- !is.na(past$y)
    first <- group_min(past$step[seen], past$series[seen], n) %|% -Inf
    calibration$last[unstarted] <- first[unstarted]
  }
  calibration$unit <- grow(calibration$unit, 0)
  flat <- calibration$unit == 0
  if (any(flat)) calibration$unit[flat] <- typical_changes(past, TRUE, n)[flat]
  calibration
}

# Each series' mean absolute change between the observed rows that `known` marks.
typical_changes <- function(past, known, n) {
  rows <- which(known & !is.na(past$y))
  series <- past$series[rows]
  mean_by_group(abs(diff(past$y[rows])), series[-1L] * (diff(series) == 0L), n) %|% 0
}

# Makes room for `moves` more steps in each series, dropping the oldest once the array is full.
shift_errors <- function(errors, moves) {
  moves[is.na(moves)] <- 0
  size <- dim(errors)
  times <- min(size[[2L]] + max(moves), max_calibration_errors %/% (length(moves) * size[[3L]]))
  shifted <- array(NA_real_, c(length(moves), max(times, 1), size[[3L]]))
  for (series in vec_group_loc(moves[seq_len(size[[1L]])])$loc) {
    to <- seq_len(size[[2L]]) + ncol(shifted) - size[[2L]] - moves[[series[[1L]]]]
    shifted[series, to[to > 0], ] <- errors[series, to > 0, ]
  }
  shifted
}
