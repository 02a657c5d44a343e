#' Weight or resample the classes
#'
#' Makes a rare class count for more while a model is fitted. Since this is part of the
#' specification, it touches only the training rows of each fold, never rows that are held out.
#'
#' Balancing inflates the rare class's probability, so by default the fit divides it out again: each
#' probability is divided by the factor by which its class grew. It seldom improves a model's
#' ranking. To flag more of a rare class, [choose_threshold()] is usually the better tool.
#'
#' The copies that oversampling makes reach the model as whole-number weights. A model that holds
#' out rows of its own, to stop early, therefore never meets a copy of one in training.
#'
#' @section Limits:
#' The correction is exact for a model whose probabilities are right for the balanced rows. One that
#' overfits them is corrected too far, which [calibrate()] mends.
#'
#' @param spec A specification of a model for [classes].
#' @param method A string: `"weights"`, `"oversample"` (repeat rows of the smaller classes) or
#'   `"undersample"` (drop rows of the larger ones).
#' @param ratio A number above 0 and at most 1: the least size of any class afterwards, as a share
#'   of the largest.
#' @param weights For `"weights"`, a numeric vector named for classes, to use in place of `ratio`.
#'   Those that it leaves out have a weight of 1.
#' @param correct A flag: put the probabilities back on the true base rates?
#' @return A specification, for [fit()][fit.foretide_spec].
#' @examples
#' spec <- model_linear(case ~ spontaneous + induced)
#' mean(infert$case)
#' mean(fitted(fit(balance_classes(spec), infert)))
#' mean(fitted(fit(balance_classes(spec, correct = FALSE), infert)))
#' @export
balance_classes <- function(spec, method = "weights", ratio = 1, weights = NULL, correct = TRUE) {
  if (!inherits(spec, "foretide_spec")) {
    fail_argument(spec, "spec", "a specification from a model_*() function")
  }
  check_choice(method, c("weights", "oversample", "undersample"))
  check_share(ratio)
  check_flag(correct)
  if (!is.null(weights)) {
    check_named_amounts(weights)
    if (method != "weights" || any(weights == 0)) {
      fail("argument", "{.arg weights} must be positive, and are for the {.val weights} method.")
    }
  }
  options <- list(method = method, ratio = ratio, weights = weights, correct = correct)
  with_decision(spec, "balance", options)
}

fit_balanced <- function(spec, input, whole, options) {
  if (!spec_can(whole$spec, "weights")) {
    fail("unsupported", "This {spec$title} model takes no weights, which balancing needs.")
  }
  past <- past_panel(whole)
  past$weights <- past$weights %||% rep(1, nrow(past))
  past$y[past$weights == 0] <- NA
  before <- class_totals(past, n_classes(whole))
  factors <- balance_factors(before, options, whole$blueprint$outcome)
  times <- factors[past$y]
  if (options$method != "weights") times <- draw_copies(times, past$y, whole$history$data)
  past$weights <- past$weights * (times %|% 0)
  after <- class_totals(past, n_classes(whole))
  # A constant total keeps penalties and standard errors on the scale of the real rows.
  input$data$.balance <- past$weights * min(1, sum(before) / sum(after))
  input$weights <- ".balance"
  input$whole <- whole$blueprint
  # The dot was expanded before the weights changed their name.
  spec$formula[[3L]] <- whole$spec$formula[[3L]]
  model <- fit_input(spec, input)
  model$history <- whole$history
  model$blueprint$weights <- whole$blueprint$weights
  model$decisions$balance <- c(options, list(factors = (after / before) %or% 1))
  model
}

balance_factors <- function(totals, options, outcome) {
  classes <- outcome$levels[outcome$seen]
  if (!is.null(options$weights)) {
    for (name in names(options$weights)) check_choice(name, outcome$levels, arg = "names(weights)")
    return(as.double(options$weights[classes]) %|% 1)
  }
  if (options$method == "undersample") {
    pmin(1, min(totals[totals > 0]) / options$ratio / totals)
  } else {
    pmax(1, options$ratio * max(totals) / totals)
  }
}

# How often each row appears: its class's factor, rounded up for some rows and down for the rest.
draw_copies <- function(factors, classes, data) {
  times <- floor(factors)
  sorted <- order_by_value(data)
  for (rows in split(sorted, classes[sorted])) {
    factor <- factors[[rows[[1L]]]]
    extra <- rows[sample.int(length(rows), max(round(factor %% 1 * length(rows)), factor < 1))]
    times[extra] <- times[extra] + 1
  }
  times
}

correct_balance <- function(balance, probabilities) {
  if (!isTRUE(balance$correct)) {
    return(probabilities)
  }
  as_shares(probabilities / rep(balance$factors, each = nrow(probabilities)))
}
