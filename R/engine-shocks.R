# Errors that move together across series, for the engines that draw paths from normal shocks.

standardised_errors <- function(y, fitted) {
  errors <- y - dist_centre(fitted)
  ifelse(errors == 0, 0, errors / (dist_sd(fitted) %||% NA))
}

# A function of a number of paths, which draws standard normal shocks for the `later` rows. They are
# independent between steps, and correlated between series as the latest one-step errors were.
correlated_shocks <- function(engine, past, later) {
  one_step_errors <- function() {
    rows <- which(past$complete)
    fitted <- engine_predict(engine, past, new_targets(rows, past$series[rows]), numeric())
    standardised_errors(past$y, dist_expand(fitted, past$complete))
  }
  shocks_like(past, one_step_errors(), later)
}

# The same, from `errors` in the rows of `past`. Both it and `later` need only `series` and `step`.
shocks_like <- function(past, errors, later) {
  series <- vec_unique(later$series)
  if (length(series) <= 1L) {
    return(function(nsim) standard_normals(nrow(later), nsim))
  }
  loadings <- error_loadings(past, errors, series)
  function(nsim) {
    paths_shocks(
      loadings, match(later$series, series), vec_group_id(later$step), nsim, new_seed(),
      new_runtime("Drawing paths")
    )
  }
}

# A matrix L, with a row for each series, such that L L' is the errors' correlation off the
# diagonal. Series without recent errors get zeros, and so are independent of the rest.
error_loadings <- function(past, errors, series) {
  usable <- is.finite(errors) & past$series %in% series
  window <- max(30L, min(1000L, 1000000L %/% length(series)))
  steps <- utils::tail(sort(unique(past$step[usable])), window)
  usable <- usable & past$step %in% steps
  loadings <- matrix(0, length(series), max(1L, length(steps)))
  cells <- cbind(match(past$series[usable], series), match(past$step[usable], steps))
  loadings[cells] <- errors[usable]
  loadings <- loadings / pmax(sqrt(rowSums(loadings^2)), .Machine$double.xmin)
  if (ncol(loadings) <= nrow(loadings)) {
    return(loadings)
  }
  # The symmetric root is unique, so paths do not turn on the signs of eigenvectors.
  parts <- eigen(tcrossprod(loadings), symmetric = TRUE)
  parts$vectors %*% (sqrt(pmax(parts$values, 0)) * t(parts$vectors))
}
