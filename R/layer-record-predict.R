# What a calibration (calibration.R) says about future rows. `prediction` is the model's own `mean`
# for the rows of `future`, and its `sd` if it has one.

# Returns `prediction` as engine_forecast() should: with `quantiles`, and an `sd` if it had none.
calibrated_forecast <- function(calibration, prediction, future, probs) {
  if (length(probs) == 0L && !is.null(prediction$sd)) {
    return(prediction)
  }
  scaled <- scale_calibration(calibration, prediction, future)
  bounds <- score_quantiles(scaled$scores, probs, calibration$settings)
  bounds <- bounds[pmin(future$horizon, nrow(bounds)), , drop = FALSE]
  if (any(is.infinite(bounds))) {
    caution("few_calibration", c(
      "There are too few past errors for this level, so some bounds are infinite.",
      i = "Use a lower level, a longer history or a longer {.arg calibration}."
    ))
  }
  if (calibration$settings$method == "weighted" && nrow(scaled$scores) > 1L) {
    shapes <- conformal_shapes(scaled$scores, calibration$settings$half_life)
    bounds <- in_own_shape(bounds, shapes, future$series)
  }
  # A size of zero must not turn an infinite bound into NaN.
  prediction$quantiles <- prediction$mean + pmax(scaled$size, .Machine$double.xmin) * bounds
  # Scores have a mean size of about 1, as a normal error with this standard deviation does.
  prediction$sd <- prediction$sd %||% (scaled$size * sqrt(pi / 2))
  prediction
}

# Scaling evens out the size of the series' errors but not their shape: a lasting bias gives short
# tails, and closures long ones. So the pool's `bounds` go through a rising line that takes the
# pool's quantiles to the series' own. Levels still nest.
in_own_shape <- function(bounds, shapes, series) {
  if (!all(is.finite(shapes))) {
    return(bounds)
  }
  shapes <- cbind(0, shapes, shapes[, ncol(shapes)] + 1)
  pooled <- shapes[nrow(shapes), ]
  rung <- pmin(findInterval(abs(bounds), pooled), length(pooled) - 1L)
  own <- function(rung) shapes[pmin(series, nrow(shapes)) + nrow(shapes) * (rung - 1L)]
  slope <- (own(rung + 1L) - own(rung)) / diff(pooled)[rung]
  sign(bounds) * (own(rung) + slope * (abs(bounds) - pooled[rung]))
}

# The past errors as `scores`, and the `size` that a score of 1 has in each future row.
scale_calibration <- function(calibration, prediction, future) {
  settings <- calibration$settings
  scaled <- conformal_scale(
    calibration$errors, settings$period, settings$daily, future$series, future$horizon
  )
  scaled$size <- scaled$size * spread(calibration, prediction$sd, future$series, future$horizon)
  scaled
}

# The adaptive methods steer these tail probabilities, and others are read off between them.
# Steering each level that is asked for would let two of them cross.
steered_tails <- c(0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.4)

# A matrix with a row for each horizon and a column for each of `probs`.
score_quantiles <- function(scores, probs, settings) {
  if (settings$method %in% c("split", "weighted") || length(probs) == 0L) {
    return(tail_quantiles(scores, probs, settings))
  }
  grid <- c(steered_tails, rev(1 - steered_tails))
  steered <- tail_quantiles(scores, grid, settings)
  if (!all(is.finite(steered))) {
    return(outer(rep(Inf, nrow(steered)), ifelse(probs < 0.5, -1, 1)))
  }
  between_quantiles(sort_rows(steered), grid, probs)
}

tail_quantiles <- function(scores, probs, settings) {
  from_tails(probs, settings$symmetric, dim(scores)[[3L]], function(side, levels) {
    conformal_thresholds(
      scores, match(side, c("upper", "lower", "both")) - 1L, levels,
      match(settings$method, series_methods) - 1L, settings$half_life, settings$rate,
      new_runtime("Calibrating")
    )
  })
}

#' Quantiles of an error, from bounds on its tails
#'
#' @param probs A numeric vector of probabilities.
#' @param symmetric A flag: bound the error's absolute value, rather than each tail?
#' @param n The number of rows in the result.
#' @param bound A function of `side` (`"upper"`, `"lower"` or `"both"`) and `levels`. It returns a
#'   matrix, with a column for each level, of bounds on the error, its negative or its size.
#' @noRd
from_tails <- function(probs, symmetric, n, bound) {
  sign <- if (symmetric) sign(probs - 0.5) else ifelse(probs < 0.5, -1, 1)
  sides <- if (symmetric) c("none", "both")[abs(sign) + 1] else c("lower", "", "upper")[sign + 2]
  levels <- round(if (symmetric) abs(2 * probs - 1) else pmax(probs, 1 - probs), 14L)
  result <- matrix(0, n, length(probs))
  for (side in setdiff(sides, "none")) {
    wanted <- unique(levels[sides == side])
    result[, sides == side] <- bound(side, wanted)[, match(levels[sides == side], wanted)]
  }
  result * rep(sign, each = n)
}

# A matrix as engine_simulate() returns. A path replays the scores from one past origin, for every
# series and horizon at once, so it keeps whatever correlation they had. A little of a second origin
# is added, as in a kernel density: the fewer the origins, the more.
calibrated_paths <- function(calibration, prediction, future, nsim) {
  scaled <- scale_calibration(calibration, prediction, future)
  scores <- scaled$scores
  reached <- which(colSums(!is.na(scores), dims = 2L) > 0)
  if (length(reached) == 0L) {
    fail("few_calibration", "There are no past errors to draw paths from. Use a longer history.")
  }
  horizon <- (future$horizon - 1L) %% max(reached) + 1L
  weights <- origin_weights(scores, max(horizon, 1L), calibration$settings)
  paths <- paths_replay(
    scores, future$series, horizon, weights, bandwidth = (sum(weights)^2 / sum(weights^2))^-0.25,
    calibration$settings$symmetric, nsim, new_seed(), new_runtime("Drawing paths")
  )
  prediction$mean + scaled$size * paths
}

# For each origin whose forecasts up to `horizon` have come due, oldest first.
origin_weights <- function(scores, horizon, settings) {
  n <- ncol(scores) - horizon + 1L
  first_steps <- scores[, seq_len(n), 1L, drop = FALSE]
  half_life <- if (settings$method == "split") Inf else settings$half_life
  (colSums(!is.na(first_steps))[, 1L] + 1e-9) * 2^((seq_len(n) - n) / half_life)
}
