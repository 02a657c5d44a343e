# In a multiplicative calendar model the core gives the median, and the standard deviation of the
# logarithm times that. The outcome is taken as lognormal less the shift, and is cut off at zero.

# For rows of `series`, or NA where it is additive: the `median` before its `shift` is taken off,
# the `sd` of its logarithm, and the `excess` of the mean over it. A wide lognormal's mean lies in a
# tail that no data support, so nothing counts above a `top` of twice the median or the series'
# record. No lower factor keeps the mean above the median.
lognormal_rows <- function(fits, series, centre, sd) {
  fit <- match(series, fits$series)
  shift <- replace(fits$shift[fit], !fits$multiplicative[fit] %in% 1, NA)
  median <- centre + shift
  top <- 2 * pmax(median, fits$highest[fit] + shift)
  sd <- sd / median
  excess <- capped_mean(median, sd, top) - capped_mean(median, sd, shift) - centre
  list(median = median, shift = shift, sd = sd, top = top, excess = excess, fit = fit)
}

# E[min(X, cap)] for a lognormal X.
capped_mean <- function(median, sd, cap) {
  z <- log(cap / median) / sd
  median * exp(sd^2 / 2 + stats::pnorm(z - sd, log.p = TRUE)) + cap * stats::pnorm(-z)
}

# Adds each series' `highest` outcome, and its `skew`: the multiple of the lognormal's excess that
# makes its one-step forecasts unbiased. Small counts need far less than all of it. This is a
# posterior mean, from a prior of 1 that allows anything from none to twice as much.
with_skews <- function(fits, design, panel) {
  n <- n_series(panel)
  fits$highest <- group_max(panel$y, panel$series * !is.na(panel$y), n)[fits$series]
  fitted <- vec_slice(fits, fits$multiplicative == 1 & (fits$status %||% "ok") == "ok")
  rows <- which(!is.na(panel$y) & panel$series %in% fitted$series)
  series <- panel$series[rows]
  one_step <- predict_calendar(fitted, design, design, rows, series, panel$step[rows] - 1)
  own <- lognormal_rows(fitted, series, one_step$mean, one_step$sd)
  errors <- (panel$y[rows] - one_step$mean - own$excess) / (own$median + own$excess)
  series <- series * is.finite(errors)
  excess <- mean_by_group(own$excess / (own$median + own$excess), series, n)
  noise <- mean_by_group(errors^2, series, n) / tabulate(series, n)
  skew <- 1 + mean_by_group(errors, series, n) * excess / (excess^2 + noise / 0.5^2)
  fits$skew <- pmin(pmax(skew[fits$series] %|% 1, 0), 2)
  fits
}

#' @export
engine_predict.foretide_calendar_engine <- function(engine, past, targets, probs) {
  dist <- NextMethod()
  fits <- engine$learnt$fits
  if (!any(fits$multiplicative == 1)) {
    return(dist)
  }
  rows <- lognormal_rows(fits, targets$series, dist_centre(dist), dist_sd(dist))
  quantiles <- pmax(exp(normal_quantiles(log(rows$median), rows$sd, probs)) - rows$shift, 0)
  dist <- dist_with(dist, bias = (fits$skew[rows$fit] * rows$excess) %|% 0)
  dist_with_grid(dist, quantiles, probs, !is.na(rows$median))
}

#' @export
engine_sampler.foretide_calendar_engine <- function(engine, past, later, dist) {
  draw <- NextMethod()
  rows <- lognormal_rows(engine$learnt$fits, later$series, dist_centre(dist), dist_sd(dist))
  function(nsim) pmin(draw(nsim), (rows$top - rows$shift) %|% Inf)
}
