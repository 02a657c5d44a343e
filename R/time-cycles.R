# Inputs that tell a learner where in the day, week and year each row lies.

#' The cycles that the training rows can teach
#'
#' @param timeline A timeline.
#' @param span A number: the steps in the longest series. A cycle must fit into it twice.
#' @param period A number: the steps in the model's own season.
#' @return A data frame of each cycle's `name`, `steps` and number of `waves`.
#' @noRd
timeline_cycles <- function(timeline, span, period = timeline$period) {
  waves <- c(day = 3, week = 3, year = 8)
  steps <- vapply(names(waves), steps_in, 0, timeline = timeline)
  if (!any(abs(steps - period) < 1, na.rm = TRUE)) {
    waves[["season"]] <- 3
    steps[["season"]] <- period
  }
  cycles <- data_frame(name = names(waves), steps = unname(steps))
  cycles$waves <- pmin(unname(waves), cycles$steps %/% 2)
  vec_slice(cycles, which(steps >= 2 & 2 * steps <= span))
}

# A matrix of sines and cosines on the local clock, with a row for each of `time`.
cycle_inputs <- function(timeline, time, cycles) {
  columns <- Map(function(name, steps, waves) {
    values <- fourier_waves(timeline, time, steps, waves)
    colnames(values) <- paste0(name, "_", colnames(values))
    values
  }, cycles$name, cycles$steps, cycles$waves)
  do.call(cbind, c(list(matrix(0, length(time), 0L)), unname(columns)))
}

fourier_waves <- function(timeline, time, period, k) {
  steps <- if (is_string(period, c("day", "week", "year"))) steps_in(timeline, period) else period
  if (!is_number(steps) || !is.finite(steps) || steps < 2) {
    expected <- paste0("a span of at least two steps (a step is ", describe_step(timeline), ")")
    fail_argument(period, "period", expected)
  }
  check_count(k, max = min(floor(steps / 2), 500))
  unit <- if (timeline$unit == "second") "clock" else timeline$unit
  cycles <- (position(time, unit) / timeline$size) %% steps / steps
  waves <- by_unique(cycles, function(distinct) {
    angles <- outer(2 * distinct, seq_len(k))
    cbind(sinpi(angles), cospi(angles))
  })
  colnames(waves) <- paste0(rep(c("sin", "cos"), each = k), seq_len(k))
  # A wave two steps long has only one phase.
  waves[, setdiff(order(rep(seq_len(k), 2L)), if (2 * k == steps) k), drop = FALSE]
}
