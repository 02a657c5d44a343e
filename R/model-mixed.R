#' Mixed and additive models
#'
#' One Gaussian model for all the rows, with random effects, smooths and latent autoregressions.
#' Series share what they have in common, so a short or new one borrows from the rest. It works with
#' or without an `index`.
#'
#' @section Terms:
#' Beside the ordinary terms of [formulas]:
#'
#' * `(1 | g)`, `(1 + x | g)`, `(1 + x || g)`, `(1 | a:b)` and `(1 | a/b)` are random effects, as in
#'   lme4. With `||`, every column is independent, those of a factor too.
#' * `ar1(date | g)` is a stationary AR(1) effect for each group, beside the residual noise. Its
#'   correlation follows elapsed time, across gaps. `ar(date | g, p)` has order `p`, and
#'   `ar1(date)` is one effect for all rows. The time need not be the index, nor the group the key.
#'   `rho` is the correlation over one step or, if the times lie on no grid, over their median gap.
#' * `ar1(0 + f | g)` runs over the levels of a factor, in their order, as in glmmTMB.
#' * `s(x, k = 10)` is a natural cubic spline with `k` knots, whose smoothness is estimated. Beyond
#'   the training range it continues as a straight line.
#' * `s(x, bs = "cc", period = )` is cyclic. By default the period is the range of `x`, plus 1 if
#'   `x` holds whole numbers: 12 for months, and 24 for hours 0 to 23.
#' * `s(x, by = f)` gives each level of a factor its own curve and smoothness. The curves are
#'   centred, so add `f` or `(1 | f)` too. With a numeric `by`, the curve is its coefficient.
#'
#' @section Forecasts:
#' Each group's last state is carried forward and decays. Intervals include the uncertainty of the
#' coefficients, random effects and states, and the noise of a row of average weight. They take the
#' variances as known. A new level of a random effect gets the population's mean and a wider
#' interval. `predict(type = "conf_int")` leaves out the noise.
#'
#' [advance()] updates the states. Effects stay as they are, unless new rows bring a new level:
#' those rows then inform the effects too, with the variances unchanged.
#'
#' Where an AR term runs on the index, fitted values take its state from earlier steps only.
#' Otherwise they are conditional on all the rows.
#'
#' @section Results:
#' `tidy()` takes `effects = "fixed"` (the default), `"ran_pars"`, `"ran_vals"` or `"smooths"`.
#' `glance()` gives one row for the whole model: `sigma`, `logLik`, `AIC`, `AICc`, `BIC`, `df`,
#' `nobs`, `iterations` and `.status`. A variance of zero is an ordinary result. See also
#' [summary()][summary.foretide_mixed_fit].
#'
#' @section Limits:
#' * The outcome is Gaussian, after any transform, and a smooth has one variable.
#' * Effects that cross the largest grouping are solved together: at most 6,000 of them.
#' * AR terms in time must share one time and one grouping. Each row then costs the square of the
#'   number of effects in its group, so a crossed term with thousands of levels is refused.
#' * The order of an AR term is at most 30, and `k` at most 200.
#'
#' @param formula A formula.
#' @param method A string: `"REML"` or `"ML"`. Compare the likelihoods of models with different
#'   fixed effects under `"ML"` only.
#' @return A specification, for [fit()][fit.foretide_spec].
#' @family models
#' @examples
#' past <- subset(chicago_rides, date >= "2016-01-01" & date < "2016-08-01")
#' future <- subset(chicago_rides, date >= "2016-08-01")
#' spec <- model_mixed(
#'   log1p(rides) ~ weekdays(date) + s(temp) + (1 | station) + ar1(date | station)
#' )
#' model <- fit(spec, past, index = date, key = station)
#' tidy(model, effects = "ran_pars")
#' forecast(model, future)
#'
#' # Without an index
#' fit(model_mixed(weight ~ Time + (Time | Chick)), ChickWeight)
#' @export
model_mixed <- function(formula, method = "REML") {
  check_choice(method, c("REML", "ML"))
  can <- c("tabular", "weights", "new_series")
  spec <- new_spec("mixed", "Mixed", formula, list(method = method), can)
  spec$terms <- read_mixed_terms(formula)
  spec
}

# Keeps other packages' s() and ar() from being recorded as functions that the formula needs.
#' @export
specialise.foretide_mixed <- function(spec, has_index) {
  if (is.null(spec$bindings)) {
    markers <- list(s = identity, ar = identity, ar1 = identity)
    home <- environment(spec$formula) %||% baseenv()
    environment(spec$formula) <- list2env(markers, parent = home)
  }
  spec
}

