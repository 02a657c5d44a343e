# What a trained GRU says: its forecasts, and its attention.

# A matrix with a column for each of the network's outputs.
gru_forecasts <- function(engine, past, targets) {
  learnt <- engine$learnt
  rows <- series_rows(past, learnt$period)
  later <- if (!is.null(later_of(targets))) series_rows(later_of(targets), learnt$period)
  series <- targets$series
  from <- rows$step[targets$origin]
  # The hour that is lived twice is no later on the clock than its origin.
  ahead <- pmax((later %||% rows)$step[targets$row] - from, 1)
  grid <- gru_grid(engine, rows, group_max(from + ahead, series, n_series(past)), later)
  place <- grid$offset[series] + from
  window <- vec_group_id(place)
  origins <- list(place = vec_unique(place), steps = group_max(ahead, window))
  paths <- gru_predict(learnt$shape, grid, origins, learnt$weights, new_runtime("Forecasting"))
  scaled <- paths[(cumsum(origins$steps) - origins$steps)[window] + ahead, , drop = FALSE]
  check_finite_forecasts(scaled, attr(past, "keys"), series)
  learnt$scales$centre[series] + learnt$scales$spread[series] * scaled
}

check_finite_forecasts <- function(values, keys, series) {
  series <- unique(series[rowSums(!is.finite(values)) > 0])
  if (length(series) > 0L) {
    fail("diverged", c(
      "The forecasts for {name_series(keys, series)} grow without bound.",
      i = "Forecast fewer steps, or fit with a longer {.arg horizon} or a lower {.arg learn_rate}."
    ))
  }
}

#' @export
forecast_targets.foretide_gru_engine <- function(engine, past, targets, probs) {
  values <- gru_forecasts(engine, past, targets)
  if (ncol(values) == 1L) {
    return(dist_normal(values[, 1L]))
  }
  levels <- engine$learnt$shape$levels
  # Sorting mends quantiles that cross.
  values <- sort_rows(values)
  sd <- (values[, ncol(values)] - values[, 1L]) / diff(stats::qnorm(range(levels)))
  dist <- dist_normal(values[, engine$learnt$shape$central], sd)
  dist_with_grid(dist, between_quantiles(values, levels, probs), probs)
}

# Averaged over the windows that end in the last season of each series, or its last seven steps.
attention_weights <- function(engine, past) {
  learnt <- engine$learnt
  shape <- learnt$shape
  if (engine$spec$settings$attention == "none" || length(learnt$weights) == 0L) {
    fail("unsupported", "This model has no attention weights.")
  }
  rows <- series_rows(past, learnt$period)
  last <- replace(rows$step[latest_rows(past)], learnt$status != "ok", NA)
  grid <- gru_grid(engine, rows, last + shape$horizon)
  ends <- which(!is.na(rows$y) & rows$step > last[rows$series] - max(learnt$period, 7))
  place <- grid$offset[rows$series[ends]] + rows$step[ends]
  origins <- list(place = place, steps = rep(shape$horizon, length(place)))
  data_frame(
    horizon = rep(seq_len(shape$horizon), each = shape$lookback),
    lag = rep(rev(seq_len(shape$lookback)) - 1L, shape$horizon),
    weight = gru_attention(shape, grid, origins, learnt$weights, new_runtime("Attending"))
  )
}
