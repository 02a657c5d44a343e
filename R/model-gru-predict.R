# What a trained GRU says: its forecasts, and its attention.

# A matrix with a column for each of the network's outputs. The arguments are forecast_targets()'s.
gru_forecasts <- function(model, past, origin, target, future) {
  engine <- model$engine
  values <- matrix(NA_real_, length(origin), length(engine$shape$levels))
  own <- which(engine$status[past$series[origin]] == "ok")
  if (length(own) == 0L) {
    return(values)
  }
  rows <- series_rows(model, past)
  later <- if (!is.null(future)) series_rows(model, future)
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

#' @export
forecast_targets.foretide_gru_fit <- function(model, past, origin, target, future = NULL,
                                              probs = NULL) {
  values <- gru_forecasts(model, past, origin, target, future)
  if (ncol(values) == 1L) {
    return(list(mean = values[, 1L]))
  }
  shape <- model$engine$shape
  # Sorting mends quantiles that cross.
  values <- sort_rows(values)
  width <- values[, ncol(values)] - values[, 1L]
  prediction <- list(
    mean = values[, shape$central], sd = width / diff(stats::qnorm(range(shape$levels)))
  )
  if (!is.null(probs) && model$spec$settings$interval == "quantile") {
    prediction$quantiles <- between_quantiles(values, shape$levels, probs)
  }
  prediction
}

# Averaged over the windows that end in the last season of each series, or its last seven steps.
attention_weights <- function(model, past) {
  engine <- model$engine
  shape <- engine$shape
  if (model$spec$settings$attention == "none" || length(engine$weights) == 0L) {
    fail("unsupported", "This model has no attention weights.")
  }
  rows <- series_rows(model, past)
  last <- replace(rows$step[latest_rows(past, n_series(model))], engine$status != "ok", NA)
  grid <- gru_grid(model, rows, last + shape$horizon)
  ends <- which(!is.na(rows$y) & rows$step > last[rows$series] - max(engine$period, 7))
  place <- grid$offset[rows$series[ends]] + rows$step[ends]
  origins <- list(place = place, steps = rep(shape$horizon, length(place)))
  data_frame(
    horizon = rep(seq_len(shape$horizon), each = shape$lookback),
    lag = rep(rev(seq_len(shape$lookback)) - 1L, shape$horizon),
    weight = gru_attention(shape, grid, origins, engine$weights, new_runtime("Attending"))
  )
}
