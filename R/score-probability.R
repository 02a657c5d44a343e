#' Scores for probabilities
#'
#' * `score_roc_auc()`: the chance that an event outranks another row. A tie counts as half.
#' * `score_average_precision()`: the mean over the events of the precision at their own score.
#' * `score_brier()`: half the squared error, summed over the classes. For two that is
#'   \eqn{mean((p - y)^2)}. In yardstick it is `brier_class()`.
#' * `score_log_loss()`: the mean of \eqn{-\log p} for the true class, with \eqn{p} kept above
#'   2e-16. In yardstick it is `mn_log_loss()`.
#' * `score_ace()`: adaptive calibration error, the gap between the mean probability and the share
#'   observed, averaged over the classes and over `bins` of equal weight.
#'
#' The first two take any score that ranks the rows. In `score_ace()`, tied rows that straddle two
#' bins are shared between them. `score_brier()` takes a weighted mean, whereas yardstick 1.4
#' weights each row by the exponential of its case weight.
#'
#' @inheritParams score_accuracy
#' @param truth <[`tidy-select`][tidyselect::language]> A column of classes.
#' @param ... <[`tidy-select`][tidyselect::language]> A column of probabilities for each class, or
#'   for the event alone. Columns named `.pred_<class>` are matched by name, and one alone makes its
#'   class the default event. Others go in the order of the levels.
#' @param estimator A string: `"binary"`, `"macro"` or `"macro_weighted"`, as in [score_accuracy()];
#'   `"micro"`, which pools every class's probabilities; or, for ROC AUC, `"hand_till"`, the mean
#'   over pairs of classes. That is its default for three or more classes without weights.
#' @param bins A whole number of bins.
#' @inherit score_rmse return
#' @family scores
#' @examples
#' cars <- augment(fit(model_linear(am ~ wt), mtcars))
#' score_roc_auc(cars, am, .pred_1)
#' score_average_precision(cars, am, .pred_1)
#' score_ace(cars, am, .pred_1, bins = 4)
#'
#' flowers <- augment(fit(model_linear(Species ~ Sepal.Length), iris))
#' score_log_loss(flowers, Species, .pred_setosa:.pred_virginica)
#' score_brier(flowers, Species, .pred_setosa:.pred_virginica)
#' @name score_roc_auc
NULL

# Named dots are arguments that a metric set meant for other scores.
probability_dots <- function(...) {
  dots <- enquos(...)
  quo(c(!!!unname(dots[names2(dots) %in% c("", "estimate")])))
}

probability_score <- function(tabulate, direction, range = c(0, 1)) {
  score <- function(data, truth, ..., estimator = NULL, na_rm = TRUE, event_level = NULL,
                    case_weights = NULL, by = NULL) {
    rows <- class_rows(
      data, enquo(truth), NULL, probability_dots(...), event_level, na_rm, enquo(case_weights),
      enquo(by)
    )
    tabulate(rows, estimator)
  }
  new_score(score, direction, range, "prob")
}

chances_of <- function(rows, class) {
  rows$chances[[class]] %||% (1 - rows$chances[[rows$event]])
}

check_chances <- function(rows) {
  for (class in which(lengths(rows$chances) > 0L)) {
    wrong <- which(abs(rows$chances[[class]] - 0.5) > 0.5 + 1e-8)
    if (length(wrong) > 0L) {
      fail("probability", rows = wrong, c(
        "{.field {rows$names[[paste0('p', class)]]}} is not between 0 and 1 in {name_rows(wrong)}."
      ))
    }
  }
}

# For each distinct probability of `class` in each group, highest first: the `group`, the
# `threshold`, and the weights `tp` and `fp` of the rows that reach it.
sweep_class <- function(rows, class, areas_only = FALSE) {
  sweep_by_group(
    chances_of(rows, class), rows$truth, class, rows$group, nrow(rows$keys), rows$weights,
    areas_only
  )
}

area_table <- function(rows, area, estimator) {
  metric <- paste0("score_", area)
  area_of <- function(class, rows) sweep_class(rows, class, areas_only = TRUE)[[area]]
  if (estimator == "micro") {
    return(score_table(rows, metric, area_of(1L, pool_classes(rows)), estimator))
  }
  classes <- if (estimator == "binary") rows$event else seq_along(rows$levels)
  values <- do.call(cbind, lapply(classes, area_of, rows))
  delayedAssign("support", class_counts(rows, rows$truth))
  if (estimator != "binary" || anyNA(values)) {
    values <- average_classes(values, support, estimator, metric, rows$levels[classes])
  }
  score_table(rows, metric, as.vector(values), estimator)
}

