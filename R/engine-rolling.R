# Forecasts from rolling origins over the last stretch of a panel, without estimating again.

#' Where to stop training, so as to leave a stretch to calibrate on
#'
#' @param model A model, which need not have its engine yet.
#' @param past Its panel.
#' @param steps A number: the most steps to hold out. No series gives more than `share` of its rows.
#' @return For each series, the last step to train on.
#' @noRd
training_ends <- function(model, past, steps, share = 1 / 3) {
  seen <- !is.na(past$y)
  count <- tabulate(past$series[seen], n_series(model))
  kept <- cumsum(count) - floor(share * count)
  earliest <- replace(c(-Inf, past$step[seen])[kept + 1L], count == 0L, -Inf)
  pmax(earliest, last_steps(past, n_series(model)) - steps)
}

# The model and its panel as they would be with only the rows that `known` marks in `past`.
cut_back <- function(model, past, known) {
  past <- vec_slice(past, known)
  model$history <- slice_history(model$history, past$row)
  past$row <- seq_len(nrow(past))
  list(model = model, past = past)
}

# Every pair of observed rows up to `horizon` steps apart whose origin is at or after its series'
# step in `since`, and whose target is after that in `after`.
rolling_windows <- function(past, horizon, since, after = since) {
  first <- pmax(since, after - horizon + 1)
  rows <- which(!is.na(past$y) & past$step >= first[past$series])
  series <- past$series[rows]
  step <- past$step[rows]
  # Puts the series end to end on one line, too far apart for a window to span two.
  place <- cumsum(pmin(c(0, ifelse(diff(series) == 0L, diff(step), Inf)), horizon + 1))
  done <- cummax(seq_along(rows) * (step <= after[series]))
  series_end <- cumsum(tabulate(series))[series]
  from <- pmax(seq_along(rows), done[series_end]) + 1L
  count <- pmax(0L, findInterval(place + horizon, place) - from + 1L)[seq_along(rows)]
  new_data_frame(list(origin = rep(rows, count), target = rows[sequence(count, from)]))
}

# Pairs more than `horizon` steps apart, from an origin in `every` steps, as in rolling_windows().
distant_windows <- function(past, horizon, since, every = horizon) {
  rows <- which(!is.na(past$y) & past$step >= since[past$series])
  series <- past$series[rows]
  stretch <- data_frame(series = series, block = (past$step[rows] - since[series]) %/% every)
  origins <- vec_unique_loc(stretch)
  count <- cumsum(tabulate(series))[series[origins]] - origins
  targets <- sequence(count, origins + 1L)
  windows <- data_frame(origin = rep(rows[origins], count), target = rows[targets])
  vec_slice(windows, past$step[windows$target] - past$step[windows$origin] > horizon)
}

#' @export
engine_roll.default <- function(model, past, windows, since) {
  last <- last_steps(past, n_series(model))
  ages <- vec_group_loc((last[past$series] - past$step)[windows$origin])
  ages <- vec_slice(ages, order(ages$key, decreasing = TRUE))
  result <- list()
  for (i in cli::cli_progress_along(ages$key, "Rolling the origin")) {
    reached <- pmax(since, last - ages$key[[i]])
    now <- cut_back(model, past, past$step <= reached[past$series])
    is_new <- now$past$step > since[now$past$series]
    if (any(is_new)) now$model$engine <- model$engine <- engine_advance(now$model, now$past, is_new)
    since <- reached
    future <- window_targets(past, vec_slice(windows, ages$loc[[i]]))
    prediction <- engine_forecast(now$model, now$past, future, numeric())
    result[[i]] <- new_data_frame(prediction[intersect(c("mean", "sd"), names(prediction))])
  }
  as.list(list_unchop(result, indices = ages$loc))
}

# The targets as a future panel.
window_targets <- function(past, windows) {
  future <- vec_slice(past, windows$target)
  future$row <- seq_len(nrow(future))
  future$y <- rep(NA_real_, nrow(future))
  future$horizon <- as.integer(future$step - past$step[windows$origin])
  future
}
