# What a record (layer-record.R) says about later targets, given the model's own `dist` for them.

# Gives `dist` the record's quantiles, and an `sd` where it had none.
recorded_dist <- function(record, scaled, dist, targets, probs) {
  # Scores have a mean size of about 1, as a normal error with this standard deviation does.
  sd <- scaled$size * sqrt(pi / 2)
  # No mean lies further from the median than the mean error does.
  bias <- dist_part(dist, "bias")
  if (!is.null(bias)) bias <- sign(bias) * pmin(abs(bias), scaled$size, na.rm = TRUE)
  dist <- dist_with(dist, sd = (dist_own_sd(dist) %||% sd) %|% sd, bias = bias)
  if (length(probs) == 0L) {
    return(dist)
  }
  bounds <- score_quantiles(scaled$scores, probs, record$settings)
  bounds <- bounds[pmin(targets$horizon, nrow(bounds)), , drop = FALSE]
  if (any(is.infinite(bounds) & !is.na(dist_centre(dist)))) {
    caution("few_calibration", c(
      "There are too few past errors for this level, so some bounds are infinite.",
      i = "Use a lower level, a longer history or a longer {.arg calibration}."
    ))
  }
  if (record$settings$method == "weighted" && nrow(scaled$scores) > 1L) {
    shapes <- conformal_shapes(scaled$scores, record$settings$half_life)
    bounds <- in_own_shape(bounds, shapes, targets$series)
  }
  # A size of zero must not turn an infinite bound into NaN.
  dist_with_grid(dist, dist_centre(dist) + pmax(scaled$size, .Machine$double.xmin) * bounds, probs)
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

# The past errors as `scores`, and the `size` that a score of 1 has in each target.
scale_record <- function(record, dist, targets) {
  settings <- record$settings
  scaled <- conformal_scale(
    record$errors, settings$period, settings$daily, targets$series, targets$horizon, TRUE
  )
  scaled$size <- scaled$size * spread(record, dist, targets)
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

# A function that draws paths of scores. A path replays those from one past origin, for every series
# and horizon at once, so it keeps whatever correlation they had. A little of a second origin is
# added, as in a kernel density: the fewer the origins, the more.
replayed_scores <- function(record, scores, targets) {
  reached <- which(colSums(!is.na(scores), dims = 2L) > 0)
  if (length(reached) == 0L) {
    fail("few_calibration", "There are no past errors to draw paths from. Use a longer history.")
  }
  horizon <- (targets$horizon - 1L) %% max(reached) + 1L
  weights <- origin_weights(scores, max(horizon, 1L), record$settings)
  bandwidth <- (sum(weights)^2 / sum(weights^2))^-0.25
  function(nsim) {
    paths_replay(
      scores, targets$series, horizon, weights, bandwidth, record$settings$symmetric, nsim,
      new_seed(), new_runtime("Drawing paths")
    )
  }
}

# For each origin whose forecasts up to `horizon` have come due, oldest first.
origin_weights <- function(scores, horizon, settings) {
  n <- ncol(scores) - horizon + 1L
  first_steps <- scores[, seq_len(n), 1L, drop = FALSE]
  half_life <- if (settings$method == "split") Inf else settings$half_life
  (colSums(!is.na(first_steps))[, 1L] + 1e-9) * 2^((seq_len(n) - n) / half_life)
}
