# model_baseline() for classes: guesses that ignore the regressors.

class_baseline_methods <- c("prior", "most_frequent", "stratified", "uniform", "constant")

#' @export
for_classes.foretide_table_baseline <- function(spec) {
  new_spec("class_baseline", spec$title, spec$formula, spec$settings, spec$can)
}

#' @export
engine_fit.foretide_class_baseline_fit <- function(model, past) {
  settings <- model$spec$settings
  method <- settings$method %||% "prior"
  check_choice(method, class_baseline_methods)
  outcome <- model$blueprint$outcome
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
engine_classify.foretide_class_baseline_fit <- function(model, future) {
  shares <- unname(model$engine$shares)
  if (model$engine$method == "stratified") {
    return(one_hot(sample.int(length(shares), nrow(future), TRUE, shares), length(shares)))
  }
  matrix(shares, nrow(future), length(shares), byrow = TRUE)
}

#' @export
engine_tidy.foretide_class_baseline_fit <- function(model, ...) {
  check_no_dots(...)
  shares <- model$engine$shares
  data_frame(term = names(shares), estimate = unname(shares), std.error = NA_real_)
}

#' @export
engine_glance.foretide_class_baseline_fit <- function(model) {
  data_frame(method = model$engine$method, nobs = model$engine$nobs, .status = "ok")
}
