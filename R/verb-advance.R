#' Take in new observations without estimating again
#'
#' Moves a fitted model forward in time. Its parameters stay as they are, and later forecasts start
#' from the new rows. Advancing in one call or in several gives the same model.
#'
#' @param object A fitted model.
#' @param new_data A data frame with the index, key, outcome and regressors. Its rows must follow
#'   the last observation of their series. Not every series needs rows, and there may be gaps.
#' @param ... Not used.
#' @return The fitted model, with the new rows in its history.
#' @examples
#' past <- subset(chicago_rides, date >= "2016-01-01" & date < "2016-08-01")
#' latest <- subset(chicago_rides, date >= "2016-08-01")
#' model_arima(rides ~ 1, order = c(1, 0, 0), seasonal = c(0, 1, 1)) |>
#'   fit(past, index = date, key = station) |>
#'   advance(latest) |>
#'   forecast(horizon = 1)
#' @export
advance <- function(object, new_data, ...) {
  UseMethod("advance")
}

#' @export
advance.default <- function(object, new_data, ...) {
  fail_argument(object, "object", "a fitted model")
}

#' @rdname advance
#' @export
advance.foretide_fit <- function(object, new_data, ...) {
  check_no_dots(...)
  model <- open_fit(object)
  rows <- as_table(new_data)
  from_fit({
    model$history <- advanced_history(model, rows)
    model$tree <- layer_advance(model$tree, model$history)
  })
  model
}

advanced_history <- function(model, rows) {
  history <- model$history
  if (!has_index(history)) {
    fail("no_index", "A model fitted without an {.arg index} can't move forward in time.")
  }
  data <- take_columns(rows, names(history$data), "new_data")
  dropped <- empty_rows(data, history$index)
  if (length(dropped) > 0L) data <- vec_slice(data, -dropped)
  noting_dropped(dropped = dropped, {
    later <- locate_rows(history, data, spec_can(model$spec, "new_series"))
    steps_after_origin(history, later, "To revise earlier rows, fit again.")
    # Refuses bad values now, by their rows in `new_data`, rather than at the next forecast.
    for (blueprint in layer_blueprints(model$tree)) {
      check_transformable(outcome_values(later), blueprint$outcome)
      if (length(blueprint$columns) > 0L) later_panel(blueprint, history, later)
    }
    history <- append_history(history, with_signs(later, later$step))
    check_gaps(history, in_time_order(history))
    history
  })
}
