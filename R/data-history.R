# A history is the rows that a model has seen, placed in time. It is a list of:
#   data         the columns that the model uses, in the order the rows came in
#   index, key   column names; both are empty for a tabular model
#   keys         a data frame with a row for each series
#   calendar     see time-calendar.R; NULL for a tabular model
#   series, step each row's series and step

new_history <- function(data, index, key) {
  keys <- distinct_keys(data[key])
  history <- list(
    data = data, index = index, key = key, keys = keys, series = match_keys(data[key], keys)
  )
  if (length(index) == 0L) {
    return(history)
  }
  time <- as_time(data[[index]], index)
  check_not_packed_dates(time, index)
  check_not_serial_dates(time, index)
  check_not_misread_dates(time, index)
  history$data[[index]] <- time
  check_key_spellings(history)
  rows <- order(history$series, time, method = "radix")
  check_distinct_times(history, time, rows)
  history$calendar <- infer_calendar(time, history$series, index, rows)
  history$calendar$class <- index_prototype(data[[index]])
  history$step <- step_at(history$calendar, history$series, time)
  check_gaps(history, rows)
  history
}

has_index <- function(history) {
  length(history$index) > 0L
}

times_of <- function(history) {
  history$data[[history$index]]
}

# The class in which to hand time stamps back, where it is not the one we compute in.
index_prototype <- function(x) {
  if (is_bare_integer(x) || inherits(x, c("yearmonth", "yearquarter", "yearweek"))) x[0]
}

restore_index <- function(time, calendar) {
  if (is.null(calendar$class)) {
    time
  } else if (is_bare_integer(calendar$class)) {
    as.integer(time)
  } else {
    vec_restore(as.double(time), calendar$class)
  }
}

#' Place later rows on the series and calendar of a history
#'
#' @param history A history.
#' @param data A data frame with the index and key columns.
#' @param allow_new A flag: may the rows bring series that the history lacks?
#' @return A history of the later rows alone, whose keys and calendar cover both.
#' @noRd
locate_rows <- function(history, data, allow_new) {
  later <- history
  later$data <- data
  later$series <- match_keys(data[history$key], history$keys)
  if (anyNA(later$series)) {
    new_keys <- distinct_keys(vec_slice(data[history$key], is.na(later$series)))
    if (!allow_new) {
      fail("new_series", c(
        "The model was not fitted to {name_series(new_keys, vec_seq_along(new_keys))}.",
        i = "Drop those rows from {.arg new_data}, or fit again with them."
      ))
    }
    later$keys <- bind_tables(history$keys, new_keys)
    later$series <- match_keys(data[history$key], later$keys)
  }
  if (has_index(history)) locate_times(later) else later
}

locate_times <- function(later) {
  index <- later$index
  time <- later$data[[index]] <- conform_time(later$calendar, later$data[[index]], index)
  later$calendar <- add_series_to_calendar(later$calendar, time, later$series)
  later$step <- step_at(later$calendar, later$series, time)
  rows <- which(is.na(later$step))
  if (length(rows) > 0L) {
    fail("irregular", rows = rows, c(
      "{.field {index}} falls between the model's time steps in {name_rows(rows)}.",
      i = "The step is {describe_step(later$calendar)}, and {format(time[rows[1]])} is off it."
    ))
  }
  check_distinct_times(later, later$step, in_time_order(later))
  later
}

in_time_order <- function(history) {
  if (!has_index(history)) {
    return(seq_along(history$series))
  }
  order(history$series, history$step, method = "radix")
}

slice_history <- function(history, rows) {
  history$data <- vec_slice(history$data, rows)
  history$series <- history$series[rows]
  history$step <- history$step[rows]
  history
}

# Later rows take the place of earlier ones at the same step, which had no outcome.
append_history <- function(history, later) {
  if (has_index(history)) {
    history <- slice_history(history, !vec_in(row_places(history), row_places(later)))
  }
  later$data <- bind_tables(history$data, later$data)
  later$series <- c(history$series, later$series)
  later$step <- c(history$step, later$step)
  later
}

row_places <- function(history) {
  new_data_frame(list(series = history$series, step = history$step))
}

bind_tables <- function(earlier, later) {
  with_failure(
    vec_rbind(lapply_columns(earlier, unordered), lapply_columns(later, unordered)),
    "column_type", "The columns of {.arg new_data} must have the same types as in the fit."
  )
}

# `sorted` puts the rows in order of series and `place`.
check_distinct_times <- function(history, place, sorted) {
  repeats <- which(panel_gaps(history$series, place, sorted) == 0) - 1L
  if (length(repeats) == 0L) {
    return(invisible())
  }
  shown <- utils::head(repeats, 3L)
  where <- format(times_of(history)[sorted[shown]])
  if (length(history$key) > 0L) {
    where <- paste(where, "in", series_labels(history$keys)[history$series[sorted[shown]]])
  }
  pairs <- sprintf("Rows %d and %d are both for %s.", sorted[shown], sorted[shown + 1L], where)
  fail("duplicate_times", rows = sort(sorted[union(repeats, repeats + 1L)]), c(
    "{length(repeats)} row{?s} repeat{?s/} a time that {?its/their} series already has.",
    as_bullets(pairs, "x"),
    i = "If they belong to different series, name the columns that tell them apart in {.arg key}.",
    i = "If they are copies, use {.code unique(data)}. If they differ, keep one or add them up."
  ))
}

# Engines walk every step of a series, so a mistyped year must not stretch one without bound.
check_gaps <- function(history, sorted) {
  empty <- panel_gaps(history$series, history$step, sorted) - 1
  if (sum(empty, na.rm = TRUE) <= 10000) {
    return(invisible())
  }
  series <- history$series[sorted]
  empty <- empty[-1L] %|% 0
  over <- rowsum(empty, series[-1L])[, 1L] > pmax(10000, 20 * tabulate(series)[unique(series[-1L])])
  if (any(over)) {
    widest <- which.max(empty * (series[-1L] %in% unique(series[-1L])[over]))
    rows <- sorted[widest + 0:1]
    times <- format(times_of(history)[rows])
    fail("too_sparse", rows = rows, c(
      "{.field {history$index}} leaves too many steps of {describe_step(history$calendar)} empty.",
      x = "There are {big_number(empty[[widest]])} between {times[[1]]} and {times[[2]]}.",
      i = "Check {name_rows(rows)} for a mistyped time, or drop the rows on one side of the gap."
    ))
  }
}
