# The transforms allowed on the left of a formula. `mean` is the mean on the outcome's own scale of
# a value that is normal on the transformed one.
outcome_transforms <- list(
  identity = list(
    forward = identity, inverse = identity, mean = function(mean, variance) mean
  ),
  log = list(
    forward = log, inverse = exp, mean = function(mean, variance) exp(mean + variance / 2),
    invalid = function(y) y <= 0, problem = "zero or negative"
  ),
  log1p = list(
    forward = log1p, inverse = expm1, mean = function(mean, variance) expm1(mean + variance / 2),
    invalid = function(y) y <= -1, problem = "-1 or less"
  ),
  sqrt = list(
    forward = sqrt, inverse = function(z) pmax(z, 0)^2,
    mean = function(mean, variance) positive_square_mean(mean, sqrt(variance)),
    invalid = function(y) y < 0, problem = "negative"
  )
)

# E[max(Z, 0)^2]: a square root forecast below zero is an outcome of zero, not a rebound.
positive_square_mean <- function(mean, sd) {
  z <- mean / pmax(sd, .Machine$double.xmin)
  (mean^2 + sd^2) * stats::pnorm(z) + mean * sd * stats::dnorm(z)
}

# `x` is an outcome or a dist.
transform_of <- function(x) {
  outcome_transforms[[x$transform]]
}

check_transformable <- function(y, outcome) {
  transform <- transform_of(outcome)
  rows <- if (!is.null(transform$invalid)) which(transform$invalid(y))
  if (length(rows) > 0L) {
    fail("outcome_range", rows = rows, c(
      "Can't take {.fn {outcome$transform}} of {.field {outcome$name}}.",
      x = "It is {transform$problem} in {name_rows(rows)}.",
      i = if (all(y[rows] == 0)) "{.fn log1p} and {.fn sqrt} allow zeros.",
      i = "Set values that are not real observations to {.code NA}."
    ))
  }
}
