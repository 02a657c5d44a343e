#' The body of a `components()` method
#'
#' @param model A fitted model.
#' @param new_data A data frame of future rows, or `NULL` for the rows seen so far.
#' @param find_parts A function of the `past` panel and of the `rows` wanted, which are complete. It
#'   returns a named list of vectors over those rows that add up to their prediction.
#' @noRd
component_table <- function(model, new_data, find_parts) {
  past <- past_panel(model)
  target <- if (is.null(new_data)) {
    list(data = model$history$data, panel = past, usable = past$complete)
  } else {
    prepare_future(model, as_table(new_data))
  }
  parts <- predict_usable(target, function(rows) find_parts(past, rows))
  remainder <- target$panel$y - Reduce(`+`, parts)
  parts$offset <- target$panel$offset
  parts$.total <- Reduce(`+`, parts)
  if (is.null(new_data)) parts$remainder <- remainder
  places <- target$data[c(model$history$key, model$history$index)]
  add_columns(places, unsort(new_data_frame(parts), target$panel))
}
