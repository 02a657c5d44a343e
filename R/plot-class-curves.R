# Plots of the curves and reports of classes.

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
  outcome <- outcome_of(open_fit(object)$history)
  curves <- outcome_curves(without_gaps_warning(augment(object)), outcome)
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

#' @rdname classification_report
#' @exportS3Method ggplot2::autoplot foretide_class_report
autoplot.foretide_class_report <- function(object, ...) {
  check_no_dots(...)
  cells <- object$confusion
  cells$share <- (cells$rows / object$classes$rows[cells$truth]) %|% 0
  ggplot2::ggplot(cells, ggplot2::aes(.data$truth, .data$prediction)) +
    ggplot2::geom_tile(ggplot2::aes(fill = .data$share), colour = "grey85") +
    ggplot2::geom_text(ggplot2::aes(label = big_number(round(.data$rows, 1L)))) +
    ggplot2::scale_fill_gradient(low = "white", high = "#56B4E9", limits = 0:1, breaks = 0:2 / 2) +
    ggplot2::scale_y_discrete(limits = rev) +
    ggplot2::labs(x = "Truth", y = "Prediction", fill = "Share of the true class") +
    plot_theme()
}