#' @export
formula_parts.foretide_mixed <- function(spec) {
  extras <- do.call(c, lapply(spec$terms, `[[`, "code")) %||% list()
  list(
    regressors = split_mixed_terms(spec$formula[[3L]])$rest %||% 1,
    extras = extras[!duplicated(names(extras))]
  )
}

#' @export
engine_fit.foretide_mixed_fit <- function(model, past) {
  rows <- observed_rows(past)
  engine <- learn_structure(model, rows)
  engine$n_trained <- nrow(rows)
  if (has_index(model$history)) engine$trained_until <- last_steps(rows, n_series(model))
  engine$restricted <- model$spec$settings$method == "REML" && nrow(rows) > length(engine$ols)
  problem <- mixed_problem(engine, rows, relative_weights(engine, rows))
  found <- within_limits(mixed_fit(problem, new_runtime("Fitting the mixed model")))
  if (!is.finite(found$deviance)) {
    fail("convergence", c(
      "The likelihood can't be computed, because some terms are nearly redundant.",
      i = "Remove or rescale regressors that nearly repeat others."
    ))
  }
  engine <- c(engine, found)
  engine$verdict <- mixed_verdict(engine)
  engine
}

mixed_verdict <- function(engine) {
  reason <- if (engine$n_trained <= length(engine$ols) + length(engine$parameters) + 1L) {
    "too short"
  } else if (engine$scale == 0) {
    "constant"
  }
  if (!is.null(reason)) {
    caution("fallback", c(
      "The variances can't be estimated well: the outcome is {reason}, given the regressors.",
      i = "See {.field .status} in {.fn glance}."
    ))
    return(reason)
  }
  if (!engine$converged) {
    caution("convergence", c(
      "The search for the variances did not converge.",
      i = "The data may not tell some terms apart. Try fewer random effects, or a lower order."
    ))
  }
  if (engine$converged) "ok" else "did not converge"
}

#' @export
engine_forecast.foretide_mixed_fit <- function(model, past, future, probs) {
  predict_mixed(model$engine, observed_rows(past), future)[c("mean", "sd", "se")]
}

# One pass of the filter serves every origin, until a row with a new level changes the effects.
#' @export
engine_roll.foretide_mixed_fit <- function(model, past, windows, since) {
  engine <- model$engine
  if (isFALSE(engine$state$on_index)) {
    return(NextMethod())
  }
  rows <- vec_slice(past, !is.na(past$y))
  windows[] <- lapply(windows, function(row) cumsum(!is.na(past$y))[row])
  trained <- was_trained_on(engine, rows)
  brings_level <- !trained & has_new_level(engine, rows)
  changes <- c(-Inf, sort(unique(rows$step[brings_level])))
  spells <- vec_group_loc(findInterval(rows$step[windows$origin], changes))
  found <- lapply(cli::cli_progress_along(spells$key, "Rolling the origin"), function(i) {
    teaches <- trained | brings_level & rows$step <= changes[[spells$key[[i]]]]
    roll_mixed(engine, rows, teaches, vec_slice(windows, spells$loc[[i]]))
  })
  as.list(list_unchop(found, indices = spells$loc))
}

#' @export
engine_fitted.foretide_mixed_fit <- function(model, past) {
  engine <- model$engine
  rows <- vec_slice(past, past$complete)
  weights <- relative_weights(engine, rows)
  problem <- mixed_problem(engine, rows, weights * was_trained_on(engine, rows))
  found <- solve_rows(engine, problem, weights, nrow(rows), isTRUE(engine$state$on_index))
  found$sd <- sqrt(found$se^2 + noise_variance(engine) / ifelse(weights > 0, weights, 1))
  lapply(found[c("mean", "sd")], function(x) replace(rep(NA_real_, nrow(past)), past$complete, x))
}

#' @export
engine_simulate.foretide_mixed_fit <- function(model, past, future, nsim) {
  engine <- model$engine
  n <- nrow(future)
  shocks <- correlated_shocks(model, past, future, 2L * nsim)
  drive <- shocks[, seq_len(nsim), drop = FALSE]
  found <- predict_mixed(engine, observed_rows(past), future, shocks = drive)
  noise <- sqrt(noise_variance(engine)) * shocks[, nsim + seq_len(nsim)]
  matrix(found$mean + found$errors + noise, n, nsim)
}
