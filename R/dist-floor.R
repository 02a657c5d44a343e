# Keeps an outcome that has never been negative from going below zero, without moving its mean.
# Cutting a distribution off would raise the mean, and so every total. See docs/predictions.md.

# With less of a normal's weight below zero, the usual interval is above it and is left alone.
real_weight <- 0.025

# Raises `values`, a vector or a matrix over the rows of `dist`, to zero in its floored rows.
floored <- function(values, dist) {
  if (min(values, 0, na.rm = TRUE) == 0) {
    return(values)
  }
  replace(values, which(values < 0 & (dist_part(dist, "floored") %||% FALSE)), 0)
}

# Gives normal rows with real weight below zero the quantiles of max(0, X), for the normal X that
# leaves their mean and variance as they were. A mean that is small beside its spread would put
# nearly all the weight on zero, so the upper quantiles never fall below the normal's.
with_censored_rows <- function(quantiles, dist, probs) {
  if (dist_is_transformed(dist) || !any(dist_part(dist, "floored"))) {
    return(quantiles)
  }
  ratio <- dist_centre(dist) / dist_sd(dist)
  is_normal <- !((dist_part(dist, "gridded") %||% FALSE) %|% FALSE)
  rows <- which(
    dist_part(dist, "floored") & is_normal & ratio > 0 & ratio < stats::qnorm(1 - real_weight)
  )
  if (length(rows) > 0L) {
    z <- seq(-8, 2.5, by = 0.002)
    mean <- function(z) z * stats::pnorm(z) + stats::dnorm(z)
    ratios <- mean(z) / sqrt(positive_square_mean(z, 1) - mean(z)^2)
    z <- interpolate(log(ratios), z, log(ratio[rows]))
    sd <- dist_centre(dist)[rows] / mean(z)
    censored <- normal_quantiles(z * sd, sd, probs, dist_df(dist, rows))
    censored[, probs > 0.5] <- pmax(censored[, probs > 0.5], quantiles[rows, probs > 0.5])
    quantiles[rows, ] <- censored
  }
  quantiles
}

# Fewer paths than this say too little of a row's mean and variance to be matched to them.
least_paths <- 50L

#' Paths on the outcome's own scale, whose mean is the dist's
#'
#' @param dist A dist.
#' @param draw A function of a number of paths. It returns a matrix with a column for each, on the
#'   scale of the dist's transform.
#' @param exact A flag: do those paths have the dist's mean already?
#' @param nsim A whole number of paths.
#' @return A list of such matrices: the `paths`, and any `drawn` ones that a floor has changed.
#' @noRd
dist_paths <- function(dist, draw, exact, nsim) {
  is_floored <- dist_part(dist, "floored")
  matched <- !exact | is_floored & (dist_cdf(dist, 0) > 0.001) %in% TRUE
  drawn <- transform_of(dist)$inverse(draw(if (any(matched)) max(nsim, least_paths) else nsim))
  drawn <- rescaled(drawn, dist)
  is_cut <- any(is_floored) && min(drawn, 0, na.rm = TRUE) < 0
  paths <- if (any(matched) || is_cut) {
    means <- replace(dist_mean(dist), !matched, NA)
    paths_match(drawn, means, is_floored, new_runtime("Drawing paths"))
  }
  first <- function(x) if (NCOL(x) > nsim) x[, seq_len(nsim), drop = FALSE] else x
  list(paths = first(paths %||% drawn), drawn = if (is_cut) first(drawn))
}
