# What may follow a classifier, in this order. A specification's `decisions` lists the steps that
# were asked for, and the layer keeps what each has `learnt` under the same names:
#   balance    see layer-decisions-balance.R
#   map        of probabilities; see layer-decisions-map.R
#   threshold  see layer-decisions-threshold.R

plan_decisions <- function(layer, spec, history) {
  steps <- spec$decisions
  check_classifier(history, needs_event = !is.null(steps$threshold))
  if (!is.null(steps$balance)) {
    if (!spec_can(spec, "weights")) {
      fail("unsupported", "This {spec$title} model takes no weights, which balancing needs.")
    }
    layer <- new_layer("balance", inner = layer, options = steps$balance)
  }
  new_layer("decisions", inner = layer, steps = steps)
}

check_classifier <- function(history, needs_event = FALSE) {
  if (is.null(history$classes)) {
    fail("unsupported", c(
      "This is for models of classes, and {.field {history$outcome}} is fitted as a number.",
      i = "See {.code ?classes}."
    ))
  }
  if (needs_event) check_two_classes(history$classes$levels)
}

check_two_classes <- function(levels) {
  if (length(levels) != 2L) {
    fail("unsupported", "A threshold needs two classes, and there are {length(levels)}.")
  }
}

# Each step learns from the held-out probabilities as the steps before it leave them.
#' @export
layer_fit.foretide_decisions_layer <- function(layer, history) {
  steps <- layer$steps
  layer$inner <- layer_fit(layer$inner, history)
  learnt <- list(balance = if (!is.null(steps$balance)) c(steps$balance, layer$inner["scales"]))
  folds <- max(0, steps$balance$folds, steps$map$folds, steps$threshold$folds)
  if (folds > 0) {
    truth <- outcome_codes(outcome_of(history), history$data)
    fold <- deal_rows(history$data, truth, folds, history$group)
    chances <- dist_chances(out_of_fold(layer$inner, history, fold)$dist)
    held_out <- new_held_out(history, history$data, chances)
    if (isTRUE(steps$balance$correct)) learnt$balance <- learn_correction(learnt$balance, held_out)
    held_out$probabilities <- correct_balance(learnt$balance, held_out$probabilities)
    if (!is.null(steps$map)) learnt$map <- learn_map(held_out, steps$map$method)
    held_out$probabilities <- apply_map(learnt$map, held_out$probabilities)
    if (!is.null(steps$threshold)) learnt$threshold <- learn_threshold(held_out, steps$threshold)
  }
  layer$learnt <- learnt
  layer
}

#' @export
layer_predict.foretide_decisions_layer <- function(layer, history, targets, probs = numeric()) {
  dist <- layer_predict(layer$inner, history, targets)
  corrected <- correct_balance(layer$learnt$balance, dist_chances(dist))
  dist_with(dist, chances = apply_map(layer$learnt$map, corrected))
}

#' @export
layer_glance.foretide_decisions_layer <- function(layer) {
  table <- NextMethod()
  table$threshold <- layer$learnt$threshold$threshold
  table
}

# Gives a fitted tree what a `step` has learnt. Sets rest on the final probabilities, and so stay
# outermost.
with_decision <- function(tree, step, learnt) {
  if (inherits(tree, "foretide_split_layer")) {
    tree$inner <- with_decision(tree$inner, step, learnt)
    return(tree)
  }
  if (!inherits(tree, "foretide_decisions_layer")) tree <- new_layer("decisions", inner = tree)
  tree$learnt[[step]] <- learnt
  tree
}

# Predictions that a step can learn from: `probabilities`, `truth`, `weights` and the `event`.
new_held_out <- function(history, data, probabilities) {
  truth <- outcome_codes(outcome_of(history), data, "calibration")
  weights <- read_weights(take_columns(data, history$weights, "calibration"), history$weights)
  if (length(weights) == 0L) weights <- rep(1, nrow(data))
  used <- which(!is.na(truth) & !is.na(probabilities[, 1L]) & weights > 0)
  if (vec_unique_count(truth[used]) < 2L) {
    fail("no_data", "The held-out rows must have predictions for two classes or more.")
  }
  list(
    probabilities = vec_slice(probabilities, used), truth = truth[used], weights = weights[used],
    event = history$classes$event
  )
}
