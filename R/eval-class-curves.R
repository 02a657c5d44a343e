#' ROC, precision-recall, calibration and threshold curves
#'
#' `class_curves()` finds the rates at every threshold, and `autoplot()` draws them. With three
#' classes or more, each is set against the rest. A cross-validation of classes can be plotted
#' directly, with a curve for each model.
#'
#' @inheritParams score_roc_auc
#' @param ... For `class_curves()`, <[`tidy-select`][tidyselect::language]> the columns of
#'   probabilities, as in [score_roc_auc()]. Otherwise not used.
#' @param object The result of `class_curves()` or [cross_validate()]; or a model of classes, for
#'   its training rows. A cross-validation of numbers is drawn as outcomes against predictions.
#' @param type A string:
#' * `"roc"`: recall against the false positive rate.
#' * `"precision_recall"`: precision against recall, which says more when the event is rare.
#' * `"calibration"`: the share observed against the mean probability, in `bins` of equal weight.
#' * `"threshold"`: precision, recall, specificity and F1 against the threshold.
#'
#' Dashed lines show no skill or, for calibration, perfection.
#' @return `class_curves()` gives a tibble with a row for each group, `class` and distinct
#'   probability, highest first: the `threshold`; the `precision`, `recall` and `specificity` of
#'   flagging the rows that reach it, and the share `flagged`; and the weights `tp` and `fp` of the
#'   true and false positives. `autoplot()` gives a ggplot.
#' @examples
#' results <- cross_validate(model_linear(case ~ spontaneous + induced + age), infert)
#' class_curves(results, case, .pred_1)
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' autoplot(results, "precision_recall")
#' @export
class_curves <- function(data, truth, ..., event_level = NULL, case_weights = NULL, by = NULL) {
  rows <- class_rows(
    data, enquo(truth), NULL, quo(c(!!!enquos(...))), event_level, TRUE, enquo(case_weights),
    by_model(data, enquo(by))
  )
  curves <- list_unchop(lapply(rows$event %||% seq_along(rows$levels), function(class) {
    counts <- sweep_class(rows, class)
    counts$positives <- group_max(counts$tp, counts$group, nrow(rows$keys))[counts$group]
    counts$negatives <- group_max(counts$fp, counts$group, nrow(rows$keys))[counts$group]
    data_frame(
      group = counts$group, class = as_classes(class, rows$levels), threshold_rates(counts),
      tp = counts$tp, fp = counts$fp
    )
  }))
  table <- add_columns(vec_slice(rows$keys, curves$group), curves[-1L])
  structure(table, class = c("foretide_class_curves", class(table)))
}
