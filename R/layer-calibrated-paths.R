# How a calibrated layer's errors depend on each other. Each is part lasting and part passing. The
# first is a random walk, measured in its own growing spread, and the second an autoregression.

# A random walk's means over two neighbouring bands have this correlation: about sqrt(1 / 2).
walk_correlation <- 0.72

# As `band_priors`, for correlations.
dependence_priors <- list(panel = c(0.25, 0.08), series = c(0.08, 0.04))

#' @param errors A data frame from `trial_errors()`.
#' @param scores A numeric vector: those errors over their corrected spread.
#' @param factor A numeric vector: that correction.
#' @param evidence A matrix from `independent_errors()`.
#' @return A list of two matrices of series by band: the correlation of an error with those in the
#'   band `before`, and with the `last` step's.
#' @noRd
learn_dependence <- function(errors, scores, factor, evidence) {
  n <- nrow(evidence)
  cell <- band_cells(errors, n)
  by_cell <- function(x, cell) matrix(mean_by_group(x, cell, length(evidence)), n)
  scores <- pmin(pmax(scores, -3), 3)
  squares <- by_cell(scores^2, cell)
  shrunk <- function(values) {
    shrunk_bands(values, evidence, dependence_priors$panel, dependence_priors$series)
  }

  # The mean over each band, from each origin.
  starts <- c(TRUE, diff(errors$origin) != 0L | diff(errors$band) != 0L)[seq_along(scores)]
  means <- mean_by_group(scores, cumsum(starts), sum(starts))
  runs <- vec_slice(errors[c("origin", "band")], starts)
  follows <- which(diff(runs$origin) == 0L & diff(runs$band) == 1L) + 1L
  products <- by_cell(means[follows] * means[follows - 1L], cell[starts][follows])
  earlier <- cbind(NA, squares)[, seq_len(ncol(squares)), drop = FALSE]

  # What has been added to the variance of the first step is taken to last.
  variances <- filled_bands(by_cell((errors$spread * factor)^2, cell), n, 1)
  grown <- walk_correlation * pmax(1 - variances[, 1L] / variances, 0)
  before <- grown + shrunk(pmin(products / sqrt(squares * earlier), 1) - grown)

  follows <- which(diff(errors$origin) == 0L & diff(errors$horizon) == 1L) + 1L
  halves <- by_cell((scores[follows] - scores[follows - 1L])^2 / 2, cell[follows])
  last <- before + shrunk(pmax(1 - halves / squares, -1) - before)
  list(before = pmin(pmax(before, 0), 0.98), last = last)
}

# A function of a number of paths, which draws errors of unit spread for `targets`. `rows` has their
# `series` and `step`, and `unsettled` is a further share of their variance that lasts.
joint_errors <- function(layer, rows, targets, unsettled) {
  before <- at_horizons(layer$dependence$before, targets)
  lasting <- pmin(before / walk_correlation, 1)
  # Errors that last better than a random walk's come from a wrong slope, or a wrong mean.
  power <- 0.5 * log(pmax(before, walk_correlation)) / log(walk_correlation)
  horizon <- targets$horizon
  previous <- ifelse(c(0L, targets$series)[seq_along(horizon)] == targets$series, c(0, horizon), 0)
  holds <- lasting * ((horizon - 1) / horizon)^power
  echoes <- (at_horizons(layer$dependence$last, targets) - holds) / pmax(1 - lasting, 0.01)
  dependence <- list(
    lasting = lasting + unsettled * (1 - lasting), holds = (previous / horizon)^power,
    echoes = (previous > 0) * pmin(pmax(echoes, 0), 0.99)^(horizon - previous)
  )
  shape <- stats::qt(stats::pnorm(pmin(pmax(seq(-4, 4, by = 0.05), -3.3), 3.3)), layer$df)
  passing_shocks <- recorded_shocks(layer$record, 1L, rows)
  lasting_shocks <- recorded_shocks(layer$record, seq_len(dim(layer$record$errors)[[3L]]), rows)
  # Series that had one shock are likely to share what follows it.
  shared <- pmin(unsettled / dependence$lasting, 1) %|% 0
  moment <- vec_group_id(rows$step)
  function(nsim) {
    shocks <- lasting_shocks(nsim)
    if (any(shared > 0)) {
      common <- standard_normals(attr(moment, "n"), nsim)[moment, , drop = FALSE]
      shocks <- sqrt(1 - shared) * shocks + sqrt(shared) * common
    }
    paths_join(passing_shocks(nsim), shocks, dependence, shape, new_runtime("Drawing paths"))
  }
}

# Shocks that move together across series as the mean errors over these `horizons` did.
recorded_shocks <- function(record, horizons, rows) {
  size <- dim(record$errors)
  origins <- seq_len(max(size[[2L]] - max(horizons) + 1L, size[[2L]] %/% 2L))
  total <- matrix(0, size[[1L]], length(origins))
  for (h in horizons) {
    times <- origins + h - 1L
    errors <- record$errors[, times[times <= size[[2L]]], h]
    total[seq_along(errors)] <- total[seq_along(errors)] + pmin(pmax(errors %|% 0, -3), 3)
  }
  past <- data_frame(series = c(row(total)), step = c(record$last - size[[2L]] + col(total)))
  shocks_like(past, replace(total, total == 0, NA), rows)
}
