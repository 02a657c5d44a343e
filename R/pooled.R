# One forecaster for the whole panel, over any learner of tables (the family "pooled"). It forecasts
# each horizon directly, from the features in pooled-features.R. It reads the settings `period`,
# `horizon` and `holidays`, and the model supplies the three generics below. Its engine has:
#   seasons, cycles  see pooled_seasons() and calendar_cycles()
#   centre, unit     for each series, what its outcome is measured from, and in
#   horizon          the longest that was learnt
#   learner          plain data from learner_fit(); NULL if no series could be fitted
#   calibration      see calibration.R
#   statistics       for each series, `sigma` and `nobs`
#   status, fallbacks  as in per-series.R

# `training` and `validation` are lists of a matrix `x`, a vector `y`, any `weights`, and
# `categorical`: the columns of `x` that hold codes from 1. `validation` may have no rows.
learner_fit <- function(model, training, validation) {
  UseMethod("learner_fit")
}

# Learns from all the `rows`, now that validation has shown for how long.
learner_refit <- function(model, learner, rows) {
  UseMethod("learner_refit")
}

learner_predict <- function(model, learner, x) {
  UseMethod("learner_predict")
}

# The model's own `family` stays in front, so that its methods come first.
as_pooled <- function(spec, family) {
  spec$can <- character()
  class(spec) <- union(c(family, "foretide_pooled"), class(spec))
  spec
}

learner_rows <- function(rows, kept) {
  sliced <- intersect(c("x", "y", "weights"), names(rows))
  replace(rows, sliced, lapply(rows[sliced], vec_slice, kept))
}

# Small panels show each target from more origins, and large ones are thinned.
pooled_row_range <- c(5e4, 3e5)
pooled_batch_size <- 1e5

#' @export
seasonal_period.foretide_pooled_fit <- function(model) {
  model$engine$period %||% model$spec$settings$period %||% supported_period(model$history)
}

#' @export
engine_fit.foretide_pooled_fit <- function(model, past) {
  model$engine <- prepare_pooled(model, past)
  settings <- calibration_settings(model, model$spec$settings$horizon)
  since <- training_ends(model, past, settings$steps, share = 1 / 5)
  rows <- pooled_training_rows(model, past)
  held_out <- (past$step > since[past$series])[rows$target]
  if (all(held_out)) {
    model$engine$status[model$engine$status == "ok"] <- "too short"
  } else {
    model$engine$learner <-
      learner_fit(model, learner_rows(rows, !held_out), learner_rows(rows, held_out))
  }
  status <- model$engine$status
  if (any(status != "ok")) model$engine$fallbacks <- fit_fallbacks(model, past, status)
  engine <- model$engine
  engine$calibration <- new_calibration(model, past, since, settings)
  engine$calibration$since <- engine$calibration$last
  engine$statistics <- one_step_errors(model, past, since)
  if (!all(held_out)) engine$learner <- learner_refit(model, engine$learner, rows)
  engine
}

# The steps from each series' first row to its last.
series_spans <- function(rows) {
  group_max(rows$step, rows$series) - group_min(rows$step, rows$series) + 1
}

prepare_pooled <- function(model, past) {
  calendar <- model$history$calendar
  period <- seasonal_period(model)
  n <- n_series(model)
  span <- max(series_spans(past), na.rm = TRUE)
  scales <- series_scales(past, n, period)
  status <- screen_series(past, n)
  status[status == "ok" & scales$n_changes < 4L] <- "too short"
  cycles <- calendar_cycles(calendar, span, period)
  cycles$waves <- pmin(cycles$waves, 2)
  list(
    period = period, seasons = pooled_seasons(calendar, period, span), cycles = cycles,
    centre = scales$centre, unit = scales$spread * scales$change, status = status,
    horizon = model$spec$settings$horizon %||% ceiling(min(span / 4, 100 * period))
  )
}

