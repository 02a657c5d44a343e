# Every verb of a GRU comes down to gru_forecasts(): a forecast for each target from a given origin.

#' Forecast each target from its origin
#'
#' @param model A fitted GRU.
#' @param past Its panel.
#' @param origin An integer vector: for each target, the observed row of `past` to forecast from.
#' @param target An integer vector of rows of `future` if that is given, and otherwise of `past`.
#' @param future A panel, or `NULL`.
#' @return A matrix with a column for each of the network's outputs. It is `NA` for the series that
#'   fell back to a baseline.
#' @noRd
gru_forecasts <- function(model, past, origin, target, future = NULL) {
  engine <- model$engine
  values <- matrix(NA_real_, length(origin), length(engine$shape$levels))
  own <- which(engine$status[past$series[origin]] == "ok")
  if (length(own) == 0L) {
    return(values)
  }
  rows <- gru_rows(model, past)
  later <- if (!is.null(future)) gru_rows(model, future)
  series <- rows$series[origin[own]]
  from <- rows$step[origin[own]]
  # The hour that is lived twice is no later on the clock than its origin.
  ahead <- pmax((later %||% rows)$step[target[own]] - from, 1)
  grid <- gru_grid(model, rows, group_max(from + ahead, series, n_series(model)), later)
  place <- grid$offset[series] + from
  window <- vec_group_id(place)
  origins <- list(place = vec_unique(place), steps = group_max(ahead, window))
  paths <- gru_predict(engine$shape, grid, origins, engine$weights, new_runtime("Forecasting"))
  scaled <- paths[(cumsum(origins$steps) - origins$steps)[window] + ahead, , drop = FALSE]
  check_finite_forecasts(scaled, model, series)
  values[own, ] <- engine$scales$centre[series] + engine$scales$spread[series] * scaled
  values
}

check_finite_forecasts <- function(values, model, series) {
  series <- unique(series[rowSums(!is.finite(values)) > 0])
  if (length(series) > 0L) {
    fail("diverged", c(
      "The forecasts for {name_series(model$history$keys, series)} grow without bound.",
      i = "Forecast fewer steps, or fit with a longer {.arg horizon} or a lower {.arg learn_rate}."
    ))
  }
}

# The `mean`. Under the quantile loss, also the network's own `quantiles` and the `sd` they imply.
as_prediction <- function(values, shape) {
  prediction <- list(mean = values[, shape$central])
  if (ncol(values) > 1L) {
    # Sorting mends quantiles that cross.
    sorted <- matrix(values[order(row(values), values)], nrow(values), ncol(values), byrow = TRUE)
    prediction$mean <- sorted[, shape$central]
    width <- sorted[, ncol(sorted)] - sorted[, 1L]
    prediction$sd <- width / diff(stats::qnorm(range(shape$levels)))
    prediction$quantiles <- sorted
  }
  prediction
}

# Puts the baseline's answers in the rows of the series that fell back to one. `baseline` makes
# them, and is evaluated only if there are any.
with_fallbacks <- function(prediction, model, series, baseline) {
  rows <- model$engine$status[series] != "ok"
  if (!any(rows)) {
    return(prediction)
  }
  stand_in <- function(own, other) vec_assign(own, rows, vec_slice(other, rows))
  Map(stand_in, prediction, baseline[names(prediction)])
}

fallback_rows <- function(model, past, target, shocks = NULL, origin = NULL) {
  rows <- series_rows(model, past)
  target <- series_rows(model, target)
  if (!is.null(origin)) target$origin <- rows$step[origin]
  predict_baselines(model$engine$fallbacks, rows, target, shocks)
}

# Each row of `past` as the target of the observed row before it, if it has one.
previous_windows <- function(past) {
  rows <- seq_len(nrow(past))
  origin <- c(0L, cummax(rows * !is.na(past$y)))[rows]
  kept <- c(0L, past$series)[origin + 1L] == past$series
  data_frame(origin = origin[kept], target = rows[kept])
}

