#' Scores for predicted classes
#'
#' @description
#' With TP, FP, FN and TN the weights of the true and false positives and negatives:
#'
#' | Score | Formula | In yardstick |
#' |---|---|---|
#' | `score_accuracy()` | The share of rows that are right | `accuracy()` |
#' | `score_precision()` | TP / (TP + FP) | `precision()` |
#' | `score_recall()` | TP / (TP + FN) | `recall()` |
#' | `score_specificity()` | TN / (TN + FP) | `specificity()` |
#' | `score_npv()` | TN / (TN + FN) | `npv()` |
#' | `score_fpr()` | FP / (TN + FP) | `fall_out()` |
#' | `score_fnr()` | FN / (TP + FN) | `miss_rate()` |
#' | `score_balanced_accuracy()` | The mean of recall and specificity | `bal_accuracy()` |
#' | `score_fbeta()` | \eqn{(1 + \beta^2) TP / ((1 + \beta^2) TP + \beta^2 FN + FP)} | `f_meas()` |
#' | `score_mcc()` | The correlation of the true and predicted classes | `mcc()` |
#'
#' A score that is undefined, such as precision when the event is never predicted, is `NA` with a
#' warning. An average over classes leaves such classes out. All the scores work inside
#' `yardstick::metric_set()`, which passes its own `event_level`.
#'
#' @inheritParams score_rmse
#' @param truth,estimate <[`tidy-select`][tidyselect::language]> Columns of classes: factors, text,
#'   flags or whole numbers.
#' @param estimator A string. `"binary"`, the default for two classes, scores the event. `"macro"`,
#'   the default for more, sets each class against the rest and takes the mean. `"macro_weighted"`
#'   weights that mean by the classes' sizes, and `"micro"` adds up their counts first.
#' @param event_level For two classes, the event: `"first"`, `"second"` or the class itself. The
#'   default is the model's event for a table from `augment()` or [cross_validate()]. Otherwise it
#'   is a factor's first level, `TRUE` or 1.
#' @param beta A positive number: how many times as much recall matters as precision.
#' @inherit score_rmse return
#' @family scores
#' @examples
#' cars <- augment(fit(model_linear(am ~ wt), mtcars))
#' score_accuracy(cars, am, .pred_class)
#' score_fbeta(cars, am, .pred_class, beta = 2)
#'
#' flowers <- augment(fit(model_linear(Species ~ Sepal.Length), iris))
#' scores <- list(
#'   score_precision, score_recall, score_specificity, score_npv, score_fpr, score_fnr,
#'   score_balanced_accuracy, score_mcc
#' )
#' do.call(rbind, lapply(scores, function(score) score(flowers, Species, .pred_class)))
#' @name score_accuracy
NULL

# Matrices of groups by classes, each class set against the rest.
confusion_counts <- function(rows) {
  actual <- class_counts(rows, rows$truth)
  flagged <- class_counts(rows, rows$estimate)
  tp <- class_counts(rows, rows$truth, rows$truth == rows$estimate)
  list(tp = tp, fp = flagged - tp, positives = actual, negatives = rowSums(actual) - actual)
}

rate_table <- function(rows, metric, rate, estimator) {
  estimator <- choose_estimator(estimator, rows, c("macro", "macro_weighted", "micro"))
  counts <- confusion_counts(rows)
  if (estimator == "micro") {
    return(score_table(rows, metric, rate(lapply(counts, rowSums)), estimator))
  }
  classes <- if (estimator == "binary") rows$event else TRUE
  values <- rate(counts)[, classes, drop = FALSE]
  estimate <- average_classes(values, counts$positives, estimator, metric, rows$levels[classes])
  score_table(rows, metric, estimate, estimator)
}

# `tabulate` is a function of the result of class_rows() and the estimator.
class_score <- function(tabulate, direction = "maximize", range = c(0, 1)) {
  score <- function(data, truth, estimate, estimator = NULL, na_rm = TRUE, case_weights = NULL,
                    event_level = NULL, ..., by = NULL) {
    rows <- class_rows(
      data, enquo(truth), enquo(estimate), NULL, event_level, na_rm, enquo(case_weights), enquo(by)
    )
    tabulate(rows, estimator)
  }
  new_score(score, direction, range, "class")
}

rate_score <- function(name, direction = "maximize") {
  class_score(direction = direction, function(rows, estimator) {
    rate_table(rows, paste0("score_", name), class_rates[[name]], estimator)
  })
}

# For the scores that treat all classes alike, and so have one estimator.
overall_table <- function(rows, metric, estimate) {
  score_table(rows, metric, estimate, if (is.null(rows$event)) "multiclass" else "binary")
}

#' @rdname score_accuracy
#' @export
score_accuracy <- class_score(function(rows, estimator) {
  overall_table(rows, "score_accuracy", average(rows, rows$truth == rows$estimate))
})

#' @rdname score_accuracy
#' @export
score_balanced_accuracy <- rate_score("balanced_accuracy")

#' @rdname score_accuracy
#' @export
score_precision <- rate_score("precision")

#' @rdname score_accuracy
#' @export
score_recall <- rate_score("recall")

#' @rdname score_accuracy
#' @export
score_specificity <- rate_score("specificity")

#' @rdname score_accuracy
#' @export
score_npv <- rate_score("npv")

#' @rdname score_accuracy
#' @export
score_fpr <- rate_score("fpr", "minimize")

#' @rdname score_accuracy
#' @export
score_fnr <- rate_score("fnr", "minimize")

#' @rdname score_accuracy
#' @export
score_fbeta <- new_score(direction = "maximize", range = c(0, 1), kind = "class", function(
    data, truth, estimate, beta = 1, estimator = NULL, na_rm = TRUE, case_weights = NULL,
    event_level = NULL, ..., by = NULL) {
  check_positive_number(beta %||% NA, arg = "beta")
  rows <- class_rows(
    data, enquo(truth), enquo(estimate), NULL, event_level, na_rm, enquo(case_weights), enquo(by)
  )
  rate_table(rows, "score_fbeta", function(counts) class_rates$fbeta(counts, beta), estimator)
})

#' @rdname score_accuracy
#' @export
score_mcc <- class_score(range = c(-1, 1), function(rows, estimator) {
  overall_table(rows, "score_mcc", class_correlation(confusion_counts(rows)))
})

class_correlation <- function(counts) {
  actual <- as_shares(counts$positives)
  flagged <- as_shares(counts$tp + counts$fp)
  spread <- sqrt((1 - rowSums(actual^2)) * (1 - rowSums(flagged^2)))
  agreement <- rowSums(counts$tp) / rowSums(counts$positives) - rowSums(actual * flagged)
  if (any(spread == 0, na.rm = TRUE)) {
    caution("undefined_score", "MCC is {.code NA} where the truth or the estimate is one class.")
  }
  agreement / ifelse(spread > 0, spread, NA_real_)
}
