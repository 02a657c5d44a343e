#' Your own model, or another package's
#'
#' Wraps a pair of functions as a specification, so that the model can be fitted to a panel,
#' [conformalised][conformalize()] and [backtested][backtest()] beside the others.
#'
#' @section The two functions:
#' `fit(formula, data)` returns any object. `data` holds the complete rows of one series in time
#' order, or all the rows if there is no index or `pooled` is set. With an index it has a column
#' `.step`, which counts time steps and so shows any gaps. `lag()`, `fourier()` and `trend()` arrive
#' as ready columns, and the rest of the formula as you wrote it. If `fit` has an argument
#' `weights`, the model takes case weights.
#'
#' `predict(object, new_data)` returns a number for each row, on the scale of the formula's left
#' side. For intervals, return a list or data frame of `.pred` and `.sd`. It may name two more
#' arguments:
#'
#' * `quantile_levels`: probabilities, for which it returns a matrix `.quantiles` in place of `.sd`.
#' * `past`: the rows seen so far, with any that [advance()] has added since the fit.
#'
#' With an index, `new_data` has a column `.horizon`: the steps since the last row of `past` or, if
#' `predict` does not take that, of the training rows. Rows may skip steps, so go by `.horizon` and
#' not by their number.
#'
#' @section Classes:
#' For [classes], `predict` takes the object and the new rows. It returns a matrix or data frame of
#' probabilities, with columns named `<class>` or `.pred_<class>`. For two classes it may return a
#' vector for the second, as [glm()] does. The default suits `glm`, probability forests from ranger,
#' and models whose method takes `type = "prob"`.
#'
#' @section Limits:
#' Without `.sd` or `.quantiles` the intervals are `NA`, and under `log()` the forecast is the
#' median. With an index there are no fitted values and no sample paths. [conformalize()] supplies
#' intervals and paths. The fit survives [saveRDS()] if your object does.
#'
#' @param formula A formula. See [formulas].
#' @param fit A function, as described below.
#' @param predict A function, or `NULL` for the object's own [predict()] method.
#' @param pooled A flag: fit one model to all the series, rather than one to each?
#' @return A specification, for [fit()][fit.foretide_spec].
#' @family models
#' @examples
#' smooth <- model_custom(
#'   dist ~ speed,
#'   fit = function(formula, data) smooth.spline(data$speed, data$dist),
#'   predict = function(object, new_data) predict(object, new_data$speed)$y
#' )
#' predict(fit(smooth, cars), data.frame(speed = c(10, 20)))
#'
#' holt_winters <- model_custom(
#'   rides ~ 1,
#'   fit = function(formula, data) HoltWinters(ts(data$rides, frequency = 7), beta = FALSE),
#'   predict = function(object, new_data) predict(object, max(new_data$.horizon))[new_data$.horizon]
#' )
#' clark <- subset(chicago_rides, station == "Clark/Lake" & date >= "2016-01-01")
#' conformalize(holt_winters, horizon = 7) |>
#'   fit(clark, index = date) |>
#'   forecast(horizon = 7)
#' @export
model_custom <- function(formula, fit, predict = NULL, pooled = FALSE) {
  check_flag(pooled)
  if (missing(fit)) {
    fail("argument", "{.arg fit} is needed: a function of a formula and a data frame.")
  }
  functions <- list(
    fit = freeze_function(fit), predict = if (!is.null(predict)) freeze_function(predict),
    predict_takes = if (!is.null(predict)) names(formals(predict))
  )
  can <- c("tabular", "classes", intersect("weights", names(formals(fit))))
  spec <- new_spec("custom", "Custom", formula, list(pooled = pooled), can)
  spec$functions <- functions
  spec
}

# The formula is the other model's to read. We supply its columns, and the terms that know the time.
#' @export
formula_parts.foretide_custom <- function(spec) {
  timed <- time_term_calls(spec$formula[[3L]])
  constants <- names(Filter(function(binding) "value" %in% names(binding), spec$bindings))
  columns <- setdiff(all.vars(name_time_terms(spec$formula[[3L]])), c(names(timed), constants))
  list(regressors = 1, extras = c(set_names(syms(columns), columns), timed[unique(names(timed))]))
}

time_term_calls <- function(expr) {
  if (is_call(expr, names(time_terms), ns = "")) {
    return(set_names(list(expr), make.names(deparse1(expr))))
  }
  if (is.call(expr)) do.call(c, unname(lapply(expr[-1L], time_term_calls)))
}

name_time_terms <- function(expr) {
  if (is_call(expr, names(time_terms), ns = "")) {
    return(sym(names(time_term_calls(expr))))
  }
  if (is.call(expr)) expr[-1L] <- lapply(expr[-1L], name_time_terms)
  expr
}

# A panel's rows as the user's functions see them.
custom_rows <- function(model, panel) {
  history <- model$history
  columns <- c(vec_slice(history$keys, panel$series), panel$extras)
  if (has_index(history)) {
    columns[[history$index]] <- restore_index(panel$time, history$calendar)
    columns$.step <- panel$step
  }
  new_data_frame(columns[unique(names(columns))], n = nrow(panel))
}

custom_past <- function(model, past) {
  past <- vec_slice(past, !is.na(past$y))
  rows <- custom_rows(model, past)
  rows[[model$blueprint$outcome$name]] <- outcome_values(model)[past$row]
  rows
}

# Which of the user's objects serves each series.
custom_part <- function(model, series) {
  if (model$spec$settings$pooled) rep(1L, length(series)) else series
}