latest_rows <- function(past, n) {
  seen <- which(!is.na(past$y))
  replace(rep(NA_integer_, n), past$series[seen], seen)
}

predict_future <- function(model, past, future) {
  origin <- latest_rows(past, n_series(model))[future$series]
  values <- gru_forecasts(model, past, origin, seq_len(nrow(future)), future)
  as_prediction(values, model$engine$shape)
}

#' @export
engine_roll.foretide_gru_fit <- function(model, past, windows, since) {
  values <- gru_forecasts(model, past, windows$origin, windows$target)
  prediction <- as_prediction(values, model$engine$shape)
  prediction$quantiles <- NULL
  with_fallbacks(
    prediction, model, past$series[windows$target],
    fallback_rows(model, past, vec_slice(past, windows$target), origin = windows$origin)
  )
}

#' @export
engine_forecast.foretide_gru_fit <- function(model, past, future, probs) {
  engine <- model$engine
  prediction <- predict_future(model, past, future)
  if (model$spec$settings$intervals == "quantile") {
    prediction$quantiles <- between_quantiles(prediction$quantiles, engine$shape$levels, probs)
  } else if (any(engine$status[future$series] == "ok")) {
    prediction$quantiles <- NULL
    prediction <- calibrated_forecast(engine$calibration, prediction, future, probs)
  } else {
    # Every row has a baseline, or there are no rows: the calibration has nothing to say.
    prediction$sd <- prediction$mean
    prediction$quantiles <- matrix(NA_real_, nrow(future), length(probs))
  }
  with_fallbacks(prediction, model, future$series, {
    baseline <- fallback_rows(model, past, future)
    c(baseline, list(quantiles = normal_quantiles(baseline$mean, baseline$sd, probs)))
  })
}

# Reads `probs` off the quantiles at `levels`, along straight lines on a normal probability plot.
between_quantiles <- function(quantiles, levels, probs) {
  z <- stats::qnorm(levels)
  left <- findInterval(probs, levels, all.inside = TRUE)
  share <- rep((stats::qnorm(probs) - z[left]) / diff(z)[left], each = nrow(quantiles))
  (1 - share) * quantiles[, left, drop = FALSE] + share * quantiles[, left + 1L, drop = FALSE]
}

#' @export
engine_fitted.foretide_gru_fit <- function(model, past) {
  windows <- previous_windows(past)
  windows <- vec_slice(windows, past$complete[windows$target])
  values <- gru_forecasts(model, past, windows$origin, windows$target)
  own <- as_prediction(values, model$engine$shape)
  prediction <- list(
    mean = replace(rep(NA_real_, nrow(past)), windows$target, own$mean),
    sd = model$engine$statistics$sigma[past$series]
  )
  if (!is.null(own$sd)) prediction$sd[windows$target] <- own$sd
  with_fallbacks(prediction, model, past$series, fallback_rows(model, past, past))
}

#' @export
engine_simulate.foretide_gru_fit <- function(model, past, future, nsim) {
  paths_with_fallbacks(model, past, future, nsim, predict_future(model, past, future))
}

# `prediction` is evaluated only if some series has not fallen back to a baseline.
paths_with_fallbacks <- function(model, past, future, nsim, prediction) {
  paths <- if (any(model$engine$status[future$series] == "ok")) {
    calibrated_paths(model$engine$calibration, prediction, future, nsim)
  } else {
    matrix(NA_real_, nrow(future), nsim)
  }
  with_fallbacks(list(paths = paths), model, future$series, {
    fallback_rows(model, past, future, matrix(stats::rnorm(length(paths)), ncol = nsim))
  })$paths
}

#' @export
engine_advance.foretide_gru_fit <- function(model, past, is_new) {
  engine <- model$engine
  engine$calibration <- advance_calibration(engine$calibration, model, past)
  engine
}
