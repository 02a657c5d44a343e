# The grid is a panel as the network reads it: every step of each series, end to end, standardised.
# A place is a position in it. Windows are places, so no row is ever copied into one.

#' Lay out the grid
#'
#' @param engine An engine that has learnt its `scales`, `inputs` and `cycles`.
#' @param past,later Lists from `series_rows()`. `later` may be `NULL`.
#' @param last A numeric vector: the last step wanted of each series, or `NA` to leave it out.
#' @return A list for `as_panel()` in src/gru.cpp. A step's place is its series' `offset` plus it.
#' @noRd
gru_grid <- function(engine, past, last, later = NULL) {
  learnt <- engine$learnt
  seen <- !is.na(past$y)
  first <- group_min(past$step[seen], past$series[seen], n_series(past$panel))
  size <- (last - first + 1) %|% 0
  check_grid_size(sum(size), learnt)
  starts <- c(0, cumsum(size))
  offset <- starts[-length(starts)] + 1 - first
  series <- rep(seq_along(size), size)
  timeline <- timeline_of(past$panel)
  step <- seq_along(series) - offset[series]
  time <- grid_times(timeline, learnt$period, series, step)
  y <- rep(NA_real_, length(series))
  regressors <- matrix(0, length(series), length(learnt$inputs$used))
  for (rows in list(past, later)[c(TRUE, !is.null(later))]) {
    inside <- which(rows$step >= first[rows$series] & rows$step <= last[rows$series])
    place <- offset[rows$series[inside]] + rows$step[inside]
    observed <- !is.na(rows$y[inside])
    y[place[observed]] <- rows$y[inside][observed]
    regressors[place, ] <- scale_inputs(rows$x[inside, , drop = FALSE], learnt$inputs) %|% 0
  }
  list(
    y = (y - learnt$scales$centre[series]) / learnt$scales$spread[series],
    known = cbind(regressors, cycle_inputs(timeline, time, learnt$cycles)),
    closed = at_points(learnt$unserved, series, step), n_regressors = ncol(regressors),
    change_scale = learnt$scales$change, starts = starts, offset = offset
  )
}

max_grid_values <- 3e8

check_grid_size <- function(steps, learnt) {
  inputs <- 1 + length(learnt$inputs$used) + 2 * sum(learnt$cycles$waves)
  if (steps * inputs > max_grid_values) {
    fail("too_large", c(
      "A GRU can read {big_number(max_grid_values)} values: steps of all series, by inputs.",
      x = "This needs {big_number(steps)} steps of {inputs} input{?s}.",
      i = "Use fewer series or regressors, a shorter history, or a nearer horizon."
    ))
  }
}

grid_times <- function(timeline, period, series, step) {
  # These steps count the local clock's seconds, which is to say UTC's with another name.
  if (period > 1 && feels_clock_changes(timeline)) timeline$zone <- "UTC"
  time_at(timeline, series, step)
}

max_validation_windows <- 4096

#' The windows to train on, followed by those to validate on
#'
#' @param rows A list from `series_rows()`.
#' @param grid A list from `gru_grid()`.
#' @param since,last Numeric vectors: each series' last step to train on, and its last of all.
#' @param shape A list from `gru_shape()`.
#' @return A data frame of each origin's `place`, the `steps` after it that are its targets, and
#'   whether it is for `training`.
#' @noRd
gru_windows <- function(rows, grid, since, last, shape) {
  seen <- which(!is.na(rows$y) & !is.na(last[rows$series]))
  series <- rows$series[seen]
  step <- rows$step[seen]
  place <- grid$offset[series] + step
  training <- step < since[series]
  steps <- pmin(ifelse(training, since[series], last[series]) - step, shape$horizon)
  has_target <- c(diff(step), Inf) <= steps & steps > 0
  has_season <- place - grid$starts[series] >= shape$period
  usable <- has_target & (has_season | !any(has_target & has_season & training))
  validation <- which(usable & !training)
  if (length(validation) > max_validation_windows) {
    # Steps of the golden ratio spread evenly, and fall in with no season.
    kept <- order((seq_along(validation) * (sqrt(5) - 1) / 2) %% 1)[seq_len(max_validation_windows)]
    validation <- validation[sort(kept)]
  }
  windows <- data_frame(place = place, steps = steps, training = training)
  vec_slice(windows, c(which(usable & training), validation))
}

# The columns of a design matrix to use, with their `centre` and `spread`, and those `aliased`.
# Flags stay as they are: standardising a rare one would make it huge.
input_scales <- function(x) {
  centre <- colMeans(x)
  centred <- x - rep(centre, each = nrow(x))
  varies <- colSums(x != rep(x[1L, ], each = nrow(x))) > 0
  decomposition <- qr(centred[, varies, drop = FALSE])
  used <- sort(which(varies)[decomposition$pivot[seq_len(decomposition$rank)]])
  is_flag <- colSums(x != 0 & x != 1) == 0
  list(
    used = used, centre = ifelse(is_flag, 0, centre)[used],
    spread = ifelse(is_flag, 1, sqrt(colMeans(centred^2)))[used],
    aliased = matrix(!seq_len(ncol(x)) %in% used, 1L, dimnames = list(NULL, colnames(x)))
  )
}

scale_inputs <- function(x, scales) {
  t((t(x[, scales$used, drop = FALSE]) - scales$centre) / scales$spread)
}
