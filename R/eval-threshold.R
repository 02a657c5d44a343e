#' Choose the probability at which to flag the event
#'
#' The likeliest class is seldom the right decision when the event is rare, or one mistake costs
#' more than the other. This tries every distinct held-out probability as the threshold, in one
#' sorted pass. A model then keeps it, and `predict(type = "class")` gives the event wherever its
#' probability is at least that.
#'
#' | `rule` | The threshold |
#' |---|---|
#' | `"fbeta"` | Has the greatest [F-beta score][score_fbeta()] |
#' | `"youden"` | Has the greatest Youden's J: recall + specificity - 1 |
#' | `"gmean"` | Has the greatest geometric mean of recall and specificity |
#' | `"equal_error"` | Brings the false positive and false negative rates closest |
#' | `"cost"` | Has the least total of the `costs`. It is `Inf` if flagging nothing is cheapest |
#' | `"base_rate"` | Is the event's share of the rows |
#' | `"match_rate"` | Flags as nearly as it can as many rows as there are events |
#' | `"precision"` | Has the greatest recall, among those whose precision is `at_least` |
#' | `"recall"` | Has the greatest precision, among those whose recall is `at_least` |
#'
#' Of thresholds that are equally good, the highest is taken.
#'
#' @section Limits:
#' There must be two classes. The rates at the chosen threshold flatter it, and a required precision
#' or recall is met on the held-out rows, not for certain on new ones. For honest figures,
#' [cross_validate()] the specification with its threshold.
#'
#' @inheritParams calibrate
#' @inheritParams score_fbeta
#' @param x A specification or a fitted model, for two [classes]; or a data frame of held-out
#'   predictions, from any model.
#' @param rule A string, one of those under Details.
#' @param costs For `"cost"`, a numeric vector such as `c(fp = 1, fn = 20)`: the cost of a false
#'   positive and of a false negative.
#' @param at_least For `"precision"` and `"recall"`, a number above 0 and at most 1.
#' @param truth,estimate <[`tidy-select`][tidyselect::language]> The columns of true classes, and of
#'   the event's probability.
#' @return A specification or a fitted model, as `x` was; `glance()` of the model has the
#'   `threshold`. For a data frame, a tibble with a row for each group: the `event`, `rule` and
#'   `threshold`, and there the `precision`, `recall`, `specificity` and the share `flagged`.
#' @seealso [class_curves()], to see every threshold.
#' @examples
#' spec <- model_linear(case ~ spontaneous + induced + age + parity)
#' spec |>
#'   choose_threshold(rule = "cost", costs = c(fp = 1, fn = 5)) |>
#'   fit(infert)
#'
#' cross_validate(spec, infert) |>
#'   choose_threshold(case, .pred_1, rule = "recall", at_least = 0.9)
#' @export
choose_threshold <- function(x, ...) {
  UseMethod("choose_threshold")
}

#' @export
choose_threshold.default <- function(x, ...) {
  fail_argument(x, "x", "a specification, a fitted model or a data frame of predictions")
}

#' @rdname choose_threshold
#' @export
choose_threshold.foretide_spec <- function(x, rule = "fbeta", ..., beta = NULL, costs = NULL,
                                           at_least = NULL, folds = 5) {
  check_no_dots(...)
  check_count(folds, min = 2, max = max_folds)
  x$decisions$threshold <- c(threshold_options(rule, beta, costs, at_least), folds = folds)
  x
}

#' @rdname choose_threshold
#' @export
choose_threshold.foretide_fit <- function(x, calibration = NULL, rule = "fbeta", ..., beta = NULL,
                                          costs = NULL, at_least = NULL) {
  check_no_dots(...)
  model <- open_fit(x)
  check_classifier(model$history, needs_event = TRUE)
  options <- threshold_options(rule, beta, costs, at_least)
  threshold <- learn_threshold(held_out_from(model, calibration), options)
  model$tree <- with_decision(model$tree, "threshold", threshold)
  model
}

#' @rdname choose_threshold
#' @export
choose_threshold.data.frame <- function(x, truth, estimate, rule = "fbeta", ..., beta = NULL,
                                        costs = NULL, at_least = NULL, event_level = NULL,
                                        case_weights = NULL, by = NULL) {
  check_no_dots(...)
  options <- threshold_options(rule, beta, costs, at_least)
  rows <- class_rows(
    x, enquo(truth), NULL, enquo(estimate), event_level, TRUE, enquo(case_weights),
    by_model(x, enquo(by))
  )
  check_two_classes(rows$levels)
  sweep <- new_data_frame(sweep_class(rows, rows$event))
  sweeps <- lapply(vec_seq_along(rows$keys), function(group) vec_slice(sweep, sweep$group == group))
  best <- list_unchop(lapply(sweeps, best_threshold, options))
  add_columns(rows$keys, vec_cbind(event = rows$levels[[rows$event]], best))
}

# The predictions of different models are never pooled.
by_model <- function(x, by) {
  if (inherits(x, "foretide_cv") && ".model" %in% names(x)) quo(c(".model", !!by)) else by
}

threshold_options <- function(rule, beta, costs, at_least) {
  check_choice(rule, names(threshold_rules))
  options <- without_nulls(list(beta = beta, costs = costs, at_least = at_least))
  own <- switch(rule, fbeta = "beta", cost = "costs", precision = , recall = "at_least")
  idle <- setdiff(names(options), own)
  if (length(idle) > 0L) {
    fail("argument", "{.arg {idle}} do{?es/} not apply to the {.val {rule}} rule.")
  }
  check_positive_number(beta)
  if (rule == "cost") check_costs(costs)
  if (identical(own, "at_least")) check_share(at_least)
  c(list(rule = rule), options)
}

check_costs <- function(costs) {
  is_pair <- is.numeric(costs) && identical(sort(names(costs)), c("fn", "fp"))
  if (!is_pair || !all(is.finite(costs) & costs > 0)) {
    fail_argument(costs, "costs", "two positive numbers, such as c(fp = 1, fn = 20)")
  }
}
