# Quantiles as matrices, with a row for each target and a column for each probability.

# With `df`, one or one a row, they are those of Student's t.
normal_quantiles <- function(mean, sd, probs, df = Inf) {
  units <- by_unique(df, function(distinct) t(outer(probs, distinct, stats::qt)))
  spread <- if (length(df) == 1L) outer(sd, units[1L, ]) else sd * units
  spread[, probs == 0.5] <- 0
  mean + spread
}

# Reads `probs` off the quantiles at `levels`, along straight lines on a normal probability plot.
between_quantiles <- function(quantiles, levels, probs) {
  z <- stats::qnorm(levels)
  left <- findInterval(probs, levels, all.inside = TRUE)
  share <- rep((stats::qnorm(probs) - z[left]) / diff(z)[left], each = nrow(quantiles))
  (1 - share) * quantiles[, left, drop = FALSE] + share * quantiles[, left + 1L, drop = FALSE]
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

interval_probs <- function(level) {
  c(.pred_lower = (1 - level) / 2, .pred_upper = (1 + level) / 2)
}

# The level to ask of `n` scores from `n_groups` groups. Rows of one group are not exchangeable with
# a new group's, so the allowance for the score to come is one group's worth, not one row's. It
# stops at the largest score.
level_for_groups <- function(p, n, n_groups) {
  if (is.null(n_groups)) {
    return(p)
  }
  needed <- ceiling(max(p / (1 - p)) - 1e-9)
  if (n_groups < needed) {
    caution("few_groups", c(
      "This level needs {needed} held-out groups and has {n_groups}, so it may not hold.",
      i = "Use a lower level, or {.code conformalize(method = \"cv_plus\")}, which holds out all."
    ))
  }
  pmax(p, pmin(p * (n_groups + 1) / n_groups, 1) * n / (n + 1))
}
