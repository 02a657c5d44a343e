# Intervals of one width for a model of tables that gives none, from the errors of its trial. It
# keeps the sorted `errors`, the number of their groups, and their `score`: `sigma` or `log_loss`.

#' @export
layer_fit.foretide_errors_layer <- function(layer, history) {
  layer_refit(layer_trial(layer, history, list())$layer, history)
}

#' @export
layer_trial.foretide_errors_layer <- function(layer, history, trial) {
  tried <- layer_trial(layer$inner, history, trial)
  outcomes <- layer_outcomes(layer, history)
  layer$inner <- tried$layer
  if (!is.null(history$classes)) {
    losses <- -log(of_observed_class(dist_chances(tried$dist), outcomes$y))
    layer$score <- list(log_loss = stats::weighted.mean(losses, weights_of(outcomes), na.rm = TRUE))
    return(list(layer = layer, dist = tried$dist))
  }
  errors <- outcomes$y - dist_centre(tried$dist)
  layer$errors <- sort(errors)
  layer$n_groups <- if (!is.null(history$group)) vec_unique_count(history$group[!is.na(errors)])
  layer$score <- list(sigma = sqrt(mean(layer$errors^2)) %|% Inf)
  list(layer = layer, dist = with_error_spread(layer, tried$dist))
}

of_observed_class <- function(probabilities, y) {
  pmax(probabilities[cbind(seq_along(y), y)], .Machine$double.eps)
}

# A model with a robust loss is `skewed`: its mean lies that of the errors away from its centre.
with_error_spread <- function(layer, dist) {
  n <- length(dist_centre(dist))
  bias <- if (isTRUE(layer$skewed)) rep(mean(layer$errors) %|% 0, n)
  dist_with(dist, sd = rep(layer$score$sigma, n), bias = bias)
}

#' @export
layer_refit.foretide_errors_layer <- function(layer, history, wanted = TRUE) {
  layer$inner <- layer_refit(layer$inner, history)
  layer
}

#' @export
layer_predict.foretide_errors_layer <- function(layer, history, targets, probs = numeric()) {
  dist <- layer_predict(layer$inner, history, targets)
  if (!is.null(history$classes)) {
    return(dist)
  }
  margins <- from_tails(probs, FALSE, 1L, function(side, levels) {
    errors <- if (side == "lower") -layer$errors else layer$errors
    levels <- level_for_groups(levels, length(errors), layer$n_groups)
    t(vapply(levels, conformal_order_statistic, 0, scores = errors))
  })
  if (any(is.infinite(margins))) {
    caution("few_calibration", c(
      "There are too few held-out errors for this level, so some bounds are infinite.",
      i = "Use a lower level, or hold out more rows."
    ))
  }
  dist_with_grid(with_error_spread(layer, dist), outer(dist_centre(dist), c(margins), `+`), probs)
}

#' @export
layer_sampler.foretide_errors_layer <- function(layer, history, targets) {
  errors <- layer$errors - mean(layer$errors)
  if (length(errors) == 0L) {
    fail("few_calibration", "There are no held-out errors to draw from. Hold out more rows.")
  }
  dist <- layer_predict(layer, history, targets)
  draw <- function(nsim) {
    draws <- errors[sample.int(length(errors), nrow(targets) * nsim, replace = TRUE)]
    dist_location(dist) + matrix(draws, ncol = nsim)
  }
  list(dist = dist, draw = draw, exact = !dist_is_transformed(dist))
}

#' @export
layer_glance.foretide_errors_layer <- function(layer) {
  table <- NextMethod()
  data_frame(table[1L], !!!layer$score, table[-1L])
}