# One row for each row and class, whose event is that the class was the true one.
pool_classes <- function(rows) {
  classes <- seq_along(rows$levels)
  list(
    keys = rows$keys, chances = list(unlist(lapply(classes, chances_of, rows = rows))),
    truth = as.integer(rows$truth == rep(classes, each = length(rows$truth))),
    group = rep(rows$group, length(classes)), weights = rep(rows$weights, length(classes))
  )
}

pairwise_auc <- function(rows) {
  classes <- seq_along(rows$levels)
  n <- nrow(rows$keys)
  members <- split(seq_along(rows$truth), as_classes(rows$truth, rows$levels))
  against_others <- function(class) {
    chances <- chances_of(rows, class)
    areas <- lapply(classes[-class], function(other) {
      pair <- c(members[[class]], members[[other]])
      group <- rows$group[pair]
      sweep_by_group(chances[pair], rows$truth[pair], class, group, n, numeric(), TRUE)$roc_auc
    })
    rowMeans(do.call(cbind, areas), na.rm = TRUE)
  }
  values <- do.call(cbind, lapply(classes, against_others))
  average_classes(values, class_counts(rows, rows$truth), "macro", "score_roc_auc", rows$levels)
}

roc_table <- function(rows, estimator) {
  choices <- c(if (length(rows$weights) == 0L) "hand_till", "macro", "macro_weighted", "micro")
  estimator <- choose_estimator(estimator, rows, choices)
  if (estimator == "hand_till") {
    return(score_table(rows, "score_roc_auc", pairwise_auc(rows), estimator))
  }
  area_table(rows, "roc_auc", estimator)
}

precision_table <- function(rows, estimator) {
  estimator <- choose_estimator(estimator, rows, c("macro", "macro_weighted", "micro"))
  area_table(rows, "average_precision", estimator)
}

# The mean in each group of `loss(probability, happened)`, summed over the classes.
average_loss <- function(rows, loss) {
  check_chances(rows)
  losses <- lapply(seq_along(rows$levels), function(class) {
    average(rows, loss(chances_of(rows, class), rows$truth == class))
  })
  Reduce(`+`, losses)
}

brier_table <- function(rows, estimator) {
  overall_table(rows, "score_brier", average_loss(rows, function(p, happened) (p - happened)^2 / 2))
}

log_loss_table <- function(rows, estimator) {
  loss <- average_loss(rows, function(p, happened) -happened * log(off_the_ends(p)))
  overall_table(rows, "score_log_loss", loss)
}

#' @rdname score_roc_auc
#' @export
score_roc_auc <- probability_score(roc_table, "maximize")

#' @rdname score_roc_auc
#' @export
score_average_precision <- probability_score(precision_table, "maximize")

#' @rdname score_roc_auc
#' @export
score_brier <- probability_score(brier_table, "minimize")

#' @rdname score_roc_auc
#' @export
score_log_loss <- probability_score(log_loss_table, "minimize", c(0, Inf))

#' @rdname score_roc_auc
#' @export
score_ace <- new_score(direction = "minimize", range = c(0, 1), kind = "prob", function(
    data, truth, ..., bins = 10, estimator = NULL, na_rm = TRUE, event_level = NULL,
    case_weights = NULL, by = NULL) {
  check_count(bins, max = 10000)
  rows <- class_rows(
    data, enquo(truth), NULL, probability_dots(...), event_level, na_rm, enquo(case_weights),
    enquo(by)
  )
  overall_table(rows, "score_ace", calibration_error(rows, bins))
})

calibration_error <- function(rows, bins) {
  check_chances(rows)
  gaps <- lapply(rows$event %||% seq_along(rows$levels), function(class) {
    table <- calibration_bins(sweep_class(rows, class), bins)
    mean_by_group(abs(table$observed - table$predicted), table$group, nrow(rows$keys))
  })
  Reduce(`+`, gaps) / length(gaps)
}

# Cuts each group of a sweep into bins of equal `weight`, with their mean `predicted` probability
# and the share `observed`. Running totals are linear within a tie, so they can be cut anywhere.
calibration_bins <- function(sweep, bins) {
  groups <- vec_group_loc(sweep$group)
  tables <- lapply(groups$loc, function(rows) {
    reached <- c(0, sweep$tp[rows] + sweep$fp[rows])
    total <- reached[[length(reached)]]
    bin_means <- function(running) {
      diff(interpolate(reached, c(0, running), total * 0:bins / bins)) * bins / total
    }
    data_frame(
      predicted = bin_means(cumsum(diff(reached) * sweep$threshold[rows])),
      observed = bin_means(sweep$tp[rows]), weight = total / bins
    )
  })
  empty <- data_frame(predicted = numeric(), observed = numeric(), weight = numeric())
  vec_cbind(group = rep(groups$key, each = bins), list_unchop(tables, ptype = empty))
}
