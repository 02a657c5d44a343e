# What the record of a table (layer-split.R) says about later rows.

#' @export
layer_predict.foretide_split_layer <- function(layer, history, targets, probs = numeric()) {
  record <- layer$record
  if (length(probs) == 0L || !is.null(history$classes)) {
    return(layer_predict(layer$inner, history, targets))
  }
  band <- model_band(layer$inner, history, targets, record)
  find_bounds <- if (is_plus(record)) plus_bounds else split_bounds
  quantiles <- matrix(dist_centre(band$dist), nrow(targets), length(probs))
  levels <- round(abs(2 * probs - 1), 14L)
  for (level in setdiff(levels, 0)) {
    p <- if (record$symmetric) level else (1 + level) / 2
    groups <- record_groups(record, later_of(targets)$source, p)
    bounds <- find_bounds(layer, history, targets, band, groups, p)
    quantiles[, levels == level] <- unlist(bounds[1L + (probs[levels == level] > 0.5)])
  }
  dist_with_grid(band$dist, quantiles, probs)
}

# The groups among `rows`: `loc`, their rows, and `scores`, which is NULL for one never calibrated.
record_groups <- function(record, rows, p, consequence = "the bounds are infinite") {
  labels <- take_columns(rows, record$by, "new_data")
  groups <- vec_group_loc(labels)
  groups$scores <- record$scores[match_keys(groups$key, record$groups)]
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
group_margins <- function(record, groups, side, p) {
  margins <- vapply(groups$scores, function(scores) {
    level <- level_for_groups(p, NROW(scores), record$n_groups)
    conformal_order_statistic(side_of(scores, side), level)
  }, 0)
  sizes <- lengths(groups$loc)
  replace(numeric(sum(sizes)), unlist(groups$loc), rep(margins, sizes))
}

split_bounds <- function(layer, history, targets, band, groups, p) {
  record <- layer$record
  rows <- later_of(targets)$source
  rows$.pred <- dist_mean(band$dist)
  size <- if (is.null(record$sizes)) 1 else expected_sizes(record$sizes, rows)
  reach <- function(side) size * group_margins(record, groups, side, p)
  above <- reach("upper")
  upper <- band$upper + above
  lower <- band$lower - if (record$symmetric) above else reach("lower")
  # A band that is narrowed past nothing is an empty interval, shown as a point.
  crossed <- which(lower > upper)
  lower[crossed] <- upper[crossed] <- (lower[crossed] + upper[crossed]) / 2
  list(lower, upper)
}

# For each of `rows`, the classes that can't be ruled out, given their `probabilities`.
class_sets <- function(record, outcome, probabilities, rows, level) {
  if (is.null(record)) {
    fail("unsupported", c("This model has no sets yet.", i = "Use {.fn conformalize} to add them."))
  }
  # Each row is tried as each class, whose own scores it then meets if they are kept by class.
  labels <- take_columns(rows, setdiff(record$by, outcome$name), "new_data")
  tried <- vec_rep(labels, length(outcome$levels))
  tried[[outcome$name]] <- rep(outcome$levels, each = nrow(rows))
  groups <- record_groups(record, tried, level, "no class can be ruled out")
  inside <- -probabilities <= group_margins(record, groups, "both", level)
  by_unique(inside, function(patterns) {
    lapply(vec_seq_along(patterns), function(i) {
      if (anyNA(patterns[i, ])) NA_character_ else outcome$levels[patterns[i, ]]
    })
  })
}
