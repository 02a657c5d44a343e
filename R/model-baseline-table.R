# model_baseline() without an index: the weighted mean of a table.

#' @export
specialise.foretide_baseline <- function(spec, has_index) {
  method <- spec$settings$method %||% "mean"
  if (has_index && method %in% class_baseline_methods) {
    fail("unsupported", "The {.val {method}} baseline is for classes, and takes no {.arg index}.")
  }
  if (has_index || !method %in% c("mean", class_baseline_methods)) {
    return(spec)
  }
  can <- c("tabular", "weights", if (!identical(spec$settings$method, "mean")) "classes")
  new_spec("table_baseline", spec$title, spec$formula, spec$settings, can)
}

#' @export
engine_fit.foretide_table_baseline_fit <- function(model, past) {
  method <- model$spec$settings$method %||% "mean"
  if (method != "mean") {
    fail("column_type", "The {.val {method}} baseline is for classes, but the outcome is numeric.")
  }
  weights <- weights_of(past)
  used <- !is.na(past$y) & weights > 0
  if (!any(used)) {
    fail("weights", "Every row with an outcome has a weight of zero.")
  }
  y <- past$y[used]
  weights <- weights[used] / mean(weights[used])
  mean <- stats::weighted.mean(y, weights)
  squares <- sum(weights * (y - mean)^2)
  n <- length(y)
  list(
    mean = mean, sigma = if (n > 1L) sqrt(squares / (n - 1)) else Inf, nobs = n,
    logLik = (sum(log(weights)) - n * (log(2 * pi * squares / n) + 1)) / 2
  )
}

#' @export
engine_forecast.foretide_table_baseline_fit <- function(model, past, future, probs) {
  engine <- model$engine
  se <- engine$sigma / sqrt(engine$nobs)
  lapply(list(mean = engine$mean, sd = sqrt(engine$sigma^2 + se^2), se = se), rep, nrow(future))
}

#' @export
engine_fitted.foretide_table_baseline_fit <- function(model, past) {
  engine_forecast(model, past, past)
}

#' @export
engine_simulate.foretide_table_baseline_fit <- function(model, past, future, nsim) {
  engine <- model$engine
  means <- stats::rnorm(nsim, engine$mean, engine$sigma / sqrt(engine$nobs))
  n <- nrow(future)
  matrix(stats::rnorm(n * nsim, rep(means, each = n), engine$sigma), n, nsim)
}

#' @export
engine_tidy.foretide_table_baseline_fit <- function(model, ...) {
  check_no_dots(...)
  engine <- model$engine
  with_wald_tests(data_frame(
    term = "(Intercept)", estimate = engine$mean, std.error = engine$sigma / sqrt(engine$nobs)
  ))
}

#' @export
engine_glance.foretide_table_baseline_fit <- function(model) {
  engine <- model$engine
  criteria <- information_criteria(engine$logLik, 2L, engine$nobs)
  data_frame(method = "mean", sigma = engine$sigma, criteria, .status = "ok")
}
