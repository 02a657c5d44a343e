#' Weight or resample the classes
#'
#' Makes a rare class count for more while a model is fitted. Since this is part of the
#' specification, it touches only the training rows of each fold, never rows that are held out.
#'
#' Balancing inflates the rare class's probability, by less the more closely a model fits its
#' training rows. By default the fit therefore cross-validates itself, and scales each class's odds
#' so that its mean held-out probability is its true base rate.
#'
#' Balancing seldom improves a model's ranking. To flag more of a rare class, [choose_threshold()]
#' is usually the better tool.
#'
#' The copies that oversampling makes reach the model as whole-number weights. A model that holds
#' out rows of its own, to stop early, therefore never meets a copy of one in training.
#'
#' @section Limits:
#' The correction takes `folds` more fits, which [calibrate()] and [choose_threshold()] share. It
#' mends the mean of the probabilities, and not their spread.
#'
#' @param spec A specification of a model for [classes].
#' @param method A string: `"weights"`, `"oversample"` (repeat rows of the smaller classes) or
#'   `"undersample"` (drop rows of the larger ones).
#' @param ratio A number above 0 and at most 1: the least size of any class afterwards, as a share
#'   of the largest.
#' @param class_weights For `"weights"`, a numeric vector named for classes, to use in place of
#'   `ratio`. Those that it leaves out have a weight of 1.
#' @param correct A flag: put the probabilities back on the true base rates?
#' @param folds A whole number of folds for that correction.
#' @return A specification, for [fit()][fit.foretide_spec].
#' @examples
#' spec <- model_linear(case ~ spontaneous + induced)
#' mean(infert$case)
#' mean(fitted(fit(balance_classes(spec), infert)))
#' mean(fitted(fit(balance_classes(spec, correct = FALSE), infert)))
#' @export
balance_classes <- function(spec, method = "weights", ratio = 1, class_weights = NULL,
                            correct = TRUE, folds = 5) {
  check_spec(spec)
  check_choice(method, c("weights", "oversample", "undersample"))
  check_share(ratio)
  check_flag(correct)
  check_count(folds, min = 2, max = max_folds)
  if (!is.null(class_weights)) {
    check_named_amounts(class_weights)
    if (method != "weights" || any(class_weights == 0)) {
      fail("argument", "{.arg class_weights} must be positive, and need the {.val weights} method.")
    }
  }
  options <- list(
    method = method, ratio = ratio, weights = class_weights, correct = correct,
    folds = if (correct) folds
  )
  with_decision(spec, "balance", options)
}

fit_balanced <- function(spec, input, whole, options) {
  if (!spec_can(whole$spec, "weights")) {
    fail("unsupported", "This {spec$title} model takes no weights, which balancing needs.")
  }
  past <- past_panel(whole)
  past$weights <- weights_of(past)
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
  outcome <- whole$blueprint$outcome
  options$scales <- rep(1, length(outcome$levels))
  options$scales[outcome$seen] <- ifelse(after > 0, before / after, 1)
  model$decisions$balance <- options
  model
}

balance_factors <- function(totals, options, outcome) {
  classes <- outcome$levels[outcome$seen]
  if (!is.null(options$weights)) {
    lapply(names(options$weights), check_choice, outcome$levels, arg = "names(class_weights)")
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

# Iterative scaling, from the scales that would undo the weights of a perfect model.
learn_correction <- function(balance, held_out) {
  probabilities <- held_out$probabilities
  rows <- data_frame(y = held_out$truth, weights = held_out$weights)
  wanted <- class_totals(rows, ncol(probabilities))
  scales <- balance$scales
  for (pass in seq_len(200L)) {
    totals <- scales * drop(crossprod(probabilities, held_out$weights / (probabilities %*% scales)))
    changes <- ifelse(totals > 0 & wanted > 0, wanted / totals, 1)
    if (max(abs(changes - 1)) < 1e-6) break
    # A model that is certain of every row can't be moved, and would drive the scales to extremes.
    scales <- pmin(pmax(scales * changes, 1e-8), 1e8)
  }
  replace(balance, c("scales", "correct"), list(scales, TRUE))
}

correct_balance <- function(balance, probabilities) {
  if (!isTRUE(balance$correct)) {
    return(probabilities)
  }
  as_shares(probabilities * rep(balance$scales, each = nrow(probabilities)))
}
