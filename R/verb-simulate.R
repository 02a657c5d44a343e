#' Simulate future paths
#'
#' Draws paths that are joint over time and across series: within a path, errors carry from one
#' step to the next, and series whose past errors moved together do so again. Sum a path to get
#' the distribution of a total.
#'
#' @param object A fitted model.
#' @param nsim A whole number of paths.
#' @param new_data,horizon The rows to simulate, as in [forecast()][forecast.foretide_fit]: a data
#'   frame, or a whole number of steps.
#' @param seed A whole number to use in place of the current random state, which is then left as it
#'   was; or `NULL`.
#' @param ... Not used.
#' @return A tibble of the future rows, repeated for each path, with `.path` (its number),
#'   `.horizon` and `.sim` (the value, on the outcome's own scale).
#' @examples
#' past <- subset(chicago_rides, date >= "2016-01-01")
#' paths <- model_arima(sqrt(rides) ~ 1, order = c(1, 0, 0), seasonal = c(0, 1, 1)) |>
#'   fit(past, index = date, key = station) |>
#'   simulate(nsim = 200, horizon = 7, seed = 1)
#'
#' # Next week's rides at all stations together
#' quantile(tapply(paths$.sim, paths$.path, sum), c(0.05, 0.5, 0.95))
#' @importFrom stats simulate
#' @export
simulate.foretide_fit <- function(object, nsim = 1, seed = NULL, new_data = NULL, horizon = NULL,
                                  ...) {
  check_no_dots(...)
  model <- open_fit(object)
  if (n_classes(model) > 0L) {
    fail("unsupported", "Can't simulate classes. Draw from {.code predict(type = \"prob\")}.")
  }
  # The generic puts `seed` third, where the other verbs' pattern would put the rows.
  if (is.data.frame(seed) && is.null(new_data)) {
    new_data <- seed
  } else if (!is.null(seed)) {
    check_count(seed, min = -.Machine$integer.max)
    withr::local_seed(seed)
  }
  future <- prepare_future(model, new_data, horizon)
  n <- nrow(future$data)
  check_count(nsim, max = max_future_rows %/% max(n, 1L))
  added <- list(
    .path = rep(seq_len(nsim), each = n),
    .horizon = rep(unsort(future$panel$horizon %||% integer(n), future$panel), nsim),
    .sim = as.vector(sample_paths(model, future, nsim))
  )
  if (!has_index(model$history)) added$.horizon <- NULL
  add_columns(vec_rep(future$data, nsim), added)
}

# A matrix on the outcome's own scale, with the user's rows and a column for each path.
sample_paths <- function(model, future, nsim) {
  paths <- predict_usable(future, function(rows) {
    list(engine_simulate(model, past_panel(model), rows, nsim))
  })[[1L]]
  paths <- transform_of(model$blueprint$outcome)$inverse(paths + (future$panel$offset %||% 0))
  unsort(paths, future$panel)
}

# Standard normal shocks for the rows of `future`: independent between steps, and correlated
# between series as the model's latest one-step errors were.
correlated_shocks <- function(model, past, future, nsim) {
  series <- vec_unique(future$series)
  if (length(series) <= 1L) {
    return(standard_normals(nrow(future), nsim))
  }
  paths_shocks(
    error_loadings(past, standardised_errors(model, past), series), match(future$series, series),
    vec_group_id(future$step), nsim, new_seed(), new_runtime("Drawing paths")
  )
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
