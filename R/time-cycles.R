# Inputs that tell a pooled model where in the day, week and year each row lies.

#' The cycles that the training rows can teach
#'
#' @param calendar A calendar.
#' @param span A number: the steps in the longest series. A cycle must fit into it twice.
#' @param period A number: the steps in the model's own season.
#' @return A data frame of each cycle's `name`, `steps` and number of `waves`.
#' @noRd
calendar_cycles <- function(calendar, span, period = calendar$period) {
  waves <- c(day = 3, week = 3, year = 8)
  steps <- vapply(names(waves), steps_in, 0, calendar = calendar)
  if (!any(abs(steps - period) < 1, na.rm = TRUE)) {
    waves[["season"]] <- 3
    steps[["season"]] <- period
  }
  cycles <- data_frame(name = names(waves), steps = unname(steps))
  cycles$waves <- pmin(unname(waves), cycles$steps %/% 2)
  vec_slice(cycles, which(steps >= 2 & 2 * steps <= span))
}

# A matrix of sines and cosines on the local clock, with a row for each of `time`.
calendar_inputs <- function(calendar, time, cycles) {
  rows <- list(calendar = calendar, index = "time", data = list(time = time))
  columns <- Map(function(name, steps, waves) {
    values <- fourier_waves(rows, steps, waves)
    colnames(values) <- paste0(name, "_", colnames(values))
    values
  }, cycles$name, cycles$steps, cycles$waves)
  do.call(cbind, c(list(matrix(0, length(time), 0L)), unname(columns)))
}
