#' Combine forecasting models
#'
#' An average of different models is usually more accurate than the one you would have picked.
#'
#' The members are first fitted without the last stretch of each series (as long as in
#' [conformalize()]), and forecast it from every origin. Their errors there give the weights, and
#' those of the combination give conformal intervals. The members are then fitted again to all the
#' rows.
#'
#' @section Weights:
#' Each series has its own weights for near and far horizons. They fall steeply with a member's mean
#' absolute error. The fewer errors a series has, the more its weights are shrunk towards those of
#' the whole panel, and those towards equal. A member under 2% is left out, as is one that fell back
#' to a baseline in a series that another could fit.
#'
#' @section What the verbs give:
#' `print()` and `tidy(model, type = "leaderboard")` rank the members and their combination by the
#' inner backtest: `mae`; `relative_mae`, the geometric mean over series of the error as a multiple
#' of the combination's; and the mean `weight`. Learnt weights have seen those errors, which
#' flatters the combination a little: [backtest()] gives an untouched figure.
#'
#' [tidy()][tidy.foretide_fit] has each series' weights as `estimate`, with the member as `term`,
#' for horizons `from` one step `to` another. `coef()` has those for the nearest horizons.
#' `glance()` has `method` (the members with most weight), the inner backtest's `mae`, and `nobs`.
#'
#' @section Limits:
#' An ensemble needs an index, and takes no `weights` in `fit()`. It forecasts only rows that every
#' member could, in series that it was fitted to. Fitting takes about twice as long as fitting each
#' member once.
#'
#' @param specs A list of two or more specifications with the same outcome column, best named.
#'   Their formulas and transforms may differ.
#' @param method A string: `"weighted"`, `"mean"` or `"median"`.
#' @param horizon A whole number: the most steps ahead that you will forecast. By default intervals
#'   are calibrated as far as in [conformalize()], and weights as far as the held-out stretch goes.
#'   [backtest()] sets it for you.
#' @return A specification, for [fit()][fit.foretide_spec].
#' @family models
#' @examples
#' specs <- list(
#'   ets = model_ets(passengers ~ 1), theta = model_theta(passengers ~ 1),
#'   arima = model_arima(log(passengers) ~ 1)
#' )
#' model <- fit(model_ensemble(specs), AirPassengers)
#' model
#' forecast(model, horizon = 12, level = 0.8)
#' @export
model_ensemble <- function(specs, method = "weighted", horizon = NULL) {
  if (!is_spec_list(specs) || length(specs) < 2L) {
    fail_argument(specs, "specs", "a list of two or more specifications")
  }
  check_choice(method, c("weighted", "mean", "median"))
  check_count(horizon, max = max_horizon, allow_null = TRUE)
  titles <- vapply(specs, `[[`, "", "title")
  labels <- ifelse(names2(specs) == "", titles, names2(specs))
  names(specs) <- make.unique(c("combined", labels), " ")[-1L]
  formula <- new_formula(sym(shared_outcome(specs)), 1, baseenv())
  spec <- new_spec("ensemble", "Ensemble", formula, list(method = method, horizon = horizon))
  spec$members <- specs
  spec
}

#' @export
fit_input.foretide_ensemble <- function(spec, input, strict = FALSE) {
  roles <- c(input$key, input$index, parse_outcome(spec$formula)$name)
  fit_input.default(settle_members(spec, names(input$data), roles), input, strict)
}

#' @export
print.foretide_ensemble <- function(x, ...) {
  NextMethod()
  cli::cat_line(describe_members(x$members))
  invisible(x)
}

describe_members <- function(specs) {
  formulas <- vapply(specs, function(spec) deparse1(spec$formula), "")
  sprintf("  %s: %s, %s", names(specs), vapply(specs, `[[`, "", "title"), formulas)
}

#' @export
engine_tidy.foretide_ensemble_fit <- function(model, type = "weights", ...) {
  check_no_dots(...)
  check_choice(type, c("weights", "leaderboard"))
  if (type == "weights") weight_table(model) else member_ranking(model)
}

weight_table <- function(model) {
  weights <- model$engine$weights
  bands <- model$engine$bands
  place <- as.vector(row(weights)) - 1L
  band <- place %/% n_series(model) + 1L
  table <- data_frame(
    series = place %% n_series(model) + 1L, from = c(0, bands)[band] + 1, to = bands[band],
    term = colnames(weights)[col(weights)], estimate = as.vector(weights), std.error = NA_real_
  )
  vec_slice(table, order(table$series, table$from))
}

member_ranking <- function(model) {
  errors <- model$engine$errors
  ratios <- log(errors / errors[, "combined"])
  ratios <- ratios[is.finite(rowSums(ratios)), , drop = FALSE]
  table <- data_frame(
    .model = colnames(errors), mae = unname(colMeans(errors, na.rm = TRUE)) %|% NA_real_,
    relative_mae = unname(exp(colMeans(ratios))) %|% NA_real_,
    weight = c(unname(colMeans(model$engine$weights)), NA)
  )
  vec_slice(table, order(table$relative_mae))
}

#' @export
engine_glance.foretide_ensemble_fit <- function(model) {
  engine <- model$engine
  series <- seq_len(n_series(model))
  weights <- series_weights(engine$weights, n_series(model))
  leaders <- apply(weights, 1L, function(weight) {
    paste(names(utils::head(sort(weight[weight > 0], decreasing = TRUE), 3L)), collapse = " + ")
  })
  data_frame(
    series = series, method = unname(leaders), mae = unname(engine$errors[, "combined"]),
    nobs = engine$nobs, .status = engine$status
  )
}

#' @export
coef.foretide_ensemble_fit <- function(object, ...) {
  check_no_dots(...)
  model <- open_fit(object)
  weights <- model$engine$weights[seq_len(n_series(model)), , drop = FALSE]
  if (length(model$history$key) == 0L) {
    return(weights[1L, ])
  }
  rownames(weights) <- series_labels(model$history$keys)
  weights
}

#' @export
print.foretide_ensemble_fit <- function(x, ...) {
  model <- open_fit(x)
  cli::cat_line(c(describe_fit(model), describe_members(model$spec$members), "Inner backtest:"))
  print_table(member_ranking(model), most = 20L)
  fallbacks <- sum(model$engine$status != "ok")
  if (fallbacks > 0L) cli::cat_line(fallbacks, " series fell back to a baseline: see glance().")
  invisible(x)
}

#' @export
summary.foretide_ensemble_fit <- function(object, ...) {
  model <- open_fit(object)
  new_summary(model, leaderboard = tidy(model, type = "leaderboard"), statistics = glance(model))
}
