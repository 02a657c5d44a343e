# Conformal intervals, or sets of classes, for a model of tables. Its `record` has the options that
# predictions need, and
#   by, groups  the grouping columns, and a data frame of their values
#   scores      for each group, a list of `both`, or of `upper` and `lower`: how far each outcome
#               fell beyond the model's band on that side, over the size expected of it. For classes
#               it is minus the probability of the true one, and `by` may include the outcome
#   sizes       what predicts that size, if anything does
#   n_groups    the number of the history's groups behind the scores, if it has any
# and for CV+ and jackknife+ the parts in layer-split-plus.R.

table_methods <- c("split", "cqr", "cv_plus", "jackknife_plus")

plan_split <- function(layer, options) {
  check_table_options(options, if (!is_plus(options)) "calibration")
  new_layer("split", inner = layer, options = options)
}

check_table_options <- function(options, allowed = NULL) {
  method <- options$method %||% "split"
  own <- switch(method,
    split = "normalise",
    cqr = c("normalise", "band"),
    cv_plus = "folds"
  )
  subject <- if (method %in% table_methods) sprintf("a table with method \"%s\"", method)
  check_options_apply(options, table_methods, c("by", own, allowed), subject %||% "a table")
}

# The fitted layer notes which rows its inner one was `trained` on.
#' @export
layer_fit.foretide_split_layer <- function(layer, history) {
  options <- layer$options
  if (is_plus(options)) {
    return(split_by_folds(layer_fit(layer$inner, history), history, options))
  }
  candidates <- rows_to_hold_out(layer, history)
  size <- options$calibration %||% 0.25
  n <- if (size < 1) ceiling(size * length(candidates)) else size
  if (n >= length(candidates)) {
    fail("no_data", "Can't hold out {n} of {length(candidates)} row{?s} and still fit.")
  }
  held_out <- first_rows(candidates, n, history$group)
  seen <- slice_history(history, -held_out)
  inner <- layer_fit(layer$inner, seen)
  layer <- split_by_rows(inner, seen, slice_history(history, held_out), options)
  layer$trained <- seq_along(history$series)[-held_out]
  layer
}

# The usable rows in a random order, less one of each level, which the fit must have seen. The rows
# of a group come together, and none is spared.
rows_to_hold_out <- function(layer, history) {
  past <- past_panel(layer_blueprints(layer)[[1L]], history)
  y <- replace(past$y, is.na(layer_outcomes(layer, history)$y), NA)
  # Sorted first, so that the order of the user's rows does not change the draw.
  regressors <- past$x %||% data.matrix(past$variables)
  rows <- order(y, rowSums(regressors, na.rm = TRUE), na.last = NA, method = "radix")
  if (vec_unique_count(history$group[rows] %||% 1) > 1L) {
    group <- vec_group_id(history$group[rows])
    return(rows[order(sample.int(max(group))[group])])
  }
  rows <- rows[sample.int(length(rows))]
  categories <- c(past$categories, if (!is.null(history$classes)) list(y))
  firsts <- unlist(lapply(categories, function(level) rows[!duplicated(level[rows])]))
  setdiff(rows, firsts)
}

# The first `n` of `rows`, with the rest of the last one's group. The very last group is left.
first_rows <- function(rows, n, group) {
  groups <- setdiff(group[rows[seq_len(n)]], group[rows[length(rows)]])
  if (length(groups) > 0L) rows[group[rows] %in% groups] else rows[seq_len(n)]
}

#' Wrap a fitted tree, with a record of its errors on other rows
#'
#' @param inner A tree that was fitted to `history`.
#' @param history,later Histories. `later` has the rows to calibrate on, with their `source`.
#' @param options A list from `conformal_options()`.
#' @noRd
split_by_rows <- function(inner, history, later, options) {
  record <- table_settings(options, later$source)
  score <- if (is.null(history$classes)) score_numbers else score_classes
  scored <- score(inner, history, later, record, options)
  record$sizes <- scored$sizes
  if (!is.null(later$group)) {
    record$n_groups <- vec_unique_count(later$group[!is.na(scored$scores[[1L]])])
  }
  new_layer("split", inner = inner, record = with_scores(record, scored$rows, scored$scores))
}

score_numbers <- function(inner, history, later, record, options) {
  rows <- later$source
  band <- model_band(inner, history, later_targets(later), record)
  outcome <- list(name = history$outcome, transform = layer_transform(inner))
  check_transformable(outcome_values(later), outcome)
  truth <- working_outcome(later, outcome)
  size <- 1
  learnt <- NULL
  if (!is.null(options$normalise)) {
    rows$.pred <- dist_mean(band$dist)
    learnt <- learn_sizes(options$normalise, rows, abs(truth - dist_centre(band$dist)), later$group)
    size <- replace(expected_sizes(learnt$sizes, rows), learnt$spent, NA)
  }
  lower <- if (record$method == "cqr") (band$lower - truth) / size
  scores <- side_scores(record, (truth - band$upper) / size, lower)
  list(rows = rows, scores = scores, sizes = learnt$sizes)
}

score_classes <- function(inner, history, later, record, options) {
  check_options_apply(options, "split", c("by", "calibration"), "classes")
  if (!is.null(options$symmetric)) {
    fail("argument", "{.arg symmetric} does not apply to classes.")
  }
  rows <- later$source
  truth <- outcome_codes(outcome_of(history), later$data, "calibration")
  chances <- dist_chances(layer_predict(inner, history, later_targets(later)))
  rows[[history$outcome]] <- history$classes$levels[truth]
  list(rows = rows, scores = list(both = -chances[cbind(seq_along(truth), truth)]))
}

# `lower` is NULL where the band is a point, and so would be the negative of `upper`.
side_scores <- function(record, upper, lower = NULL) {
  if (!record$symmetric) {
    return(list(upper = upper, lower = lower %||% -upper))
  }
  list(both = if (is.null(lower)) abs(upper) else pmax(upper, lower))
}

with_scores <- function(record, rows, scores) {
  scores <- new_data_frame(scores)
  labels <- take_columns(rows, record$by, "calibration")
  if (anyNA(scores[[1L]])) {
    labels <- vec_slice(labels, !is.na(scores[[1L]]))
    scores <- vec_slice(scores, !is.na(scores[[1L]]))
  }
  if (nrow(scores) == 0L) {
    fail("no_data", "No calibration row has both an outcome and a prediction.")
  }
  if (ncol(labels) == 0L) {
    return(c(record, list(groups = new_data_frame(n = 1L), scores = list(scores))))
  }
  groups <- vec_split(scores, labels)
  c(record, list(groups = groups$key, scores = groups$val))
}

table_settings <- function(options, rows) {
  selection <- options$by
  by <- if (!is.null(selection)) {
    select_columns(rows, new_quosure(selection$code, thaw_bindings(selection$bindings)), "by")
  }
  list(
    method = options$method %||% "split", symmetric = options$symmetric %||% TRUE,
    band = options$band %||% 0.9, by = as.character(by)
  )
}

# A tree's `dist` for some targets, with the `lower` and `upper` ends of the band that scores are
# measured from: its centre, unless the method is CQR.
model_band <- function(inner, history, targets, record) {
  probs <- if (record$method == "cqr") unname(interval_probs(record$band)) else numeric()
  dist <- layer_predict(inner, history, targets, probs)
  if (length(probs) == 0L) {
    return(list(dist = dist, lower = dist_centre(dist), upper = dist_centre(dist)))
  }
  ends <- dist_scaled_quantiles(dist, probs)
  list(dist = dist, lower = ends[, 1L], upper = ends[, 2L])
}
