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

#' @rdname class_curves
#' @exportS3Method ggplot2::autoplot foretide_class_curves
autoplot.foretide_class_curves <- function(object, type = "roc", ..., bins = 10) {
  check_no_dots(...)
  check_choice(type, c("roc", "precision_recall", "calibration", "threshold"))
  check_count(bins, max = 10000)
  needed <- c("class", "threshold", "precision", "recall", "specificity", "flagged", "tp", "fp")
  curves <- take_columns(object, needed, "object")
  keys <- as_table(object)[seq_len(match("class", names(object)) - 1L)]
  curves$label <- by_unique(keys, function(distinct) {
    labels <- if (ncol(keys) > 0L) series_labels(distinct) else rep("", nrow(distinct))
    factor(labels, unique(labels))
  })
  curves$group <- as.vector(vec_group_id(curves[c("label", "class")]))
  plot <- switch(type,
    roc = roc_plot(thin_curves(curves)),
    precision_recall = precision_recall_plot(thin_curves(curves)),
    calibration = calibration_plot(curves, bins),
    threshold = threshold_plot(thin_curves(curves))
  )
  plot + curve_style(curves, type)
}

#' @rdname class_curves
#' @exportS3Method ggplot2::autoplot foretide_cv
autoplot.foretide_cv <- function(object, type = "roc", ...) {
  outcome <- attr(object, "outcome")
  if (!is_class_outcome(outcome)) {
    return(held_out_plot(object, outcome$name))
  }
  ggplot2::autoplot(outcome_curves(object, outcome), type, ...)
}

#' @rdname class_curves
#' @exportS3Method ggplot2::autoplot foretide_classifier
autoplot.foretide_classifier <- function(object, type = "roc", ...) {
  curves <- outcome_curves(without_gaps_warning(augment(object)), object$blueprint$outcome)
  ggplot2::autoplot(curves, type, ...) +
    ggplot2::labs(subtitle = "On the training rows, which flatter the model")
}

outcome_curves <- function(predictions, outcome) {
  class_curves(predictions, !!outcome$name, !!probability_names(outcome$levels))
}

held_out_plot <- function(results, name) {
  rows <- take_columns(results, c(".model", ".pred", name), "object")
  ggplot2::ggplot(rows, ggplot2::aes(.data$.pred, .data[[name]])) +
    ggplot2::geom_point(colour = plot_colours[["model"]], alpha = 0.4, size = 0.8, na.rm = TRUE) +
    diagonal_guide() +
    ggplot2::facet_wrap(".model") +
    ggplot2::labs(x = "Held-out prediction") +
    plot_theme()
}

# Keeps one point for each move that could be seen.
thin_curves <- function(curves) {
  cells <- lapply(curves[c("threshold", "precision", "recall", "specificity")], round, 3L)
  is_last <- !duplicated(curves$group, fromLast = TRUE)
  vec_slice(curves, vec_unique_loc(data_frame(group = curves$group, is_last = is_last, !!!cells)))
}

# Adds the point at which each curve flags nothing.
from_nothing <- function(curves) {
  starts <- vec_slice(curves, vec_unique_loc(curves$group))
  starts[c("recall", "specificity")] <- list(0, 1)
  vec_rbind(starts, curves)
}

diagonal_guide <- function() {
  ggplot2::geom_abline(colour = plot_colours[["guide"]], linetype = "dashed")
}

roc_plot <- function(curves) {
  mapping <- ggplot2::aes(1 - .data$specificity, .data$recall, colour = .data$label)
  ggplot2::ggplot(from_nothing(curves), mapping) +
    diagonal_guide() +
    ggplot2::geom_path(na.rm = TRUE) +
    ggplot2::coord_equal() +
    ggplot2::labs(x = "False positive rate", y = "Recall")
}

precision_recall_plot <- function(curves) {
  base_rates <- vec_slice(curves, !duplicated(curves$group, fromLast = TRUE))
  mapping <- ggplot2::aes(.data$recall, .data$precision, colour = .data$label)
  ggplot2::ggplot(from_nothing(curves), mapping) +
    ggplot2::geom_hline(
      ggplot2::aes(yintercept = .data$precision), base_rates,
      colour = plot_colours[["guide"]], linetype = "dashed"
    ) +
    ggplot2::geom_step(direction = "vh", na.rm = TRUE) +
    ggplot2::coord_equal(ylim = 0:1) +
    ggplot2::labs(x = "Recall", y = "Precision")
}

calibration_plot <- function(curves, bins) {
  points <- calibration_bins(curves, bins)
  first <- match(points$group, curves$group)
  points[c("label", "class")] <- vec_slice(curves[c("label", "class")], first)
  reach <- c(0, max(points$predicted, points$observed))
  ggplot2::ggplot(points, ggplot2::aes(.data$predicted, .data$observed, colour = .data$label)) +
    diagonal_guide() +
    ggplot2::geom_path() +
    ggplot2::geom_point() +
    ggplot2::coord_equal(xlim = reach, ylim = reach) +
    ggplot2::labs(x = "Mean probability", y = "Share observed")
}

threshold_plot <- function(curves) {
  f1 <- 2 / (1 / curves$precision + 1 / curves$recall)
  rates <- list(
    Precision = curves$precision, Recall = curves$recall, Specificity = curves$specificity, F1 = f1
  )
  lines <- vec_rep(curves[c("label", "class", "threshold")], length(rates))
  lines$rate <- factor(rep(names(rates), each = nrow(curves)), names(rates))
  lines$value <- unlist(rates, use.names = FALSE)
  ggplot2::ggplot(lines, ggplot2::aes(.data$threshold, .data$value, colour = .data$rate)) +
    ggplot2::geom_step(direction = "vh", na.rm = TRUE) +
    ggplot2::labs(x = "Threshold", y = NULL)
}

curve_style <- function(curves, type) {
  classes <- vec_unique(curves$class)
  caption <- if (length(classes) == 1L) paste("The event is", quote_text(classes))
  several <- nlevels(curves$label) > 1L
  panels <- c(if (several && type == "threshold") "label", if (length(classes) > 1L) "class")
  list(
    if (length(panels) > 0L) ggplot2::facet_wrap(panels),
    if (!several && type != "threshold") {
      ggplot2::scale_colour_manual(values = plot_colours[["model"]], guide = "none")
    },
    ggplot2::labs(colour = NULL, caption = caption),
    plot_theme(), ggplot2::theme(panel.spacing = ggplot2::unit(1.5, "lines"))
  )
}
