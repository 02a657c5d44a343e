#' The chance that each slope is real
#'
#' Every member takes on these effects, so none can outvote one that is only noise. Each t-value is
#' taken to come from a null or a wide normal, in shares that the regressor has over all the series
#' (Efron's two-groups model). One regressor alone was chosen with care, and is believed.
#'
#' @param t_values A matrix of series by regressors, or `NULL`.
#' @noRd
trusted_slopes <- function(t_values) {
  # A regressor that was dropped has a t-value of zero.
  n_regressors <- sum(colSums(t_values %||% matrix(0)) > 0)
  if (n_regressors < 2L) {
    return(NULL)
  }
  # Standard errors that take the model as true are a little small.
  log_density <- function(sd) stats::dnorm(t_values, 0, sd, log = TRUE)
  odds <- exp(log_density(4) - log_density(1.25))
  prior <- 1 / sqrt(n_regressors)
  shares <- rep(prior, ncol(t_values))
  for (pass in 1:20) {
    chances <- 1 / (1 + ((1 - shares) / shares)[col(odds)] / odds)
    shares <- (colSums(chances * (t_values > 0)) + 2 * prior) / (colSums(t_values > 0) + 2)
  }
  chances
}
