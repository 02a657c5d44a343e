# Intervals for a model of tables that learns their width from rows that it held out (the family
# "held_out"). The model supplies `engine_fitted()`, and has `held_out_errors()` in its engine.

held_out_errors <- function(errors) {
  errors <- sort(errors)
  list(errors = errors, sigma = sqrt(mean(errors^2)) %|% Inf)
}

with_sigma <- function(mean, model) {
  list(mean = mean, sd = rep(model$engine$sigma, length(mean)))
}

#' @export
engine_forecast.foretide_held_out_fit <- function(model, past, future, probs) {
  prediction <- engine_fitted(model, future)
  errors <- model$engine$errors
  margins <- vapply(probs, function(p) {
    side <- if (p < 0.5) -1 else 1
    side * conformal_order_statistic(side * errors, max(p, 1 - p))
  }, 0)
  if (any(is.infinite(margins))) {
    caution("few_calibration", c(
      "There are too few held-out errors for this level, so some bounds are infinite.",
      i = "Use a lower level, or hold out more rows."
    ))
  }
  prediction$quantiles <- outer(prediction$mean, margins, `+`)
  prediction
}

#' @export
engine_simulate.foretide_held_out_fit <- function(model, past, future, nsim) {
  errors <- model$engine$errors
  if (length(errors) == 0L) {
    fail("few_calibration", "There are no held-out errors to draw from. Hold out more rows.")
  }
  draws <- errors[sample.int(length(errors), nrow(future) * nsim, replace = TRUE)]
  engine_fitted(model, future)$mean + matrix(draws, ncol = nsim)
}

# `predictions` is a matrix over the rows of `past`, with NA in those that were not held out: one
# column for a regression, or the probability of each class.
held_out_scores <- function(predictions, past) {
  if (ncol(predictions) == 1L) {
    return(held_out_errors(past$y - predictions[, 1L]))
  }
  losses <- -log(of_observed_class(predictions, past$y))
  list(log_loss = stats::weighted.mean(losses, weights_of(past), na.rm = TRUE))
}

of_observed_class <- function(probabilities, y) {
  pmax(probabilities[cbind(seq_along(y), y)], .Machine$double.eps)
}

#' @export
engine_glance.foretide_held_out_fit <- function(model) {
  scores <- intersect(c("sigma", "log_loss", "nobs"), names(model$engine))
  data_frame(method = model$spec$title, !!!model$engine[scores], .status = "ok")
}
