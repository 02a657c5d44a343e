#' Report on predicted classes
#'
#' Gives the confusion matrix and the usual scores, each beside what it would be with no skill. With
#' a rare class, an accuracy of 97% may be just that of never predicting it.
#'
#' `no_skill` is the score of guesses that ignore the rows. For accuracy they always name the
#' commonest class. For the other scores of classes they name each class as often as the model does,
#' at random, and for the scores of probabilities they give the base rates.
#'
#' @inheritParams score_accuracy
#' @param data A data frame of predictions, such as `augment()` or [cross_validate()] gives for one
#'   model. Its columns `.pred_<class>`, if it has them, are scored as probabilities.
#' @param ... Not used.
#' @param object A report.
#' @return A list of three tibbles, which prints as a report: `scores`, with a `score`, its
#'   `estimate` and `no_skill`; `classes`, with each one's `rows`, `precision`, `recall` and `f1`;
#'   and `confusion`, with the `rows` for each `truth` and `prediction`. `autoplot()` draws the
#'   last.
#' @examples
#' model_linear(case ~ spontaneous + induced + age + parity) |>
#'   cross_validate(infert) |>
#'   classification_report(case)
#' @export
classification_report <- function(data, truth, estimate = ".pred_class", ..., event_level = NULL,
                                  case_weights = NULL) {
  check_no_dots(...)
  check_one_model(data, "data")
  weights <- enquo(case_weights)
  data <- structure(as_table(data), event = attr(data, "event"))
  rows <- class_rows(data, enquo(truth), enquo(estimate), NULL, event_level, TRUE, weights)
  columns <- intersect(probability_names(rows$levels), names(data))
  if (all(probability_names(rows$levels)[rows$event %||% TRUE] %in% columns)) {
    event <- if (!is.null(rows$event)) c("first", "second")[[rows$event]]
    rows <- class_rows(data, enquo(truth), enquo(estimate), quo(!!columns), event, TRUE, weights)
  }
  if (!any(rows$group > 0L)) {
    fail("no_data", "No row of {.arg data} has both an outcome and a prediction.")
  }
  structure(
    suppressWarnings(report_tables(rows), "foretide_warning_undefined_score"),
    event = rows$levels[rows$event], class = "foretide_class_report"
  )
}

report_tables <- function(rows) {
  counts <- confusion_counts(rows)
  classes <- as_classes(seq_along(rows$levels), rows$levels)
  each <- lapply(counts, drop)
  confusion <- lapply(seq_along(classes), function(class) {
    class_counts(rows, rows$estimate, rows$truth == class)
  })
  list(
    scores = as_tidy(vec_rbind(
      decision_scores(rows, counts),
      if (any(lengths(rows$chances) > 0L)) probability_scores(rows, each$positives)
    )),
    classes = as_tidy(list(
      class = classes, rows = each$positives, precision = class_rates$precision(each) %|% NA_real_,
      recall = class_rates$recall(each) %|% NA_real_, f1 = class_rates$fbeta(each)
    )),
    confusion = as_tidy(list(
      truth = rep(classes, each = length(classes)), prediction = rep(classes, length(classes)),
      rows = unlist(confusion)
    ))
  )
}

decision_scores <- function(rows, counts) {
  flagged <- (counts$tp + counts$fp) / sum(counts$positives)
  by_chance <- counts
  by_chance$tp <- flagged * counts$positives
  by_chance$fp <- flagged * counts$negatives
  rates <- c(
    balanced_accuracy = "balanced_accuracy", precision = "precision", recall = "recall",
    specificity = "specificity", npv = "npv", f1 = "fbeta"
  )
  rates_of <- function(counts) {
    mean_rate <- function(rate) mean(rate(counts)[rows$event %||% TRUE], na.rm = TRUE)
    unname(vapply(class_rates[rates], mean_rate, 0)) %|% NA_real_
  }
  data_frame(
    score = c("accuracy", names(rates), "mcc"),
    estimate = c(
      sum(counts$tp) / sum(counts$positives), rates_of(counts), class_correlation(counts)
    ),
    no_skill = c(max(as_shares(counts$positives)), rates_of(by_chance), 0)
  )
}

probability_scores <- function(rows, totals) {
  shares <- totals / sum(totals)
  present <- shares[shares > 0]
  tables <- list(
    roc_auc = roc_table(rows, NULL), average_precision = precision_table(rows, NULL),
    brier = brier_table(rows), log_loss = log_loss_table(rows)
  )
  data_frame(
    score = c(names(tables), "ace"),
    estimate = c(unname(vapply(tables, `[[`, 0, ".estimate")), calibration_error(rows, 10L)),
    no_skill = c(
      0.5, if (is.null(rows$event)) mean(present) else shares[[rows$event]],
      (1 - sum(shares^2)) / 2,
      -sum(present * log(present)), 0
    )
  )
}

#' @export
print.foretide_class_report <- function(x, ...) {
  event <- attr(x, "event")
  cli::cat_line(
    "<Classification report> ", big_number(sum(x$classes$rows)), " rows; ",
    if (length(event) > 0L) paste("the event is", quote_text(event)) else "means over classes",
    "\n"
  )
  print(stats::xtabs(rows ~ prediction + truth, x$confusion), digits = 4L)
  for (table in x[c("classes", "scores")]) {
    cli::cat_line()
    rounded <- lapply_columns(table, function(x) if (is.double(x)) round(x, 4L) else x)
    print_table(rounded, max_classes)
  }
  invisible(x)
}
