#' Regression with ARIMA errors
#'
#' Fits `outcome = regression + seasonal ARIMA error` to each series, by exact maximum likelihood.
#' Missing values and gaps are skipped exactly, not filled in.
#'
#' @section Choosing the model:
#' `NA` in an order means "choose it", so `order = c(NA, 0, 0)` is AR(p). With neither `order` nor
#' `seasonal`, everything is chosen. With `order` alone there is no seasonal part.
#'
#' Differencing is chosen first, from what the regressors leave unexplained: one seasonal difference
#' if the season's strength is over 0.64, then ordinary ones while the KPSS test rejects at 5%. The
#' other orders and the drift are chosen by AICc, among models whose roots are clear of the unit
#' circle.
#'
#' The model has a mean if it has no differencing, unless the formula has `0 +`.
#'
#' @section What the verbs give:
#' [tidy()][tidy.foretide_fit] has the terms `ar1`, `ma1`, `sar1`, `sma1` and so on, `(Intercept)`,
#' `drift` and the regressors. Moving average terms enter with a plus sign, as in [stats::arima()].
#'
#' `glance()` has `method`; the orders `p`, `d`, `q`, `P`, `D`, `Q` and `period`; `sigma`, `logLik`,
#' `AIC`, `AICc`, `BIC`, `df` and `nobs` (after differencing); `converged`; and the Ljung-Box test
#' as `ljung_box`, `ljung_box_df` and `ljung_box_p`. The test covers two periods or 10 lags, and at
#' most a fifth of the series. A small `ljung_box_p` means that the errors still have a pattern.
#'
#' Intervals are normal, and treat the coefficients as known unless a regressor is far outside its
#' fitted range. `sigma` is corrected for their number. A fit whose forecasts have diverged from its
#' likelihood falls back to a baseline.
#'
#' @section Limits:
#' The period can be up to 400 steps; for a longer season use `period = 1` and a `fourier()` term.
#' Orders can be up to 50, seasonal orders up to 5, and each kind of differencing up to 3. Gaps
#' make a seasonal model slower, in proportion to its period. In a long series with gaps, the orders
#' are chosen on a filled-in copy, and the chosen model is then estimated on the series itself.
#'
#' @param formula A formula, such as `rides ~ temp`, or `rides ~ 1` for no regressors. See
#'   [formulas].
#' @param order An integer vector `c(p, d, q)`, or `NULL`.
#' @param seasonal An integer vector `c(P, D, Q)`, or `NULL`.
#' @param period A whole number of steps in the season, or `NULL` to take it from the index. 1 turns
#'   seasons off.
#' @param drift A flag: add a straight-line trend? `NULL` chooses, when some order is being chosen
#'   and there is exactly one difference, and otherwise means no.
#' @param stepwise A flag. `TRUE` searches from a few standard models through their neighbours.
#'   `FALSE` tries every combination of orders.
#' @param max_p,max_d,max_q,max_P,max_D,max_Q Whole numbers: the largest orders to choose. `max_P`
#'   and `max_Q` are 2 by default, or 1 for a period over 52.
#' @return A specification, for [fit()][fit.foretide_spec].
#' @family models
#' @examples
#' recent <- subset(chicago_rides, date >= "2015-01-01" & station %in% c("Belmont", "Polk"))
#' model <- model_arima(rides ~ temp + precipitation) |>
#'   fit(recent, index = date, key = station)
#' glance(model)
#'
#' # The airline model
#' model_arima(log(passengers) ~ 1, order = c(0, 1, 1), seasonal = c(0, 1, 1)) |>
#'   fit(AirPassengers) |>
#'   forecast(horizon = 12)
#' @export
# nolint start: object_name_linter.
model_arima <- function(formula, order = NULL, seasonal = NULL, period = NULL, drift = NULL,
                        stepwise = TRUE, max_p = 5, max_d = 2, max_q = 5,
                        max_P = NULL, max_D = 1, max_Q = NULL) {
  # nolint end
  check_orders(order, arima_limits[1:3])
  check_orders(seasonal, arima_limits[4:6])
  check_count(period, max = max_arima_period, allow_null = TRUE)
  check_flag(drift, allow_null = TRUE)
  check_flag(stepwise)
  largest <- list(p = max_p, d = max_d, q = max_q, P = max_P, D = max_D, Q = max_Q)
  for (name in names(largest)) {
    arg <- paste0("max_", name)
    check_count(largest[[name]], 0, arima_limits[[name]], name %in% c("P", "Q"), arg)
  }
  settings <- list(
    order = order, seasonal = seasonal, period = period, drift = drift, stepwise = stepwise
  )
  settings[paste0("max_", names(largest))] <- largest
  new_spec(c("arima", "per_series"), "ARIMA", formula, settings)
}

arima_limits <- c(p = 50, d = 3, q = 50, P = 5, D = 3, Q = 5)
max_arima_period <- 400

check_orders <- function(x, limits, arg = caller_arg(x)) {
  numeric <- is.numeric(x) || is.logical(x) && all(is.na(x))
  valid <- numeric && length(x) == 3L && all(x == trunc(x) & x >= 0 & x <= limits, na.rm = TRUE)
  if (!is.null(x) && !valid) {
    expected <- sprintf("c(%s), each a whole number or NA", toString(names(limits)))
    fail_argument(x, arg, expected, paste0("The largest allowed is c(", toString(limits), ")."))
  }
}

