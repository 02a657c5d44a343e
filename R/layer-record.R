# A record turns a model's errors from rolling origins into quantiles and joint paths. See
# docs/conformal.md for the method. It is a list of:
#   settings  see record_settings()
#   errors    an array of series by time by horizon, over their spread(). The last time is `last`
#   last      for each series, the step of its latest outcome
#   since     for each series, the last step that the parameters were estimated on
#   unit      for each series, the size of an error where the model gives no standard deviation
#   uses_sd   whether the model gave one from its rolling origins, and so whether one counts later
#   growth    the power of the horizon by which errors outgrow that, up to the one calibrated
#   far_growth  the same past that

# In the order of `Method` in src/conformal/series.h.
series_methods <- c("split", "weighted", "aci", "pid")
max_recorded_errors <- 2e7

# A conformal layer's options, with the defaults that depend on the data. `steps` is the stretch to
# hold out.
record_settings <- function(layer, history) {
  options <- layer$options
  period <- options$period %||% history$timeline$period
  # Further ahead, a lag of the outcome would hold a value from after the origin.
  reach <- column_reach(layer_blueprints(layer), history$outcome, history)
  horizon <- min(options$horizon %||% usual_horizon(period), reach)
  steps <- if (isTRUE(options$calibration >= 1)) options$calibration
  affordable <- max_recorded_errors %/% (n_series(history) * horizon)
  if (affordable < (steps %||% 2)) {
    fail("too_large", c(
      "A calibration can hold {big_number(max_recorded_errors)} errors.",
      x = "There is one for each series, step and horizon.",
      i = "Use a shorter {.arg horizon} or {.arg calibration}, or fewer series at a time."
    ))
  }
  usual_steps <- max(365, 14 * period, 4 * horizon)
  daily <- isTRUE(steps_in(history$timeline, "day") == 1)
  method <- options$method %||% "weighted"
  list(
    method = method, horizon = horizon, period = period, daily = daily,
    symmetric = options$symmetric %||% TRUE,
    # Each holiday, and a forecast of a year, is then seen twice.
    steps = steps %||% min(max(usual_steps, 730 * daily), max(2, affordable %/% 4)),
    half_life = options$half_life %||% (2 * usual_steps),
    rate = options$rate %||% if (method == "aci") 0.001 else 0.01
  )
}

usual_horizon <- function(period) {
  if (period == 7) 28 else min(max(2 * period, 8), max(period, 48), 336)
}

# An empty record for a model that was estimated on each series up to its step in `since`.
new_record <- function(outcomes, since, settings) {
  list(
    settings = settings, errors = array(NA_real_, c(n_series(outcomes), 1L, settings$horizon)),
    last = since, since = since, growth = 0, far_growth = 0,
    unit = pmax(
      typical_changes(outcomes, outcomes$step <= since[outcomes$series]),
      typical_changes(outcomes, TRUE) / 4
    )
  )
}

# Returns the `record` with room for the new rows of `outcomes`, and the `targets` that they reveal.
# Errors from the steps `revised` onwards are made again, if the estimates never saw those.
extend_record <- function(record, outcomes, revised = NULL) {
  record <- admit_series(record, outcomes)
  before <- pmin(record$last, pmax((revised %||% NA) - 1, record$since), na.rm = TRUE)
  if (any(before < record$last)) {
    record$errors <- without_empty_start(shift_errors(record$errors, before - record$last))
  }
  record$last <- last_steps(outcomes)
  record$errors <- shift_errors(record$errors, record$last - before)
  after <- pmax(before, record$last - ncol(record$errors))
  targets <- rolling_targets(outcomes, record$settings$horizon, record$since, after)
  list(record = record, targets = targets)
}

# `due` is from extend_record(), and `dist` is the prediction of its targets.
add_errors <- function(due, outcomes, dist, expect = spread) {
  record <- due$record
  targets <- due$targets
  if (nrow(targets) == 0L) {
    return(record)
  }
  record$uses_sd <- record$uses_sd %||% !is.null(dist_own_sd(dist))
  errors <- (outcomes$y[targets$row] - dist_centre(dist)) / expect(record, dist, targets)
  errors[!is.finite(errors) | is_idle(outcomes, targets)] <- NA
  time <- outcomes$step[targets$row] - (record$last - ncol(record$errors))[targets$series]
  record$errors[cbind(targets$series, time, targets$horizon)] <- errors
  record
}

# A zero that the timetable foretells says nothing of the other errors.
is_idle <- function(outcomes, targets) {
  outcomes$idle[targets$row] %||% FALSE
}

# Adds the errors of `layer` that the new rows of `history` reveal. `expect` is as spread().
advance_record <- function(record, layer, history, expect = spread) {
  outcomes <- layer_outcomes(layer, history)
  due <- extend_record(record, outcomes, history$revised)
  add_errors(due, outcomes, layer_predict(layer, history, due$targets), expect)
}

# Starts the record of any series that is new, or had no outcome or no change until now.
admit_series <- function(record, past) {
  n <- n_series(past)
  grow <- function(x, value) c(x, rep(value, n - length(x)))
  record$since <- grow(record$since, -Inf)
  record$last <- grow(record$last, -Inf)
  unstarted <- record$last == -Inf
  if (any(unstarted)) {
    seen <- !is.na(past$y)
    first <- group_min(past$step[seen], past$series[seen], n) %|% -Inf
    record$last[unstarted] <- first[unstarted]
  }
  record$unit <- grow(record$unit, 0)
  flat <- record$unit == 0
  if (any(flat)) record$unit[flat] <- typical_changes(past, TRUE)[flat]
  record
}

# Each series' mean absolute change between the observed rows that `known` marks.
typical_changes <- function(past, known) {
  n <- n_series(past)
  rows <- which(known & !is.na(past$y))
  series <- past$series[rows]
  mean_by_group(abs(diff(past$y[rows])), series[-1L] * (diff(series) == 0L), n) %|% 0
}

without_empty_start <- function(errors) {
  first <- match(TRUE, colSums(rowSums(!is.na(errors), dims = 2L)) > 0, ncol(errors))
  errors[, first:ncol(errors), , drop = FALSE]
}

# Makes room for `moves` more steps in each series, dropping the oldest once the array is full.
# A negative move drops the latest.
shift_errors <- function(errors, moves) {
  moves[!is.finite(moves)] <- 0
  size <- dim(errors)
  if (all(moves == 0) && length(moves) == size[[1L]]) {
    return(errors)
  }
  times <- min(size[[2L]] + max(moves), max_recorded_errors %/% (length(moves) * size[[3L]]))
  shifted <- array(NA_real_, c(length(moves), max(times, 1), size[[3L]]))
  for (series in vec_group_loc(moves[seq_len(size[[1L]])])$loc) {
    to <- seq_len(size[[2L]]) + ncol(shifted) - size[[2L]] - moves[[series[[1L]]]]
    kept <- to > 0 & to <= ncol(shifted)
    shifted[series, to[kept], ] <- errors[series, kept, ]
  }
  shifted
}
