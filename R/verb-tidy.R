#' Estimates and fit statistics
#'
#' @param x,object A fitted model.
#' @param conf.int A flag: add confidence intervals, from the normal approximation?
#' @param conf.level A number between 0 and 1: their coverage.
#' @param ... For `tidy()`, any options that the model's page lists. Otherwise not used.
#' @return
#' * `tidy()`: a tibble with the key columns, `term`, `estimate`, `std.error`, `statistic` and
#'   `p.value`.
#' * `glance()`: a tibble with a row for each series: the key columns, the statistics that the
#'   model's page lists, and `.status`, which is `"ok"` or the reason for a fallback.
#' * `coef()`: a named vector or, for a model fitted to each series of a key, a matrix with a row
#'   for each series and `NA` for terms that a series lacks.
#' * `logLik()` and `nobs()`: totals over the series that have them, so [AIC()] works too.
#'
#' All describe the estimation, and do not change with [advance()]. Under a transform, likelihoods
#' are of the transformed outcome.
#' @examples
#' recent <- subset(chicago_rides, date >= "2016-01-01")
#' model <- model_arima(rides ~ temp, order = c(1, 0, 0), seasonal = c(0, 1, 1)) |>
#'   fit(recent, index = date, key = station)
#' tidy(model, conf.int = TRUE)
#' glance(model)
#' head(coef(model))
#' logLik(model)
#' @export
tidy.foretide_fit <- function(x,
                              conf.int = FALSE, # nolint: object_name_linter.
                              conf.level = 0.95, # nolint: object_name_linter.
                              ...) {
  model <- open_fit(x)
  check_flag(conf.int)
  check_probabilities(conf.level, single = TRUE)
  table <- engine_tidy(model, ...)
  if (conf.int) {
    if (is.null(table[["std.error"]])) {
      fail("unsupported", "These results have no standard errors to make intervals from.")
    }
    probs <- unname(interval_probs(conf.level))
    bounds <- normal_quantiles(table$estimate, table$std.error, probs, model$engine$df_residual)
    table$conf.low <- bounds[, 1L]
    table$conf.high <- bounds[, 2L]
  }
  with_keys(table, model)
}

with_wald_tests <- function(table, df = Inf) {
  table$statistic <- table$estimate / table$std.error
  table$p.value <- 2 * stats::pt(-abs(table$statistic), df)
  table
}

#' @rdname tidy.foretide_fit
#' @export
glance.foretide_fit <- function(x, ...) {
  check_no_dots(...)
  model <- open_fit(x)
  with_keys(engine_glance(model), model)
}

# `df` counts every estimated parameter, variances too.
information_criteria <- function(log_likelihood, df, nobs) {
  aic <- 2 * df - 2 * log_likelihood
  data_frame(
    logLik = log_likelihood, AIC = aic, AICc = aic + 2 * df * (df + 1) / pmax(nobs - df - 1, 0),
    BIC = log(nobs) * df - 2 * log_likelihood, df = df, nobs = nobs
  )
}

#' @rdname tidy.foretide_fit
#' @importFrom stats coef
#' @export
coef.foretide_fit <- function(object, ...) {
  check_no_dots(...)
  model <- open_fit(object)
  table <- engine_tidy(model)
  if (is.null(table[["series"]]) || length(model$history$key) == 0L) {
    return(set_names(table$estimate, table$term))
  }
  terms <- unique(table$term)
  estimates <- matrix(NA_real_, n_series(model), length(terms))
  dimnames(estimates) <- list(series_labels(model$history$keys), terms)
  replace(estimates, cbind(table$series, match(table$term, terms)), table$estimate)
}

#' @rdname tidy.foretide_fit
#' @importFrom stats logLik
#' @export
logLik.foretide_fit <- function(object, ...) {
  table <- engine_glance(open_fit(object))
  if (is.null(table$logLik)) {
    fail("unsupported", "{object$spec$title} models have no likelihood.")
  }
  table <- vec_slice(table, !is.na(table$logLik))
  total <- if (nrow(table) > 0L) sum(table$logLik) else NA_real_
  structure(total, df = sum(table$df), nobs = sum(table$nobs), class = "logLik")
}

#' @rdname tidy.foretide_fit
#' @importFrom stats nobs
#' @export
nobs.foretide_fit <- function(object, ...) {
  sum(engine_glance(open_fit(object))$nobs, na.rm = TRUE)
}

# Adds a learner's own numbers to a table for glance(), in the rows that it fitted.
with_learner_statistics <- function(table, ...) {
  fitted <- ifelse(table$.status == "ok", 1L, NA)
  added <- lapply(list(...), `*`, fitted)
  data_frame(table[names(table) != ".status"], !!!added, .status = table$.status)
}
