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
  respecify(spec, "table_baseline", can)
}

#' @export
engine_fit.foretide_table_baseline_engine <- function(engine, past) {
  method <- engine$spec$settings$method %||% "mean"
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
engine_predict.foretide_table_baseline_engine <- function(engine, past, targets, probs) {
  learnt <- engine$learnt
  se <- rep(learnt$sigma / sqrt(learnt$nobs), nrow(targets))
  dist_normal(rep(learnt$mean, nrow(targets)), sqrt(learnt$sigma^2 + se^2), se)
}

#' @export
engine_sampler.foretide_table_baseline_engine <- function(engine, past, later, dist) {
  learnt <- engine$learnt
  n <- nrow(later)
  function(nsim) {
    means <- stats::rnorm(nsim, learnt$mean, learnt$sigma / sqrt(learnt$nobs))
    matrix(stats::rnorm(n * nsim, rep(means, each = n), learnt$sigma), n, nsim)
  }
}

#' @export
engine_tidy.foretide_table_baseline_engine <- function(engine, past, ...) {
  check_no_dots(...)
  learnt <- engine$learnt
  with_wald_tests(data_frame(
    term = "(Intercept)", estimate = learnt$mean, std.error = learnt$sigma / sqrt(learnt$nobs)
  ))
}

#' @export
engine_glance.foretide_table_baseline_engine <- function(engine) {
  learnt <- engine$learnt
  criteria <- information_criteria(learnt$logLik, 2L, learnt$nobs)
  data_frame(method = "mean", sigma = learnt$sigma, criteria, .status = "ok")
}
