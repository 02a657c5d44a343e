# The verbs of a conformal table model. See conformal-table.R for what it holds.

#' @export
predict.foretide_conformal_table <- function(object, new_data, type = "numeric", level = 0.95,
                                             ...) {
  check_no_dots(...)
  model <- without_conformal(object)
  ours <- inherits(model, "foretide_fit")
  check_choice(type, c("numeric", "pred_int", if (ours) "conf_int"))
  check_probabilities(level, single = TRUE)
  if (missing(new_data)) {
    fail("argument", "{.arg new_data} is needed.")
  }
  rows <- as_table(new_data)
  conformal <- object$conformal
  if (type != "pred_int") {
    return(if (ours) {
      stats::predict(model, rows, type, level)
    } else {
      as_tidy(list(.pred = model_band(model, rows, replace(conformal, "method", "split"))$.pred))
    })
  }
  p <- if (conformal$symmetric) level else (1 + level) / 2
  groups <- calibration_groups(conformal, rows, p)
  find_bounds <- if (is_plus(conformal)) plus_bounds else split_bounds
  bounds <- find_bounds(model, conformal, rows, groups, p)
  if (ours) bounds <- lapply(bounds, transform_of(model$blueprint$outcome)$inverse)
  as_tidy(set_names(bounds, c(".pred_lower", ".pred_upper")))
}

# The groups among `rows`: `loc`, their rows, and `scores`, which is NULL for one never calibrated.
calibration_groups <- function(conformal, rows, p, consequence = "the bounds are infinite") {
  labels <- take_columns(rows, conformal$by, "new_data")
  groups <- vec_group_loc(labels)
  groups$scores <- conformal$scores[match_keys(groups$key, conformal$groups)]
  counts <- vapply(groups$scores, NROW, 0)
  needed <- ceiling(p / (1 - p) - 1e-9)
  short <- which(counts < needed)
  if (length(short) > 0L) {
    caution("few_calibration", needed = needed, c(
      "This level needs {needed} calibration rows, so {consequence}.",
      x = if (ncol(labels) == 0L) "There {?is/are} {counts}.",
      x = if (ncol(labels) > 0L) "There are fewer for {name_series(groups$key, short)}.",
      i = "Use a lower level or more rows."
    ))
  }
  groups
}

side_of <- function(scores, side) {
  scores[["both"]] %||% scores[[side]] %||% numeric()
}

# For each row, the order statistic of its group's scores.
group_margins <- function(groups, side, p) {
  margins <- vapply(groups$scores, function(x) conformal_order_statistic(side_of(x, side), p), 0)
  sizes <- lengths(groups$loc)
  replace(numeric(sum(sizes)), unlist(groups$loc), rep(margins, sizes))
}

split_bounds <- function(model, conformal, rows, groups, p) {
  band <- model_band(model, rows, conformal)
  rows$.pred <- band$.pred
  size <- if (is.null(conformal$sizes)) 1 else expected_sizes(conformal$sizes, rows)
  reach <- function(side) size * group_margins(groups, side, p)
  above <- reach("upper")
  upper <- band$upper + above
  lower <- band$lower - if (conformal$symmetric) above else reach("lower")
  # A band that is narrowed past nothing is an empty interval, shown as a point.
  crossed <- which(lower > upper)
  lower[crossed] <- upper[crossed] <- (lower[crossed] + upper[crossed]) / 2
  list(lower, upper)
}

#' @export
print.foretide_conformal_table <- function(x, ...) {
  model <- without_conformal(x)
  if (inherits(model, "foretide_fit")) {
    print(model)
  } else {
    cli::cat_line("<", class(model)[[1L]], " model>")
  }
  cli::cat_line(describe_conformal(x$conformal, "intervals"))
  invisible(x)
}

describe_conformal <- function(conformal, what) {
  paste0(
    "Conformal ", what, " (", conformal$method, ") from ",
    big_number(sum(vapply(conformal$scores, nrow, 0))), " errors",
    if (length(conformal$by) > 0L) paste0(", by ", enumerate(conformal$by))
  )
}

#' @export
augment.foretide_conformal_foreign <- function(x, new_data, ...) {
  check_no_dots(...)
  added <- stats::predict(x, new_data)
  add_columns(as_table(new_data), added)
}
