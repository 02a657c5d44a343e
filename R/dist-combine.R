# Dists from other dists.

# NA in `rows` gives a row with no prediction.
dist_slice <- function(dist, rows) {
  dist$columns <- lapply(dist$columns, vec_slice, rows)
  dist
}

# Spreads a dist over all the targets, of which it had the `usable` ones.
dist_expand <- function(dist, usable) {
  if (all(usable)) dist else dist_slice(dist, replace(cumsum(usable), !usable, NA))
}

# Interleaves dists, whose rows go to the `places` in a list. The first says whether there is an sd.
dist_splice <- function(dists, places) {
  tables <- lapply(dists, function(dist) new_data_frame(dist$columns, n = NROW(dist$columns[[1L]])))
  columns <- as.list(vec_slice(vec_rbind(!!!unname(tables)), order(unlist(places))))
  if (is.null(dist_own_sd(dists[[1L]]))) columns$sd <- NULL
  if (!is.null(columns$bias)) columns$bias <- columns$bias %|% 0
  probs <- Find(Negate(is.null), lapply(dists, `[[`, "probs"))
  new_dist(columns, dists[[1L]]$df, probs, dists[[1L]]$transform)
}

# The dist of `shift + factor * x`, on the scale of `transform`.
dist_affine <- function(dist, shift = NULL, factor = NULL, transform = dist$transform) {
  columns <- dist$columns
  places <- intersect(c("centre", "quantiles"), names(columns))
  sizes <- c(places, intersect(c("sd", "bias", "se"), names(columns)))
  if (!is.null(factor)) columns[sizes] <- lapply(columns[sizes], `*`, factor)
  if (!is.null(shift)) columns[places] <- lapply(columns[places], `+`, shift)
  new_dist(columns, dist$df, dist$probs, transform)
}

# Moves a dist's centre to `centre`, and multiplies its spread about that by `ratio`.
dist_stretch <- function(dist, ratio, centre = dist_centre(dist)) {
  dist_affine(dist, centre - ratio * dist_centre(dist), ratio)
}

# A dist on the scale of `transform`, which is its own or none: its mean, and half the width of the
# interval of one standard deviation.
dist_on_scale <- function(dist, transform) {
  if (dist$transform == transform) {
    return(dist)
  }
  end <- function(side) transform_of(dist)$inverse(dist_centre(dist) + side * dist_own_sd(dist))
  sd <- if (!is.null(dist_own_sd(dist))) (end(1) - end(-1)) / 2
  notes <- dist$columns[intersect(c("reason", "held"), names(dist$columns))]
  new_dist(c(list(centre = dist_mean(dist), sd = sd), notes))
}

#' Average dists on one scale, row by row
#'
#' For normal ones that is the average of their quantiles. One without a value in some row leaves
#' its weight to the others, unless it gives a reason.
#'
#' @param dists A named list of dists.
#' @param weights A list of numeric vectors with the same names, or `NULL` for the median.
#' @param with_sd A character vector: the dists whose `sd` counts.
#' @noRd
dist_combine <- function(dists, weights, with_sd = names(dists)) {
  first_of <- function(name) Reduce(`%|%`, without_nulls(lapply(dists, dist_part, name)))
  reason <- first_of("reason")
  average <- function(read, names = base::names(dists)) {
    values <- without_nulls(lapply(dists[names], read))
    if (length(values) == 0L) {
      return(NULL)
    }
    mean <- if (is.null(weights)) {
      row_medians(do.call(cbind, values))
    } else {
      weighted_rows(values, weights[names(values)])
    }
    replace(mean, !is.na(reason), NA)
  }
  centre <- average(dist_centre)
  is_skewed <- !all(vapply(lapply(dists, dist_part, "bias"), is.null, TRUE))
  new_dist(transform = dists[[1L]]$transform, list(
    centre = centre, chances = average(dist_chances), sd = average(dist_own_sd, with_sd),
    bias = if (is_skewed) average(dist_location) - centre, reason = reason,
    held = first_of("held")
  ))
}

weighted_rows <- function(values, weights) {
  total <- share <- 0
  for (i in seq_along(values)) {
    known <- is.finite(values[[i]])
    weight <- weights[[i]] * known
    total <- total + weight * replace(values[[i]], !known, 0)
    share <- share + weight
  }
  total / replace(share, share == 0, NA)
}