# Rows for the learner, with each one's `target` in `past`. Horizons are spread evenly on a
# logarithmic scale, by the golden ratio.
pooled_training_rows <- function(model, past) {
  engine <- model$engine
  rows <- series_rows(model, past)
  usable <- which(!is.na(rows$y) & engine$status[past$series] == "ok")
  if (length(usable) == 0L) {
    return(list(target = integer()))
  }
  n <- length(usable)
  count <- min(max(2 * n, pooled_row_range[[1L]]), 8 * n, pooled_row_range[[2L]])
  target <- usable[ceiling(seq_len(count) * (n / count) - 1e-6)]
  memory <- pooled_memory(model, past)
  pairs <- data_frame(series = past$series[target], step = rows$step[target])
  room <- pmin(pairs$step - memory$first[pairs$series] - memory$period + 1, engine$horizon)
  pairs$origin <- pairs$step - floor((pmax(room, 0) + 1)^((seq_len(count) * 0.6180339887) %% 1))
  pairs <- vec_slice(pairs, room >= 1)
  target <- target[room >= 1]
  features <- pooled_features(memory, pairs, known_features(model, vec_slice(past, target)), engine)
  y <- (rows$y[target] - engine$centre[pairs$series]) / engine$unit[pairs$series] - features$base
  codes <- c(1L, if (!is.null(model$spec$settings$holidays)) ncol(features$x) - 3L)
  list(x = features$x, y = without_noise(y), categorical = codes, target = target)
}

# Forecasts the rows `target` of `panel` from the rows `origin` of `past`. Series that fell back to
# a baseline get NA.
pooled_forecasts <- function(model, past, origin, panel, target) {
  engine <- model$engine
  values <- rep(NA_real_, length(target))
  own <- which(engine$status[panel$series[target]] == "ok")
  if (length(own) == 0L) {
    return(values)
  }
  memory <- pooled_memory(model, past)
  known <- known_features(model, panel)
  pairs <- data_frame(
    series = panel$series[target], origin = series_rows(model, past)$step[origin],
    step = series_rows(model, panel)$step[target]
  )
  # The hour that is lived twice is no later on the clock than its origin.
  pairs$origin <- pmin(pairs$origin, pairs$step - 1)
  batches <- vec_group_loc(seq_along(own) %/% pooled_batch_size)$loc
  for (i in cli::cli_progress_along(batches, "Forecasting")) {
    rows <- own[batches[[i]]]
    batch <- vec_slice(pairs, rows)
    features <- pooled_features(memory, batch, vec_slice(known, target[rows]), engine)
    values[rows] <- features$base + learner_predict(model, engine$learner, features$x)
  }
  engine$centre[pairs$series] + engine$unit[pairs$series] * values
}

#' @export
engine_roll.foretide_pooled_fit <- function(model, past, windows, since) {
  with_fallbacks(
    list(mean = pooled_forecasts(model, past, windows$origin, past, windows$target)),
    model, past$series[windows$target],
    fallback_rows(model, past, vec_slice(past, windows$target), origin = windows$origin)
  )
}

pooled_future <- function(model, past, future) {
  origin <- latest_rows(past, n_series(model))[future$series]
  list(mean = pooled_forecasts(model, past, origin, future, seq_len(nrow(future))))
}

#' @export
engine_forecast.foretide_pooled_fit <- function(model, past, future, probs) {
  if (!any(model$engine$status[future$series] == "ok") && !is.null(model$engine$fallbacks)) {
    return(fallback_rows(model, past, future))
  }
  prediction <- pooled_future(model, past, future)
  prediction <- calibrated_forecast(model$engine$calibration, prediction, future, probs)
  with_fallbacks(prediction, model, future$series, {
    baseline <- fallback_rows(model, past, future)
    c(baseline, list(quantiles = normal_quantiles(baseline$mean, baseline$sd, probs)))
  })
}

#' @export
engine_fitted.foretide_pooled_fit <- function(model, past) {
  windows <- previous_windows(past)
  windows <- vec_slice(windows, past$complete[windows$target])
  mean <- pooled_forecasts(model, past, windows$origin, past, windows$target)
  prediction <- list(
    mean = replace(rep(NA_real_, nrow(past)), windows$target, mean),
    sd = model$engine$statistics$sigma[past$series]
  )
  with_fallbacks(prediction, model, past$series, fallback_rows(model, past, past))
}

#' @export
engine_simulate.foretide_pooled_fit <- function(model, past, future, nsim) {
  paths_with_fallbacks(model, past, future, nsim, pooled_future(model, past, future))
}

#' @export
engine_advance.foretide_pooled_fit <- function(model, past, is_new) {
  engine <- model$engine
  engine$calibration <- advance_calibration(engine$calibration, model, past)
  engine
}

#' @export
engine_glance.foretide_pooled_fit <- function(model) {
  engine <- model$engine
  table <- data_frame(
    series = seq_along(engine$status), method = model$spec$title, engine$statistics,
    .status = engine$status
  )
  if (!is.null(engine$fallbacks)) {
    table[engine$fallbacks$series, c("method", "sigma")] <- engine$fallbacks[c("method", "sigma")]
  }
  table
}
