# Widths that follow the size of the errors, for conformalize(normalise =).

# The rows that teach the sizes are `spent`: their scores would be too small to calibrate on.
learn_sizes <- function(normaliser, rows, errors, group) {
  if (is.null(normaliser$spec)) {
    return(list(sizes = normaliser))
  }
  rows$.size <- errors
  task <- plan_task(normaliser$spec, table_input(rows))
  task$history$group <- group
  candidates <- rows_to_hold_out(task$tree, task$history)
  spent <- setdiff(seq_along(errors), first_rows(candidates, 2 * length(candidates) %/% 3, group))
  tree <- layer_fit(task$tree, slice_history(task$history, spent))
  history <- slice_history(task$history, 0L)
  history$source <- NULL
  least <- max(mean(errors[spent], na.rm = TRUE) / 10, .Machine$double.xmin)
  list(sizes = list(tree = tree, history = history, least = least), spent = spent)
}

expected_sizes <- function(sizes, rows) {
  if (!is.null(sizes$tree)) {
    targets <- table_targets(sizes$history, rows, blueprint_columns(layer_blueprints(sizes$tree)))
    return(pmax(dist_mean(layer_predict(sizes$tree, sizes$history, targets)), sizes$least))
  }
  size <- with_failure(thaw_function(sizes$given)(rows), "custom", "{.arg normalise} failed.")
  valid <- is.numeric(size) && all(size > 0 & size < Inf, na.rm = TRUE)
  if (!valid || length(size) != nrow(rows)) {
    fail("argument", "{.arg normalise} must give a positive number for each row.")
  }
  as.double(size)
}
