# Which rows a backtest's models see and forecast at each origin. A plan is a list of:
#   history   the outcomes of all the rows, placed in time
#   origins   for each: the rows to `test`, those that are `new` since the origin before, a function
#             that gives those to `train` on, `has_new_series` and a `seed`
#   labels    for each origin, its time (the latest, if series have their own)
#   rows      the test rows end to end: `row`, `.origin` and `.horizon`

plan_backtest <- function(input, outcome, horizon, origins, step, window, align) {
  check_count(horizon, max = max_horizon)
  check_count(step)
  check_count(window, allow_null = TRUE)
  check_choice(align, c("time", "series"))
  history <- outcome_history(input, outcome)
  seen <- !is.na(outcome_values(history))
  # Series are lined up on `place`, and a cut is the last place that a model sees.
  shift <- numeric(nrow(history$keys))
  if (align == "series") shift <- group_max(history$step[seen], history$series[seen], length(shift))
  place <- history$step - (shift %|% 0)[history$series]
  cuts <- origin_cuts(history, range(place[seen]), horizon, origins, step, align)
  origins <- rows_by_origin(history$series, place, seen, cuts, horizon, window)
  tests <- lapply(origins, `[[`, "test")
  row <- unlist(tests)
  if (length(row) == 0L) {
    fail("no_data", "No rows follow the origins within {.arg horizon}.")
  }
  ahead <- as.integer(place[row] - rep(cuts, lengths(tests)))
  time_of <- function(series, step) {
    restore_index(time_at(history$timeline, series, step), history$timeline)
  }
  list(
    history = history, origins = origins,
    labels = time_of(which.max(shift), cuts + max(shift, na.rm = TRUE)),
    rows = data_frame(
      row = row, .origin = time_of(history$series[row], history$step[row] - ahead), .horizon = ahead
    )
  )
}

rows_by_origin <- function(series, place, seen, cuts, horizon, window) {
  between <- row_finder(place)
  first_seen <- group_min(place[seen], series[seen])
  # The series that a model estimated at `cut` has an outcome of.
  known_at <- function(cut) {
    if (is.null(window)) {
      return(which(first_seen <= cut))
    }
    rows <- between(cut - window, cut)
    unique(series[rows[seen[rows]]])
  }
  # One seed for each origin, so that its forecasts depend on no other origin or model.
  seeds <- new_seed(length(cuts))
  Map(cuts, c(cuts[[1L]], utils::head(cuts, -1L)), seeds, f = function(cut, before, seed) {
    known <- known_at(cut)
    of_known <- function(rows) rows[series[rows] %in% known]
    list(
      test = of_known(between(cut, cut + horizon)), new = of_known(between(before, cut)),
      train = function() of_known(between(cut - (window %||% Inf), cut)),
      has_new_series = !all(known %in% known_at(before)), seed = seed
    )
  })
}

# A function that gives the rows, in their order, whose place is above `from` and at most `to`.
row_finder <- function(place) {
  rows <- order(place, method = "radix")
  sorted <- place[rows]
  function(from, to) {
    ends <- findInterval(c(from, to), sorted)
    sort.int(rows[seq2(ends[[1L]] + 1L, ends[[2L]])], method = "radix")
  }
}

# `span` is the first and last place with an outcome.
origin_cuts <- function(history, span, horizon, origins, step, align) {
  if (is_bare_numeric(origins, 1L) && !is.object(origins)) {
    check_count(origins)
    room <- max(0, (diff(span) - horizon) %/% step + 1)
    if (origins > room) {
      fail("origins", c(
        "The data have room for {room} origin{?s} at this {.arg horizon} and {.arg step}.",
        i = "Ask for fewer than {origins}, and leave the first enough rows to fit on."
      ))
    }
    return(span[[2L]] - horizon - step * (rev(seq_len(origins)) - 1))
  }
  if (align == "series" || length(origins) == 0L) {
    fail_argument(origins, "origins", "a count, or time stamps with align = \"time\"")
  }
  if (inherits(origins, "AsIs")) origins <- vec_proxy(origins)
  cuts <- steps_until(history, conform_time(history$timeline, origins, "origins"))
  outside <- which(cuts < span[[1L]] | cuts >= span[[2L]])
  if (length(outside) > 0L) {
    shown <- enumerate(format(origins[outside]))
    fail("origins", "An origin needs outcomes both before and after it, unlike {shown}.")
  }
  sort(unique(cuts))
}

# For each time, the last step at which no series has a row after it.
steps_until <- function(history, time) {
  times <- as.double(times_of(history))
  rows <- order(times, method = "radix")
  next_steps <- c(rev(cummin(rev(history$step[rows]))), Inf)
  cuts <- next_steps[findInterval(as.double(time), times[rows]) + 1L] - 1
  pmin(cuts, step_at(history$timeline, 1L, time), na.rm = TRUE)
}
