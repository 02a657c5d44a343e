# model_boost() without an index. Its engine is a list of the `learner`, the sorted held-out
# `errors`, their `sigma`, and `nobs`.

boost_inputs <- function(panel) {
  x <- panel$x[, colnames(panel$x) != "(Intercept)", drop = FALSE]
  if (ncol(x) == 0L) {
    fail("formula", "Without an {.arg index}, boosting needs at least one regressor.")
  }
  x
}

#' @export
engine_fit.foretide_boost_table_fit <- function(model, past) {
  past <- vec_slice(past, !is.na(past$y) & (past$weights %||% 1) > 0)
  n <- nrow(past)
  if (n < 2L) {
    fail("no_data", "Boosting needs two rows with an outcome and a weight above zero.")
  }
  x <- boost_inputs(past)
  rows <- list(x = x, y = past$y)
  if (!is.null(past$weights)) rows$weights <- past$weights / mean(past$weights)
  # Sorted first, so that the order of the user's rows changes nothing.
  rows <- learner_rows(rows, vec_order(new_data_frame(rows)))
  held_out <- seq_len(n) %in% sample.int(n, n %/% 5L)
  validation <- learner_rows(rows, held_out)
  learner <- learner_fit(model, learner_rows(rows, !held_out), validation)
  errors <- validation$y - learner_predict(model, learner, validation$x)
  list(
    learner = learner_refit(model, learner, rows), errors = sort(errors),
    sigma = sqrt(mean(errors^2)) %or% Inf, nobs = n
  )
}

#' @export
engine_forecast.foretide_boost_table_fit <- function(model, past, future, probs) {
  prediction <- engine_fitted(model, future)
  errors <- model$engine$errors
  # The order statistics that a new error falls outside with at most the chance asked for.
  rank <- (length(errors) + 1) * probs
  bounds <- c(-Inf, errors, Inf)[ifelse(probs < 0.5, floor(rank + 1e-9), ceiling(rank - 1e-9)) + 1]
  if (any(is.infinite(bounds))) {
    caution("few_calibration", c(
      "There are too few held-out errors for this level, so some bounds are infinite.",
      i = "Use a lower level, or {.code conformalize(spec, method = \"cv_plus\")}."
    ))
  }
  prediction$quantiles <- outer(prediction$mean, bounds, `+`)
  prediction
}

#' @export
engine_fitted.foretide_boost_table_fit <- function(model, past) {
  mean <- learner_predict(model, model$engine$learner, boost_inputs(past))
  list(mean = mean, sd = rep(model$engine$sigma, length(mean)))
}

#' @export
engine_simulate.foretide_boost_table_fit <- function(model, past, future, nsim) {
  errors <- model$engine$errors
  if (length(errors) == 0L) {
    fail("few_calibration", "There are no held-out errors to draw from. Use more rows.")
  }
  draws <- errors[sample.int(length(errors), nrow(future) * nsim, replace = TRUE)]
  engine_fitted(model, future)$mean + matrix(draws, ncol = nsim)
}

#' @export
engine_glance.foretide_boost_table_fit <- function(model) {
  data_frame(method = model$spec$title, !!!model$engine[c("sigma", "nobs")], .status = "ok")
}
