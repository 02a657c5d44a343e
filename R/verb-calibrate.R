#' Calibrate a model's probabilities
#'
#' Learns, from predictions for rows that the model has not seen, how its probabilities must be
#' changed so that what it calls 30% happens 30% of the time.
#'
#' * `"platt"` is a logistic regression on the log odds. It suits few rows, or a rare class.
#' * `"isotonic"` is the best rising step function, with the steps' centres joined by lines. It
#'   mends any shape of error, but needs thousands of rows.
#' * `"temperature"` divides all the log probabilities by one number, so the likeliest class stays
#'   so. It suits many classes, and models that are too sure.
#'
#' With three classes or more, the first two set each class against the rest, and then rescale the
#' results to add up to 1. Both count each outcome as a little short of certain, as Platt did, so no
#' probability becomes 0 or 1. A model's case weights are used.
#'
#' @section Limits:
#' A fitted model is calibrated once, and before [choose_threshold()] or [conformalize()], which
#' depend on its probabilities. A specification takes these steps in the right order by itself.
#'
#' @param x A specification or a fitted model, for [classes].
#' @param calibration For a fitted model, a data frame of rows that it has not seen, or the results
#'   of [cross_validate()] for its specification.
#' @param method A string, one of those under Details.
#' @param ... Not used.
#' @param folds For a specification, a whole number. [fit()][fit.foretide_spec] then learns from a
#'   cross-validation with this many folds, as well as fitting the model to all the rows.
#' @return A specification or a fitted model, as `x` was.
#' @examples
#' model_knn(case ~ age + parity + spontaneous + induced, neighbours = 3) |>
#'   calibrate() |>
#'   fit(infert) |>
#'   predict(head(infert), type = "prob")
#' @export
calibrate <- function(x, calibration = NULL, method = "platt", ..., folds = 5) {
  check_no_dots(...)
  check_choice(method, c("platt", "isotonic", "temperature"))
  check_count(folds, min = 2, max = max_folds)
  if (inherits(x, "foretide_spec")) {
    check_no_rows_yet(calibration)
    return(with_decision(x, "calibration", list(method = method, folds = folds)))
  }
  if (!inherits(x, "foretide_fit")) {
    fail_argument(x, "x", "a specification or a fitted model")
  }
  model <- open_fit(x)
  check_classifier(model)
  if (!is.null(model$decisions$calibration %||% model$decisions$threshold %||% model$conformal)) {
    fail("unsupported", c(
      "This model already has a calibration, a threshold or sets.",
      i = "Calibrate the model as it came from {.fn fit}, and add the others afterwards."
    ))
  }
  model$decisions$calibration <- learn_calibration(held_out_from(model, calibration), method)
  seal_fit(model)
}

# Probabilities are kept this far from 0 and 1, so that a model's few certainties do not outweigh
# all its other rows on the log scale.
log_margin <- function(probabilities) {
  min(probabilities[probabilities > 1e-12], 0.5) / 2
}

learn_calibration <- function(held_out, method) {
  calibration <- list(
    method = method, event = held_out$event, margin = log_margin(held_out$probabilities)
  )
  if (method == "temperature") {
    return(c(calibration, list(temperature = learn_temperature(held_out, calibration$margin))))
  }
  classes <- held_out$event %||% seq_len(ncol(held_out$probabilities))
  calibration$maps <- lapply(classes, function(class) {
    steps <- softened_steps(held_out, class)
    if (method == "platt") learn_platt(steps, calibration$margin) else learn_isotonic(steps)
  })
  calibration
}

# Each distinct probability of `class`, lowest first, with its `weight` and the `share` of that
# which is the class. A row of the class counts as (n + 1) / (n + 2) of one, and likewise for the
# others.
softened_steps <- function(held_out, class) {
  sweep <- sweep_held_out(held_out, class)
  hits <- rev(diff(c(0, sweep$tp)))
  others <- rev(diff(c(0, sweep$fp)))
  n <- sum(held_out$truth == class)
  softened <- hits * (n + 1) / (n + 2) + others / (length(held_out$truth) - n + 2)
  steps <- data_frame(
    p = rev(sweep$threshold), weight = hits + others, share = softened / (hits + others)
  )
  vec_slice(steps, steps$weight > 0)
}

sweep_held_out <- function(held_out, class) {
  group <- rep(1L, length(held_out$truth))
  sweep_by_group(
    held_out$probabilities[, class], held_out$truth, class, group, 1L, held_out$weights, FALSE
  )
}

learn_platt <- function(steps, margin) {
  x <- cbind("(Intercept)" = 1, slope = stats::qlogis(off_the_ends(steps$p, margin)))
  weights <- steps$weight * c(steps$share, 1 - steps$share)
  fit <- logistic_regression(rbind(x, x), rep(1:0, each = nrow(x)), 1L, weights)
  replace(c(0, 0), fit$kept, fit$coefficients)
}

learn_isotonic <- function(steps) {
  block <- rising_blocks(steps$share, steps$weight)
  lapply(steps[c("p", "share")], mean_by_group, block, max(block), steps$weight)
}

learn_temperature <- function(held_out, margin) {
  logs <- log(pmax(held_out$probabilities, margin))
  logs <- logs - row_max(logs)
  own <- logs[cbind(seq_along(held_out$truth), held_out$truth)]
  loss <- function(log_temperature) {
    cooling <- exp(-log_temperature)
    sum(held_out$weights * (log(rowSums(exp(cooling * logs))) - cooling * own))
  }
  exp(stats::optimize(loss, c(-4, 6), tol = 1e-8)$minimum)
}

apply_calibration <- function(calibration, probabilities) {
  if (is.null(calibration)) {
    return(probabilities)
  }
  if (calibration$method == "temperature") {
    return(softmax(log(pmax(probabilities, calibration$margin)) / calibration$temperature))
  }
  classes <- calibration$event %||% seq_len(ncol(probabilities))
  for (i in seq_along(classes)) {
    class <- classes[[i]]
    probabilities[, class] <- apply_map(calibration, calibration$maps[[i]], probabilities[, class])
  }
  if (!is.null(calibration$event)) probabilities[, -classes] <- 1 - probabilities[, classes]
  as_shares(probabilities)
}

apply_map <- function(calibration, map, p) {
  if (calibration$method == "isotonic") {
    return(interpolate(map$p, map$share, p))
  }
  stats::plogis(map[[1L]] + map[[2L]] * stats::qlogis(off_the_ends(p, calibration$margin)))
}
