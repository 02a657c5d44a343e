# A global forecaster (engine-global.R) over any learner of tables (the kind "direct"). It forecasts
# each horizon directly, from the features in engine-direct-features.R. It reads the settings
# `period`, `horizon` and `loss`, and the model supplies the three generics below. It also learns:
#   seasons, cycles  see direct_seasons() and timeline_cycles()
#   centre, unit     for each series, what its outcome is measured from, and in
#   horizon          the longest that was learnt
#   learner          plain data from learner_fit(); NULL if no series could be fitted
#   rows             what it learns from, between the fit and the refit

# `training` and `validation` are lists of a matrix `x`, a vector `y`, any `weights`, and
# `categorical`: the columns of `x` that hold codes from 1. `validation` may have no rows.
learner_fit <- function(engine, training, validation) {
  UseMethod("learner_fit")
}

# Learns from all the `rows`, now that validation has shown for how long.
learner_refit <- function(engine, learner, rows) {
  UseMethod("learner_refit")
}

learner_predict <- function(engine, learner, x) {
  UseMethod("learner_predict")
}

# The model's own `kind` stays in front, so that its methods come first.
as_direct <- function(spec, kind) {
  respecify(spec, c(kind, "direct", "global"), can = c("validate", "holidays"))
}

learner_rows <- function(rows, kept) {
  sliced <- intersect(c("x", "y", "weights"), names(rows))
  replace(rows, sliced, lapply(rows[sliced], vec_slice, kept))
}

# Small panels show each target from more origins, and large ones are thinned.
direct_row_range <- c(5e4, 3e5)
direct_batch_size <- 1e5

#' @export
engine_fit.foretide_direct_engine <- function(engine, past) {
  engine$learnt <- prepare_direct(engine, past)
  rows <- direct_training_rows(engine, past)
  held_out <- past$held_out[rows$target]
  trained <- !all(held_out)
  if (trained) {
    engine$learnt$learner <-
      learner_fit(engine, learner_rows(rows, !held_out), learner_rows(rows, held_out))
  }
  loss <- engine$spec$settings$loss %||% "squared"
  c(assess_global(engine, past, trained, loss), list(rows = if (trained) rows))
}

#' @export
engine_refit.foretide_direct_engine <- function(engine, past, wanted) {
  learnt <- engine$learnt
  if (!is.null(learnt$rows)) learnt$learner <- learner_refit(engine, learnt$learner, learnt$rows)
  learnt[names(learnt) != "rows"]
}

prepare_direct <- function(engine, past) {
  learnt <- prepare_global(engine, past)
  timeline <- timeline_of(past)
  span <- max(series_spans(past), na.rm = TRUE)
  cycles <- timeline_cycles(timeline, span, learnt$period)
  cycles$waves <- pmin(cycles$waves, 2)
  c(learnt, list(
    seasons = direct_seasons(timeline, learnt$period, span), cycles = cycles,
    centre = learnt$scales$centre, unit = learnt$scales$spread * learnt$scales$change,
    horizon = engine$spec$settings$horizon %||% ceiling(min(span / 4, 100 * learnt$period))
  ))
}

# Rows for the learner, with each one's `target` in `past`. Horizons are spread evenly on a
# logarithmic scale, by the golden ratio.
direct_training_rows <- function(engine, past) {
  learnt <- engine$learnt
  rows <- series_rows(past, learnt$period)
  usable <- which(!is.na(rows$y) & learnt$status[past$series] == "ok")
  if (length(usable) == 0L) {
    return(list(target = integer()))
  }
  n <- length(usable)
  count <- min(max(2 * n, direct_row_range[[1L]]), 8 * n, direct_row_range[[2L]])
  target <- usable[ceiling(seq_len(count) * (n / count) - 1e-6)]
  first <- group_min(rows$step[usable], past$series[usable])
  pairs <- data_frame(series = past$series[target], step = rows$step[target])
  room <- pmin(pairs$step - first[pairs$series] - max(learnt$seasons$periods) + 1, learnt$horizon)
  pairs$origin <- pairs$step - floor((pmax(room, 0) + 1)^((seq_len(count) * 0.6180339887) %% 1))
  pairs <- vec_slice(pairs, room >= 1)
  target <- target[room >= 1]
  features <- direct_features(learnt, rows, pairs, known_features(engine, vec_slice(past, target)))
  y <- (rows$y[target] - learnt$centre[pairs$series]) / learnt$unit[pairs$series] - features$base
  codes <- c(1L, if (!is.null(engine$spec$holidays)) ncol(features$x) - 3L)
  list(x = features$x, y = without_noise(y), categorical = codes, target = target)
}

#' @export
forecast_targets.foretide_direct_engine <- function(engine, past, targets, probs) {
  learnt <- engine$learnt
  panel <- later_of(targets) %||% past
  seen <- series_rows(past, learnt$period)
  known <- known_features(engine, panel)
  pairs <- data_frame(
    series = targets$series, origin = seen$step[targets$origin],
    step = series_rows(panel, learnt$period)$step[targets$row]
  )
  # The hour that is lived twice is no later on the clock than its origin.
  pairs$origin <- pmin(pairs$origin, pairs$step - 1)
  batches <- vec_group_loc(vec_seq_along(pairs) %/% direct_batch_size)$loc
  values <- unlist(lapply(cli::cli_progress_along(batches, "Forecasting"), function(i) {
    rows <- batches[[i]]
    batch <- vec_slice(pairs, rows)
    features <- direct_features(learnt, seen, batch, vec_slice(known, targets$row[rows]))
    features$base + learner_predict(engine, learnt$learner, features$x)
  }))
  dist_normal(learnt$centre[pairs$series] + learnt$unit[pairs$series] * values)
}
