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

parse_outcome <- function(formula) {
  left <- formula[[2L]]
  if (is_call(left, "factor", n = 1L) && is_symbol(left[[2L]])) left <- left[[2L]]
  if (is_symbol(left)) {
    return(list(name = as_string(left), transform = "identity"))
  }
  if (!is_call(left, names(outcome_transforms), n = 1L) || !is_symbol(left[[2L]])) {
    fail("formula", c(
      "Can't undo {.code {deparse1(left)}} in the forecasts.",
      i = "The outcome must be a column, alone or inside {.fn log}, {.fn log1p} or {.fn sqrt}.",
      i = "For anything else, compute a new column first."
    ))
  }
  list(name = as_string(left[[2L]]), transform = call_name(left))
}

transform_of <- function(outcome) {
  outcome_transforms[[outcome$transform]]
}

# The outcome column as numbers that its transform accepts.
checked_outcome <- function(data, outcome) {
  y <- as_number(data[[outcome$name]], outcome$name)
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
  y
}

#' Turn an engine's prediction into the mean, or quantiles, on the outcome's own scale
#'
#' @param prediction A list from `engine_forecast()` or `engine_fitted()`.
#' @param outcome A list from `parse_outcome()`.
#' @param offset A numeric vector of the formula's offsets, or `NULL`.
#' @noRd
outcome_mean <- function(prediction, outcome, offset) {
  variance <- (prediction$sd %||% 0)^2
  # One observation gives a level but no spread, and the level is still the best guess.
  variance[is.infinite(variance)] <- 0
  transform_of(outcome)$mean(prediction$mean + (offset %||% 0), variance)
}

outcome_quantiles <- function(prediction, outcome, offset, probs) {
  quantiles <- prediction$quantiles %||% normal_quantiles(prediction$mean, prediction$sd, probs)
  transform_of(outcome)$inverse(quantiles + (offset %||% 0))
}

# With `df`, they are those of Student's t.
normal_quantiles <- function(mean, sd, probs, df = NULL) {
  spread <- outer(sd, stats::qt(probs, df %||% Inf))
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
