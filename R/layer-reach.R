# Keeps forecasts within reach of their history, however a trend, a transform or a regressor would
# carry them off. See docs/predictions.md.

#' Bound a dist of later targets
#'
#' @param dist A dist.
#' @param past A panel whose `y` is on the dist's scale.
#' @param targets Its targets.
#' @param excess A numeric vector: how many of their own ranges the regressors lie outside those, or
#'   `Inf` for no bound. `NULL` is none.
#' @param stretch A numeric vector by which to multiply the spread first, or `NULL`.
#' @param holds_centre A flag. If `FALSE`, only the spread is bounded.
#' @return `NULL` if nothing changes. Otherwise a list of the `dist`, and a function that does the
#'   same `move` to paths.
#' @noRd
within_reach <- function(dist, past, targets, excess = NULL, stretch = NULL, holds_centre = TRUE) {
  centre <- moved <- dist_centre(dist)
  ratio <- stretch %||% 1
  if (!identical(excess, Inf)) {
    transform <- transform_of(dist)
    seen <- past$series * !is.na(past$y)
    each <- function(values) values[targets$series]
    low <- each(transform$inverse(group_min(past$y, seen, n_series(past))))
    high <- each(transform$inverse(group_max(past$y, seen, n_series(past))))
    if (!holds_centre) {
      low <- pmin(low, transform$inverse(centre))
      high <- pmax(high, transform$inverse(centre))
    }
    # A record may be broken by half, and a trend may run at twice its pace so far.
    room <- ifelse(low >= 0, high, 2 * (high - low)) / 2 +
      (high - low) * (2 * targets$horizon / each(tabulate(seen)) + (excess %||% 0))
    top <- transform$forward(high + room)
    moved <- pmin(centre, top, na.rm = TRUE) + 0 * centre
    if (!dist_is_transformed(dist)) moved <- pmax(moved, low - room, na.rm = TRUE) + 0 * centre
    widest <- (transform$forward(high + 2 * room) - moved) / dist_upper_reach(dist)
    ratio <- pmin(ratio, replace(widest, room == 0 | widest == 0, NA), na.rm = TRUE)
  }
  if (any(moved != centre | ratio != 1, na.rm = TRUE)) {
    list(
      dist = dist_stretch(dist, ratio, moved),
      move = function(paths) moved + ratio * (paths - centre)
    )
  }
}

# `change` has a new `dist` for a sampler's, and the function to `move` its paths.
moved_sampler <- function(sampler, change) {
  if (is.null(change)) {
    return(sampler)
  }
  draw <- sampler$draw
  list(dist = change$dist, exact = sampler$exact, draw = function(nsim) change$move(draw(nsim)))
}
