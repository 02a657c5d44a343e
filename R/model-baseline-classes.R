# model_baseline() for classes: guesses that ignore the regressors.

class_baseline_methods <- c("prior", "most_frequent", "stratified", "uniform", "constant")

#' @export
for_classes.foretide_table_baseline <- function(spec) {
  respecify(spec, "class_baseline")
}

#' @export
engine_fit.foretide_class_baseline_engine <- function(engine, past) {
  settings <- engine$spec$settings
  method <- settings$method %||% "prior"
  check_choice(method, class_baseline_methods)
  outcome <- engine$blueprint$outcome
  classes <- outcome$levels[outcome$seen]
  totals <- class_totals(past, length(classes))
  if (sum(totals) == 0) {
    fail("weights", "Every row with an outcome has a weight of zero.")
  }
  if (method == "constant") check_choice(as.character(settings$class), classes, arg = "class")
  shares <- switch(method,
    most_frequent = seq_along(classes) == which.max(totals),
    constant = classes == as.character(settings$class),
    uniform = rep(1, length(classes)),
    totals
  )
  list(
    method = method, shares = set_names(shares / sum(shares), classes), nobs = sum(!is.na(past$y)),
    draws_ties = method == "uniform"
  )
}

#' @export
engine_predict.foretide_class_baseline_engine <- function(engine, past, targets, probs) {
  shares <- unname(engine$learnt$shares)
  dist_classes(if (engine$learnt$method == "stratified") {
    one_hot(sample.int(length(shares), nrow(targets), TRUE, shares), length(shares))
  } else {
    matrix(shares, nrow(targets), length(shares), byrow = TRUE)
  })
}

#' @export
engine_tidy.foretide_class_baseline_engine <- function(engine, past, ...) {
  check_no_dots(...)
  shares <- engine$learnt$shares
  data_frame(term = names(shares), estimate = unname(shares), std.error = NA_real_)
}

#' @export
engine_glance.foretide_class_baseline_engine <- function(engine) {
  data_frame(method = engine$learnt$method, nobs = engine$learnt$nobs, .status = "ok")
}
