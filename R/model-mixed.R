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
engine_fit.foretide_mixed_engine <- function(engine, past) {
  rows <- observed_rows(past)
  learnt <- learn_structure(engine, rows)
  learnt$n_trained <- nrow(rows)
  if (!is.null(timeline_of(past))) learnt$trained_until <- last_steps(rows)
  learnt$restricted <- engine$spec$settings$method == "REML" && nrow(rows) > length(learnt$ols)
  problem <- mixed_problem(learnt, rows, relative_weights(learnt, rows))
  found <- within_limits(mixed_fit(problem, new_runtime("Fitting the mixed model")))
  if (!is.finite(found$deviance)) fail_redundant()
  learnt <- c(learnt, found)
  learnt$verdict <- mixed_verdict(learnt)
  learnt
}

mixed_verdict <- function(learnt) {
  reason <- if (learnt$n_trained <= length(learnt$ols) + length(learnt$parameters) + 1L) {
    "too short"
  } else if (learnt$scale == 0) {
    "constant"
  }
  if (!is.null(reason)) {
    caution("fallback", c(
      "The variances can't be estimated well: the outcome is {reason}, given the regressors.",
      i = "See {.field .status} in {.fn glance}."
    ))
    return(reason)
  }
  if (!learnt$converged) {
    caution("convergence", c(
      "The search for the variances did not converge.",
      i = "The data may not tell some terms apart. Try fewer random effects, or a lower order."
    ))
  }
  if (learnt$converged) "ok" else "did not converge"
}

#' @export
engine_predict.foretide_mixed_engine <- function(engine, past, targets, probs) {
  learnt <- engine$learnt
  forecast <- function(past, later) {
    found <- predict_mixed(learnt, observed_rows(past), later)
    dist_normal(found$mean, found$sd, found$se)
  }
  if (are_fitted(targets)) {
    fitted_mixed(learnt, past, targets)
  } else if (is.null(targets$origin)) {
    forecast(past, target_rows(past, targets))
  } else if (isFALSE(learnt$state$on_index)) {
    origin_by_origin(past, targets, forecast)
  } else {
    rolling_mixed(learnt, past, targets)
  }
}

fitted_mixed <- function(learnt, past, targets) {
  rows <- vec_slice(past, past$complete)
  weights <- relative_weights(learnt, rows)
  problem <- mixed_problem(learnt, rows, weights * was_trained_on(learnt, rows))
  found <- solve_rows(learnt, problem, weights, nrow(rows), isTRUE(learnt$state$on_index))
  sd <- sqrt(found$se^2 + noise_variance(learnt) / ifelse(weights > 0, weights, 1))
  dist_slice(dist_normal(found$mean, sd), cumsum(past$complete)[targets$row])
}

# One pass of the filter serves every origin, until a row with a new level changes the effects.
rolling_mixed <- function(learnt, past, targets) {
  rows <- vec_slice(past, !is.na(past$y))
  place <- cumsum(!is.na(past$y))
  windows <- data_frame(origin = place[targets$origin], target = place[targets$row])
  trained <- was_trained_on(learnt, rows)
  brings_level <- !trained & has_new_level(learnt, rows)
  changes <- c(-Inf, sort(unique(rows$step[brings_level])))
  spells <- vec_group_loc(findInterval(rows$step[windows$origin], changes))
  found <- lapply(cli::cli_progress_along(spells$key, "Rolling the origin"), function(i) {
    teaches <- trained | brings_level & rows$step <= changes[[spells$key[[i]]]]
    roll_mixed(learnt, rows, teaches, vec_slice(windows, spells$loc[[i]]))
  })
  found <- list_unchop(found, indices = spells$loc)
  dist_normal(found$mean, found$sd)
}

#' @export
engine_sampler.foretide_mixed_engine <- function(engine, past, later, dist) {
  learnt <- engine$learnt
  draw_shocks <- correlated_shocks(engine, past, later)
  function(nsim) {
    shocks <- draw_shocks(2L * nsim)
    drive <- shocks[, seq_len(nsim), drop = FALSE]
    found <- predict_mixed(learnt, observed_rows(past), later, shocks = drive)
    noise <- sqrt(noise_variance(learnt)) * shocks[, nsim + seq_len(nsim)]
    matrix(found$mean + found$errors + noise, nrow(later), nsim)
  }
}
