# An engine is one kind of model, made ready for one task: its `spec`, its `blueprint` and, once it
# is fitted, what it has `learnt`. It sees only panels (data-panel.R), and works on the scale of
# their `y`. `past` arrives unevaluated, so a method that does not read it does not pay for it.

new_engine <- function(spec, blueprint, learnt = NULL) {
  structure(
    list(spec = spec, blueprint = blueprint, learnt = learnt), class = kind_classes(spec, "engine")
  )
}

# Returns plain data, to be kept as `learnt`. These elements have a meaning to the layers:
#   status       for each series: "ok", or why it could not be fitted
#   aliased      a logical matrix of the regressors that were dropped, with their names as column
#                names, and a row for each series or one for all
#   df_residual  confidence intervals then follow Student's t
#   draws_ties   of equally likely classes, any may be predicted and not just the first
#   held_out     from a model of tables that can "validate": a matrix of its predictions for the
#                rows that it held out, and NA for the others
engine_fit <- function(engine, past) {
  UseMethod("engine_fit")
}

# Learns from all the rows, after a fit to some. Only the `wanted` series will be predicted.
engine_refit <- function(engine, past, wanted) {
  UseMethod("engine_refit")
}

#' @export
engine_refit.default <- function(engine, past, wanted) {
  engine_fit(new_engine(engine$spec, engine$blueprint), past)
}

# Returns a dist for `targets` (data-targets.R), of which there are some, all complete. No outcome
# after a target's origin may be read. A dist that is not normal has its quantiles at `probs`.
engine_predict <- function(engine, past, targets, probs) {
  UseMethod("engine_predict")
}

# Returns a function of a number of paths, which draws a matrix with a row for each of the `later`
# rows and a column for each path. `dist` is their prediction.
engine_sampler <- function(engine, past, later, dist) {
  UseMethod("engine_sampler")
}

#' @export
engine_sampler.default <- function(engine, past, later, dist) {
  if (!is.null(timeline_of(later)) || anyNA(dist_sd(dist) %||% NA)) {
    fail("unsupported", c("This model can't draw paths.", i = "{.fn conformalize} adds them."))
  }
  function(nsim) dist_centre(dist) + dist_sd(dist) * standard_normals(nrow(later), nsim)
}

# Each returns a data frame. A `series` column in it is replaced by the key columns.
engine_tidy <- function(engine, past, ...) {
  UseMethod("engine_tidy")
}

engine_glance <- function(engine) {
  UseMethod("engine_glance")
}

# Returns NULL, or a data frame of the `series`, `term`, `estimate` and `std.error` of each
# regressor's slope, in multiples of the series' one-step error.
engine_slopes <- function(engine) {
  UseMethod("engine_slopes")
}

#' @export
engine_slopes.default <- function(engine) {
  NULL
}

# Steps in the engine's shortest season; 1 if it has none.
seasonal_period <- function(engine) {
  UseMethod("seasonal_period")
}

#' @export
seasonal_period.default <- function(engine) {
  min(engine$learnt[["period"]] %||% engine$spec$settings$period %||% engine$blueprint$period)
}

# For each series: "ok", or why no model could be fitted to it.
series_status <- function(past) {
  seen <- !is.na(past$y)
  y <- past$y[seen]
  series <- past$series[seen]
  count <- tabulate(series, n_series(past))
  first <- y[cumsum(count) - count + 1L]
  status <- ifelse(tabulate(series[y != first[series]], length(count)) > 0L, "ok", "constant")
  status[count == 1L] <- "too short"
  status[count == 0L] <- "no observations"
  status
}
