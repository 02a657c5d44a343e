# What may follow a classifier's engine, in this order. A specification lists the steps that were
# asked for in `decisions`, and a fit keeps what each learnt under the same names:
#   balance      see balance-classes.R
#   calibration  see calibrate.R
#   threshold    see threshold.R

with_decision <- function(spec, step, options) {
  spec$decisions[[step]] <- options
  # Sets are calibrated on the final probabilities, so a conformal wrapper stays outermost.
  outermost <- intersect("foretide_conformal", class(spec))
  class(spec) <- unique(c(outermost, "foretide_decided", class(spec)))
  spec
}

without_decisions <- function(spec) {
  spec$decisions <- NULL
  class(spec) <- setdiff(class(spec), "foretide_decided")
  spec
}

#' @export
print.foretide_decided <- function(x, ...) {
  print(without_decisions(x))
  cli::cat_line("  with ", describe_decisions(x$decisions))
  invisible(x)
}

describe_decisions <- function(steps) {
  corrected <- if (isTRUE(steps$balance$correct)) ", then corrected" else ""
  at <- paste(sprintf(" of %.4g", steps$threshold$threshold), collapse = "")
  # A step that is absent gives no text.
  c(
    sprintf("classes balanced (%s)%s", steps$balance$method, corrected),
    sprintf("calibrated probabilities (%s)", steps$calibration$method),
    sprintf("a threshold%s (%s)", at, steps$threshold$rule)
  )
}

#' @export
fit_input.foretide_decided <- function(spec, input, strict = FALSE) {
  steps <- spec$decisions
  spec <- without_decisions(spec)
  whole <- prepare_model(spec, input)
  check_classifier(whole, needs_event = !is.null(steps$threshold))
  if (is.null(steps$calibration) && is.null(steps$threshold) && !steps$balance$correct) {
    return(fit_balanced(spec, input, whole, steps$balance))
  }
  if (!is.null(steps$balance)) {
    spec <- with_decision(spec, "balance", replace(steps$balance, "correct", FALSE))
  }
  folds <- max(steps$balance$folds, steps$calibration$folds, steps$threshold$folds)
  model <- fit_input(spec, input, strict)
  learn_decisions(model, steps, out_of_fold(spec, input, whole, folds))
}

# Each step learns from the held-out probabilities as the steps before it leave them.
learn_decisions <- function(model, steps, held_out) {
  if (isTRUE(steps$balance$correct)) {
    model$decisions$balance <- learn_correction(model$decisions$balance, held_out)
    held_out$probabilities <- correct_balance(model$decisions$balance, held_out$probabilities)
  }
  if (!is.null(steps$calibration)) {
    model$decisions$calibration <- learn_calibration(held_out, steps$calibration$method)
    held_out$probabilities <- apply_calibration(model$decisions$calibration, held_out$probabilities)
  }
  if (!is.null(steps$threshold)) {
    model$decisions$threshold <- learn_threshold(held_out, steps$threshold)
  }
  model
}

check_classifier <- function(model, needs_event = FALSE) {
  outcome <- model$blueprint$outcome
  if (!is_class_outcome(outcome)) {
    fail("unsupported", c(
      "This is for models of classes, and {.field {outcome$name}} is fitted as a number.",
      i = "See {.code ?classes}."
    ))
  }
  if (needs_event) check_two_classes(outcome$levels)
}

check_two_classes <- function(levels) {
  if (length(levels) != 2L) {
    fail("unsupported", "A threshold needs two classes, and there are {length(levels)}.")
  }
}

# Predictions that a step can learn from: `probabilities`, `truth`, `weights` and the `event`.
new_held_out <- function(model, data, probabilities) {
  blueprint <- model$blueprint
  truth <- outcome_codes(blueprint$outcome, data, "calibration")
  weights <- read_weights(take_columns(data, blueprint$weights, "calibration"), blueprint$weights)
  if (length(weights) == 0L) weights <- rep(1, nrow(data))
  used <- which(!is.na(truth) & !is.na(probabilities[, 1L]) & weights > 0)
  if (vec_unique_count(truth[used]) < 2L) {
    fail("no_data", "The held-out rows must have predictions for two classes or more.")
  }
  list(
    probabilities = vec_slice(probabilities, used), truth = truth[used], weights = weights[used],
    event = blueprint$outcome$event
  )
}

out_of_fold <- function(spec, input, whole, folds) {
  outcome <- whole$blueprint$outcome
  fold <- deal_rows(whole$history$data, outcome_codes(outcome, input$data), folds)
  probabilities <- matrix(NA_real_, length(fold), length(outcome$levels))
  for (k in cli::cli_progress_along(seq_len(max(fold)), "Fitting folds")) {
    part <- suppressWarnings(fit_part(spec, input, fold != k, whole), "foretide_warning_separation")
    rows <- vec_slice(input$data, fold == k)
    probabilities[fold == k, ] <- without_gaps_warning(class_probabilities(part, rows))
  }
  new_held_out(whole, input$data, probabilities)
}

# `calibration` is rows that `model` has not seen, or the results of cross-validating its like.
held_out_from <- function(model, calibration) {
  if (inherits(calibration, "foretide_cv")) {
    check_one_model(calibration, "calibration")
    names <- probability_names(model$blueprint$outcome$levels)
    columns <- take_columns(calibration, names, "calibration")
    return(new_held_out(model, calibration, unname(as.matrix(columns))))
  }
  if (!is.data.frame(calibration)) {
    fail_argument(
      calibration, "calibration", "a data frame of rows that the model has not seen",
      hint = "To have rows held out for you, give the specification before fitting it."
    )
  }
  check_unseen(model, calibration)
  rows <- as_table(calibration)
  new_held_out(model, rows, class_probabilities(model, rows))
}

check_one_model <- function(results, arg) {
  if (inherits(results, "foretide_cv") && vec_unique_count(results[[".model"]] %||% 1) > 1L) {
    fail("argument", c(
      "{.arg {arg}} holds the predictions of several models.",
      i = "Keep one, as in {.code subset(results, .model == {quote_text(results$.model[[1]])})}."
    ))
  }
}

check_no_rows_yet <- function(calibration) {
  if (!is.null(calibration)) {
    fail("argument", c(
      "{.arg calibration} is for fitted models.",
      i = "A specification holds rows out for itself when it is fitted. See {.arg folds}."
    ))
  }
}
