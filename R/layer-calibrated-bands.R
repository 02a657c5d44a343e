# What a calibrated layer learns from its trial's errors, for bands of horizons that double: 1, 2,
# 3 to 4, 5 to 8 and so on. Values for them are matrices of series by band.

# bench/tuning/intervals.R compares others.
band_priors <- list(
  # The standard deviations of the logarithm of a correction, in the first band and from each to the
  # next: for the panel, and for a series about that.
  panel = c(0.6, 0.08), series = c(0.1, 0.04),
  # Errors `h` steps ahead are as good as independent when `h^overlap` steps apart.
  overlap = 0.65,
  # Errors to come are larger than the few that were seen: by this, over the root of their number.
  allowance = 0.25
)

horizon_band <- function(horizon) {
  findInterval(horizon, 2^(0:30), left.open = TRUE) + 1L
}

band_cells <- function(errors, n) {
  errors$series + n * (errors$band - 1L)
}

# Smooth in the logarithm of the horizon, and level after the last band.
at_horizons <- function(values, targets) {
  bands <- seq_len(ncol(values))
  middles <- (floor(2^(bands - 2)) + 1 + 2^(bands - 1)) / 2
  place <- interpolate(log(middles), bands, log(seq_len(max(targets$horizon, 1))))[targets$horizon]
  at <- function(band) values[pmin(targets$series, nrow(values)) + nrow(values) * (band - 1)]
  left <- floor(place)
  at(left) + (place - left) * (at(ceiling(place)) - at(left))
}

# Values for cells as a matrix, in which a band without one has that of the band before.
filled_bands <- function(values, n, first = 0) {
  values <- matrix(values[seq_len(n * ceiling(length(values) / n))], n)
  for (band in seq_len(ncol(values))) {
    values[, band] <- values[, band] %|% if (band == 1L) first else values[, band - 1L]
  }
  values
}

#' The posterior means of random walks over the bands
#'
#' @param values A matrix with a row for each walk.
#' @param precisions A matrix like it. Where they are zero, a value may be missing.
#' @param sds Two numbers: the prior standard deviation about zero, and that of each step.
#' @noRd
smooth_bands <- function(values, precisions, sds) {
  means <- variances <- values %|% 0
  mean <- 0
  variance <- sds[[1L]]^2
  for (band in seq_len(ncol(values))) {
    variances[, band] <- 1 / (1 / variance + precisions[, band])
    mean <- means[, band] <- mean + variances[, band] * precisions[, band] * (means[, band] - mean)
    variance <- variances[, band] + sds[[2L]]^2
  }
  for (band in rev(seq_len(ncol(values) - 1L))) {
    pull <- variances[, band] / (variances[, band] + sds[[2L]]^2)
    means[, band] <- means[, band] + pull * (means[, band + 1L] - means[, band])
  }
  means
}

# Each series' values are shrunk towards the panel's, and those towards zero. `precisions` are as
# above. Series share their shocks, so `n` of them count as the root of that.
shrunk_bands <- function(values, precisions, panel_sds, series_sds) {
  precisions[is.na(values)] <- 0
  says <- 1 / (1 / precisions + series_sds[[1L]]^2)
  pooled <- colSums(says * (values %|% 0)) / colSums(says)
  counts <- pmax(colSums(precisions > 0), 1)
  panel <- smooth_bands(t(pooled), t(colSums(precisions) / sqrt(counts)), panel_sds)
  panel <- panel[rep(1L, nrow(values)), , drop = FALSE]
  panel + smooth_bands(values - panel, precisions, series_sds)
}

# E[sqrt(|T|)]^2 for Student's t. Means of roots follow the ordinary errors, and not the wild ones.
root_size <- function(df) {
  df <- pmin(df, 1e6)
  sqrt(df) * exp(2 * (lgamma(3 / 4) + lgamma(df / 2 - 1 / 4) - lgamma(df / 2))) / pi
}

# Gives a layer its `factors`, `df` and `dependence`, and their record. `errors` is from
# trial_errors().
learn_widening <- function(layer, errors) {
  record <- layer$record
  n <- length(record$last)
  n_cells <- n * max(errors$band, 1L)
  cell <- band_cells(errors, n)
  evidence <- independent_errors((group_max(errors$age, errors$series, n) %|% -1) + 1, n_cells / n)
  record <- with_errors(record, errors, errors$z)
  sizes <- error_sizes(record)
  z <- errors$z / season_factors(sizes$shape, record, errors$series, errors$age)
  roots <- matrix(mean_by_group(sqrt(abs(z)), cell, n_cells), n)
  # The logarithm of a normal error's root size varies by about 0.84, and has this bias in a mean.
  precisions <- evidence / 0.84^2
  logs <- log(bounded_correction(roots^2 / root_size(Inf))) + 0.25 / pmax(precisions, 1)
  logs <- shrunk_bands(logs, precisions, band_priors$panel, band_priors$series)
  size <- bounded_correction(exp(logs)) * root_size(Inf)
  layer$df <- tail_df(z / size[cell], sum(evidence[, 1L]))
  allowance <- 1 + band_priors$allowance / sqrt(pmax(evidence, 2))
  layer$factors <- allowance * size / root_size(layer$df)

  factor <- at_horizons(layer$factors, errors)
  layer$dependence <- learn_dependence(errors, z / factor, factor, evidence)
  layer$record <- with_errors(record, errors, errors$z / factor)
  layer$lasting <- error_sizes(layer$record)$lasting
  layer
}

# For each series and band, about how many independent errors a `stretch` of steps has.
independent_errors <- function(stretch, n_bands) {
  horizon <- 2^(seq_len(n_bands) - 1)
  steps <- pmax(outer(stretch, floor(horizon / 2), `-`), 0)
  steps / rep(horizon^band_priors$overlap, each = length(stretch))
}

# The record with `values` for those of the trial's `errors` that it has room for.
with_errors <- function(record, errors, values) {
  size <- dim(record$errors)
  kept <- which(errors$horizon <= size[[3L]] & errors$age < size[[2L]])
  record$errors[] <- NA
  places <- cbind(errors$series, size[[2L]] - errors$age, errors$horizon)
  record$errors[places[kept, , drop = FALSE]] <- values[kept]
  record
}

# The degrees of freedom at which Student's t has the 90% point of `scores`, whose root size is 1.
tail_df <- function(scores, evidence) {
  tails <- seq(0, 1 / 3, length.out = 21)
  measured <- if (length(scores) > 0L) {
    sizes <- abs(scores)
    ratio <- stats::quantile(sizes, 0.9, names = FALSE) / mean(sqrt(sizes))^2
    interpolate(stats::qt(0.95, 1 / tails) / root_size(1 / tails), tails, ratio)
  }
  1 / ((evidence * ((measured %||% NA) %|% (1 / 6)) + 50 / 6) / (evidence + 50))
}
