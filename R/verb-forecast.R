#' Forecast from a fitted model
#'
#' Each row's horizon comes from its time stamp, so `new_data` may skip steps, cover only some of
#' the series and come in any order. If it holds the outcome, that is carried along for scoring and
#' never read.
#'
#' A row gets `NA`, with a warning, if one of its regressors is missing, or if it asks for a weekday
#' or a factor level that its series never had.
#'
#' @param object A fitted model.
#' @param new_data A data frame of future rows, with the index, the key and any regressors.
#' @param horizon A whole number of steps, in place of `new_data`, for a model that needs no future
#'   regressors. Each series continues from its own last observation, leaving out weekdays on which
#'   it does not run.
#' @param level A number between 0 and 1: the coverage of the prediction interval.
#' @param quantile_levels A numeric vector of probabilities. `c(0.1, 0.975)` adds the columns
#'   `.pred_q10` and `.pred_q97.5`.
#' @param ... Not used.
#' @return A tibble: the rows of `new_data`, in their order, with `.horizon` (steps since the
#'   series was last observed), `.pred`, `.pred_lower` and `.pred_upper`. It remembers the training
#'   outcomes, for [autoplot()][autoplot.foretide_forecast] and [score_mase()].
#' @examples
#' past <- subset(chicago_rides, date >= "2016-01-01" & date < "2016-08-01")
#' future <- subset(chicago_rides, date >= "2016-08-01")
#' spec <- model_arima(rides ~ temp, order = c(1, 0, 0), seasonal = c(0, 1, 1))
#' fit(spec, past, index = date, key = station) |>
#'   forecast(future, level = 0.9)
#'
#' fit(model_baseline(rides ~ 1), past, index = date, key = station) |>
#'   forecast(horizon = 7, quantile_levels = c(0.1, 0.9))
#' @export
forecast.foretide_fit <- function(object, new_data = NULL, horizon = NULL, level = 0.95,
                                  quantile_levels = NULL, ...) {
  check_no_dots(...)
  model <- open_fit(object)
  check_probabilities(level, single = TRUE)
  check_probabilities(quantile_levels %||% numeric(), arg = "quantile_levels")
  if (!has_index(model$history)) {
    fail("no_index", "This model was fitted without an {.arg index}. Use {.fn predict}.")
  }
  future <- prepare_future(model, new_data, horizon)
  probs <- c(interval_probs(level), quantile_probs(quantile_levels))
  added <- c(
    list(.horizon = unsort(future$panel$horizon, future$panel)),
    prediction_columns(model, future, probs)
  )
  new_forecast(add_columns(future$data, added), model, level)
}

interval_probs <- function(level) {
  c(.pred_lower = (1 - level) / 2, .pred_upper = (1 + level) / 2)
}

quantile_probs <- function(levels) {
  levels <- unique(as.double(levels))
  set_names(levels, sprintf(".pred_q%.10g", 100 * levels))
}

#' The `.pred` column and a column for each named probability, in the user's row order
#'
#' @param model A fitted model.
#' @param future A list from `prepare_future()`.
#' @param probs A named numeric vector.
#' @param of_mean A flag: are the quantiles of the estimated mean, not of the outcome?
#' @noRd
prediction_columns <- function(model, future, probs, of_mean = FALSE) {
  panel <- future$panel
  prediction <- predict_usable(future, function(rows) {
    engine_forecast(model, past_panel(model), rows, unname(probs))
  })
  unknown <- future$usable & is.na(prediction$mean)
  warn_no_forecast(
    panel$row[unknown], rep("their series has no observations to go on", sum(unknown))
  )
  outcome <- model$blueprint$outcome
  quantiles <- if (of_mean) {
    mean_quantiles(model, prediction, panel$offset, probs)
  } else if (length(probs) > 0L) {
    outcome_quantiles(prediction, outcome, panel$offset, unname(probs))
  }
  columns <- lapply(set_names(seq_along(probs), names(probs)), function(j) quantiles[, j])
  mean <- outcome_mean(prediction, outcome, panel$offset)
  unsort(new_data_frame(c(list(.pred = mean), columns)), panel)
}

mean_quantiles <- function(model, prediction, offset, probs) {
  if (is.null(prediction$se)) {
    fail("unsupported", c(
      "{model$spec$title} models give no confidence interval for the mean.",
      i = "Use {.code type = \"pred_int\"} for an interval that holds the outcome."
    ))
  }
  df <- model$engine$df_residual
  prediction$mean <- normal_quantiles(prediction$mean, prediction$se, unname(probs), df)
  outcome_mean(prediction, model$blueprint$outcome, offset)
}

add_columns <- function(data, added) {
  as_tidy(c(.subset(data, !names(data) %in% names(added)), added))
}

new_forecast <- function(rows, model, level) {
  structure(
    rows,
    training = outcome_history(model), level = level, class = c("foretide_forecast", class(rows))
  )
}

forecast_training <- function(ahead, arg) {
  training <- attr(ahead, "training")
  if (is.null(training) || nrow(ahead) == 0L) {
    fail("argument", "{.arg {arg}} must be rows of a forecast, with all of their columns.")
  }
  training
}

# The model's history, cut down to its outcome.
outcome_history <- function(model) {
  history <- model$history
  history$outcome <- model$blueprint$outcome$name
  history$transform <- model$blueprint$outcome$transform
  history$data <- history$data[c(history$index, history$outcome)]
  history
}
