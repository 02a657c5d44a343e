#' Look inside a mixed model
#'
#' `summary()` gives the fixed effects, the variance components and each smooth's effective degrees
#' of freedom. `components()` splits predictions into their terms. `autoplot()` draws the smooths or
#' the random effects.
#'
#' Intervals of variance parameters come from the curvature of the likelihood, on the log scale for
#' standard deviations and Fisher's for correlations. A parameter on its boundary has none. `share`
#' is a term's part in the random variance of an average row, and stands in the term's first line.
#'
#' @param object A fitted [model_mixed()].
#' @param level A number between 0 and 1: the coverage of the intervals.
#' @param new_data A data frame of rows to predict, or `NULL` for the rows seen so far.
#' @param type A string: `"smooths"` (the default, if there are any), `"effects"`, or the
#'   `"residuals"`, `"acf"` or `"qq"` that every model has.
#' @param ... Not used.
#' @return
#' * `summary()`: a list of the tibbles `coefficients`, `variance_components`, `smooths` and
#'   `statistics`.
#' * `components()`: a tibble with the key and index, `fixed`, a column for each other term, any
#'   `offset`, and their sum, `.total`. All are on the model's scale, with no transform undone.
#'   For rows seen so far, states are conditional on all rows, and `remainder` is what is left.
#' * `autoplot()`: a ggplot.
#' @examples
#' model <- fit(model_mixed(log(Ozone) ~ s(Temp) + s(Wind) + (1 | Month)), airquality)
#' summary(model)
#' components(model)
#' if (requireNamespace("ggplot2", quietly = TRUE)) autoplot(model)
#' @export
summary.foretide_mixed_fit <- function(object, level = 0.95, ...) {
  check_no_dots(...)
  model <- open_fit(object)
  check_probabilities(level, single = TRUE)
  core <- open_core(model)
  variances <- from_fit(variance_table(core$engine, core$past(), level))
  new_summary(model,
    coefficients = tidy(model), variance_components = as_tidy(variances[-1L]),
    smooths = tidy(model, effects = "smooths"), statistics = glance(model)
  )
}

# Intervals of variance parameters are not symmetric, so the shared method can't add them.
#' @export
tidy.foretide_mixed_fit <- function(x,
                                    conf.int = FALSE, # nolint: object_name_linter.
                                    conf.level = 0.95, # nolint: object_name_linter.
                                    effects = "fixed", ...) {
  if (!isTRUE(conf.int) || !is_string(effects, c("ran_pars", "smooths"))) {
    return(tidy.foretide_fit(x, conf.int, conf.level, effects = effects, ...))
  }
  check_no_dots(...)
  check_probabilities(conf.level, single = TRUE)
  if (effects == "smooths") {
    fail("unsupported", "Smooths have no interval here. {.fn autoplot} draws their bands.")
  }
  core <- open_core(open_fit(x))
  table <- from_fit(variance_table(core$engine, core$past(), conf.level))
  as_tidy(table[names(table) != "share"])
}

#' @export
print_details.foretide_mixed_fit <- function(model) {
  learnt <- open_core(model)$engine$learnt
  print_table(glance(model)[c("method", "sigma", "logLik", "AICc", ".status")])
  print_table(variance_parameters(learnt, learnt$covariances, learnt$variance)[1:3], most = 20L)
}

#' @rdname summary.foretide_mixed_fit
#' @export
components.foretide_mixed_fit <- function(object, new_data = NULL, ...) {
  check_no_dots(...)
  component_table(open_fit(object), new_data, function(engine, past, rows) {
    learnt <- engine$learnt
    seen <- observed_rows(past)
    labels <- unique(c("fixed", term_labels(learnt), learnt$state$labels))
    lapply(set_names(labels), function(label) predict_mixed(learnt, seen, rows, label)$mean)
  })
}