# The orders p, d, q, P, D and Q, with NA for those to choose.
requested_orders <- function(settings) {
  seasonal <- settings$seasonal %||% rep(if (is.null(settings$order)) NA else 0, 3L)
  set_names(as.integer(c(settings$order %||% rep(NA, 3L), seasonal)), names(arima_limits))
}

#' @export
is_stated.foretide_arima <- function(spec) {
  !anyNA(requested_orders(spec$settings))
}

#' @export
seasonal_period.foretide_arima_engine <- function(engine) {
  if (all(requested_orders(engine$spec$settings)[4:6] %in% 0L)) 1 else NextMethod()
}

# As `as_settings()` in src/arima.cpp reads them.
arima_settings <- function(engine, timeline) {
  settings <- engine$spec$settings
  orders <- requested_orders(settings)
  period <- seasonal_period(engine)
  check_arima_period(period, orders, settings, timeline)
  if (period == 1) orders[4:6] <- 0L
  largest <- vapply(names(orders), function(name) {
    as.integer(settings[[paste0("max_", name)]] %||% if (period > 52) 1L else 2L)
  }, 0L)
  list(
    least = orders %|% 0L, most = orders %|% largest,
    # The residuals of a model without seasons are still tested over the data's season.
    period = min(seasonal_period.default(engine), max_arima_period),
    intercept = attr(engine$blueprint$terms, "intercept") == 1L,
    drift = settings$drift %||% if (!anyNA(orders)) FALSE, stepwise = settings$stepwise
  )
}

check_arima_period <- function(period, orders, settings, timeline) {
  step <- describe_step(timeline)
  if (period > max_arima_period) {
    fail("period", c(
      "Steps of {step} suggest a period of {period}, and ARIMA's limit is {max_arima_period}.",
      i = "Set {.code period = 1} and add {.code fourier({period}, 4)} to the formula."
    ))
  }
  if (period == 1 && is.null(settings$period) && any(orders[4:6] > 0L, na.rm = TRUE)) {
    fail("period", c(
      "{.arg seasonal} needs a period, and steps of {step} suggest none.",
      i = "Give the number of steps in a season as {.arg period}."
    ))
  }
}

#' @export
series_fit.foretide_arima_engine <- function(engine, past, series) {
  settings <- arima_settings(engine, timeline_of(past$panel))
  fits <- arima_fit(past, series, settings, new_runtime("Fitting ARIMA models"))
  fits$status <- c("ok", "too short", "no finite likelihood")[fits$status + 1L]
  terms <- c("(Intercept)", "drift", colnames(past$x))
  colnames(fits$regression) <- colnames(fits$aliased) <- terms
  fits <- new_data_frame(c(list(series = series), fits))
  fits$status[has_diverged(fits, past)] <- "diverged"
  fits
}

# Beside a unit root, rounding can carry the forecasts' filter far from the likelihood's. Its errors
# are then not the size that `sigma` says.
has_diverged <- function(fits, past) {
  checked <- vec_slice(fits, fits$status == "ok" & fits$sigma > 0 & fits$p + fits$P > 0)
  fitted <- arima_predict(checked, past, past, NULL, new_runtime("Checking the fits"))
  errors <- (past$y - fitted$mean) / fitted$sd
  sizes <- root_mean_squares(errors, past$series * !is.na(errors), length(past$ends))
  (sizes[fits$series] > 3) %|% FALSE
}

#' @export
series_predict.foretide_arima_engine <- function(engine, fits, past, target, shocks) {
  arima_predict(fits, past, target, shocks, new_runtime("Forecasting"))
}

#' @export
series_tidy.foretide_arima_engine <- function(engine, fits) {
  counts <- rbind(fits$p, fits$q, fits$P, fits$Q)
  arma_terms <- paste0(rep(c("ar", "ma", "sar", "sma")[row(counts)], counts), sequence(counts))
  estimates <- t(cbind(fits$arma, fits$regression))
  used <- !is.na(estimates)
  position <- row(used)[used] - ncol(fits$arma)
  term <- colnames(fits$regression)[pmax(position, 1L)]
  data_frame(
    series = fits$series[col(used)[used]], term = replace(term, position <= 0L, arma_terms),
    estimate = estimates[used], std.error = t(cbind(fits$arma_se, fits$regression_se))[used]
  )
}

#' @export
series_glance.foretide_arima_engine <- function(engine, fits) {
  n_arma <- fits$p + fits$q + fits$P + fits$Q
  df <- n_arma + as.integer(rowSums(!is.na(fits$regression))) + 1L
  test_df <- replace(fits$ljung_box_lags - n_arma, is.na(fits$ljung_box), NA)
  data_frame(
    series = fits$series, method = arima_labels(fits), fits[names(arima_limits)],
    period = as.integer(seasonal_period(engine)), sigma = fits$sigma,
    information_criteria(fits$logLik, df, fits$nobs),
    ljung_box = fits$ljung_box %|% NA_real_, ljung_box_df = test_df,
    ljung_box_p = stats::pchisq(fits$ljung_box, test_df, lower.tail = FALSE) %|% NA_real_,
    converged = fits$converged
  )
}

arima_labels <- function(fits) {
  season <- sprintf("(%d,%d,%d)[%d]", fits$P, fits$D, fits$Q, fits$period)
  paste0(
    sprintf("ARIMA(%d,%d,%d)", fits$p, fits$d, fits$q),
    ifelse(fits$P + fits$D + fits$Q > 0L, season, ""),
    ifelse(is.na(fits$regression[, 2L]), "", " with drift")
  )
}
