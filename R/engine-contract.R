# What a model supplies to get every verb. Each generic dispatches on the fitted `model`; `past`
# and `future` are panels (panel.R). They arrive unevaluated, so a method that does not read `past`
# does not pay for it. Engines work on the scale of `panel$y`, and answer in the panel's order.

# Returns plain data, which is kept as `model$engine`. Two elements are reported by fit():
#   status   for each series: "ok", or why it fell back to a baseline (see fallbacks.R)
#   aliased  a logical matrix of the regressors that were dropped, with their names as column
#            names, and a row for each series or one for all
# With a third, `df_residual`, confidence intervals follow Student's t.
engine_fit <- function(model, past) {
  UseMethod("engine_fit")
}

# Returns a list of vectors over the rows of `future`:
#   mean, sd   of a normal prediction
#   quantiles  (optional) a matrix with a column for each of `probs`, where it is not normal
#   se         (optional) the standard error of `mean`, for confidence intervals
# `future` has a `horizon` column, and only complete rows.
engine_forecast <- function(model, past, future, probs) {
  UseMethod("engine_forecast")
}

# For a class outcome this takes the place of every generic below but the last two. Returns a matrix
# of probabilities, with the rows of `future` (one or more) and n_classes(model) columns.
# Of equally likely classes the first is predicted, unless the engine has `draws_ties = TRUE`.
engine_classify <- function(model, future) {
  UseMethod("engine_classify")
}

# Returns `mean` and `sd` for the rows of `past`, each from earlier rows only.
engine_fitted <- function(model, past) {
  UseMethod("engine_fitted")
}

# Returns a matrix with the rows of `future` and a column for each path.
engine_simulate <- function(model, past, future, nsim) {
  UseMethod("engine_simulate")
}

# Returns the engine after new rows. `model$history` and `past` include them already, and `is_new`
# marks them in `past`.
engine_advance <- function(model, past, is_new) {
  UseMethod("engine_advance")
}

#' @export
engine_advance.default <- function(model, past, is_new) {
  model$engine
}

# Forecasts from many origins, with the parameters as they are. `windows` has an `origin` and a
# `target` for each forecast: rows of `past` in one series, sorted by origin and then target. No
# outcome after its origin may be read. Returns `mean`, and `sd` if the model has one, for each.
# `model$history` includes all of `past`, but the engine has seen each series only up to its step in
# `since`. The default (rolling.R) goes origin by origin.
engine_roll <- function(model, past, windows, since) {
  UseMethod("engine_roll")
}

# Each returns a data frame. A `series` column in it is replaced by the key columns.
engine_tidy <- function(model, ...) {
  UseMethod("engine_tidy")
}

engine_glance <- function(model) {
  UseMethod("engine_glance")
}
