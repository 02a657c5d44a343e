# A global forecaster (global.R) over any learner of tables (the family "pooled"). It forecasts each
# horizon directly, from the features in pooled-features.R. It reads the settings `period`,
# `horizon` and `holidays`, and the model supplies the three generics below. Its engine adds:
#   seasons, cycles  see pooled_seasons() and calendar_cycles()
#   centre, unit     for each series, what its outcome is measured from, and in
#   horizon          the longest that was learnt
#   learner          plain data from learner_fit(); NULL if no series could be fitted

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
  class(spec) <- union(c(family, "foretide_pooled", "foretide_global"), class(spec))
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
engine_fit.foretide_pooled_fit <- function(model, past) {
  model$engine <- prepare_pooled(model, past)
  settings <- calibration_settings(model, model$spec$settings$horizon)
  since <- training_ends(model, past, settings$steps, share = 1 / 5)
  rows <- pooled_training_rows(model, past)
  held_out <- (past$step > since[past$series])[rows$target]
  trained <- !all(held_out)
  if (trained) {
    model$engine$learner <-
      learner_fit(model, learner_rows(rows, !held_out), learner_rows(rows, held_out))
  }
  engine <- assess_global(model, past, since, settings, trained)
  engine$calibration$since <- engine$calibration$last
  if (trained) engine$learner <- learner_refit(model, engine$learner, rows)
  engine
}

prepare_pooled <- function(model, past) {
  engine <- prepare_global(model, past)
  calendar <- model$history$calendar
  span <- max(series_spans(past), na.rm = TRUE)
  cycles <- calendar_cycles(calendar, span, engine$period)
  cycles$waves <- pmin(cycles$waves, 2)
  c(engine, list(
    seasons = pooled_seasons(calendar, engine$period, span), cycles = cycles,
    centre = engine$scales$centre, unit = engine$scales$spread * engine$scales$change,
    horizon = model$spec$settings$horizon %||% ceiling(min(span / 4, 100 * engine$period))
  ))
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

#' @export
forecast_targets.foretide_pooled_fit <- function(model, past, origin, target, future = NULL,
                                                 probs = NULL) {
  engine <- model$engine
  panel <- future %||% past
  values <- rep(NA_real_, length(target))
  own <- which(engine$status[panel$series[target]] == "ok")
  if (length(own) == 0L) {
    return(list(mean = values))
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
  list(mean = engine$centre[pairs$series] + engine$unit[pairs$series] * values)
}