#' @export
engine_fit.foretide_custom_fit <- function(model, past) {
  Map(check_not_text_numbers, past$extras, names(past$extras))
  n <- n_series(model)
  seen <- vec_slice(past, !is.na(past$y))
  parts <- split(seq_len(nrow(seen)), factor(custom_part(model, seen$series), seq_len(n)))
  engine <- list(
    objects = vector("list", n), nobs = nrow(seen),
    last = if (has_index(model$history)) last_steps(past, n)
  )
  if (n == 1L || model$spec$settings$pooled) {
    engine$objects[[1L]] <- with_failure(call_fit(model, seen), "custom", "{.arg fit} failed.")
    return(engine)
  }
  engine$status <- screen_series(past, n)
  for (series in cli::cli_progress_along(parts, "Fitting")) {
    if (engine$status[[series]] != "ok") next
    object <- tryCatch(call_fit(model, vec_slice(seen, parts[[series]])), error = identity)
    failed <- inherits(object, "error")
    if (failed) engine$status[[series]] <- conditionMessage(object)
    if (!failed) engine$objects[series] <- list(object)
  }
  engine$fallbacks <- fit_fallbacks(model, past, engine$status)
  engine
}

call_fit <- function(model, past) {
  fit <- thaw_function(model$spec$functions$fit)
  # Modelling functions look for their weights where the formula was made.
  home <- new_environment(list(weights = past$weights), thaw_bindings(model$spec$bindings))
  formula <- model$spec$formula
  formula <- new_formula(formula[[2L]], name_time_terms(formula[[3L]]), home)
  arguments <- list(quote(formula), data = quote(data))
  if (!"data" %in% names(formals(fit))) arguments <- unname(arguments)
  if (!is.null(past$weights)) arguments$weights <- quote(weights)
  values <- list(fit = fit, formula = formula, data = custom_past(model, past))
  eval(call2("fit", !!!arguments), values, home)
}

#' @export
engine_forecast.foretide_custom_fit <- function(model, past, future, probs) {
  Map(check_not_text_numbers, future$extras, names(future$extras))
  result <- list(mean = rep(NA_real_, nrow(future)), sd = rep(NA_real_, nrow(future)))
  result$quantiles <- matrix(NA_real_, nrow(future), length(probs))
  fallbacks <- model$engine$fallbacks
  if (!is.null(fallbacks)) result <- forecast_fallbacks(model, past, future, probs)
  parts <- vec_group_loc(custom_part(model, future$series))
  for (i in which(!parts$key %in% fallbacks$series)) {
    rows <- parts$loc[[i]]
    own <- predict_custom(model, parts$key[[i]], past, vec_slice(future, rows), probs)
    result <- Map(vec_assign, result, list(rows), own)
  }
  if (anyNA(result$quantiles[!is.na(result$mean), ])) {
    caution("no_interval", c(
      "This model gives no intervals, so their bounds are {.code NA}.",
      i = "Use {.fn conformalize}, or have {.arg predict} return {.field .sd}."
    ))
  }
  # An unknown spread must not make the mean of a transformed outcome unknown too.
  result$sd[is.na(result$sd)] <- Inf
  result
}

predict_custom <- function(model, part, past, future, probs) {
  functions <- model$spec$functions
  new_data <- custom_rows(model, future)
  offered <- list(quantile_levels = if (length(probs) > 0L) probs else 0.5)
  if ("past" %in% functions$predict_takes) {
    own_past <- vec_slice(past, custom_part(model, past$series) == part)
    offered$past <- custom_past(model, own_past)
    new_data$.horizon <- future$horizon
  } else if (has_index(model$history)) {
    new_data$.horizon <- future$step - model$engine$last[future$series]
  }
  own <- call_predict(functions$predict, model$engine$objects[[part]], new_data, offered)
  sd <- own$sd %||% rep(NA_real_, nrow(future))
  quantiles <- own$quantiles[, seq_along(probs), drop = FALSE]
  list(own$mean, sd, quantiles %||% normal_quantiles(own$mean, sd, probs))
}

#' @export
engine_fitted.foretide_custom_fit <- function(model, past) {
  # What a forecaster says of its own training rows need not come from earlier rows alone.
  usable <- past$complete & !has_index(model$history)
  predict_usable(list(panel = past, usable = usable), function(rows) {
    engine_forecast(model, past, rows, numeric())[c("mean", "sd")]
  })
}

#' @export
engine_simulate.foretide_custom_fit <- function(model, past, future, nsim) {
  prediction <- if (!has_index(model$history)) engine_forecast(model, past, future, numeric())
  if (is.null(prediction) || any(is.infinite(prediction$sd))) {
    fail("unsupported", c("This model can't draw paths.", i = "{.fn conformalize} adds them."))
  }
  prediction$mean + prediction$sd * standard_normals(nrow(future), nsim)
}

#' @export
engine_tidy.foretide_custom_fit <- function(model, ...) {
  check_no_dots(...)
  tables <- lapply(model$engine$objects, function(object) {
    estimates <- tryCatch(stats::coef(object), error = function(cause) NULL)
    if (!is.numeric(estimates) || !is_named(estimates)) estimates <- set_names(numeric())
    data_frame(term = names(estimates), estimate = unname(estimates), std.error = NA_real_)
  })
  table <- with_wald_tests(vec_rbind(!!!tables, .names_to = "series"))
  if (model$spec$settings$pooled) table[-1L] else table
}

#' @export
engine_glance.foretide_custom_fit <- function(model) {
  engine <- model$engine
  method <- vapply(engine$objects, function(object) class(object)[[1L]], "")
  if (is.null(engine$status)) {
    return(data_frame(method = method[[1L]], nobs = engine$nobs, .status = "ok"))
  }
  method[engine$fallbacks$series] <- as.character(engine$fallbacks$method)
  data_frame(series = seq_along(method), method = method, .status = unname(engine$status))
}
