# Closures, strikes and openings, from the user's table to the rows of a panel.

event_types <- c("window", "step", "ignore")

# Returns NULL, or a data frame of `event`, `type`, `start` and `end`; `text`, those two if they
# came as text; and `keys`, any other columns.
as_events <- function(events) {
  if (is.null(events)) {
    return(NULL)
  }
  if (!is.data.frame(events) || !"start" %in% names(events)) {
    fail_argument(events, "events", "a data frame with a `start` column")
  }
  type <- as.character(events[["type"]] %||% rep("window", nrow(events)))
  for (each in unique(type)) check_choice(each, event_types, arg = "events$type")
  start <- end <- stated_times(events[["start"]], "events$start")
  ends <- which(!is.na(events[["end"]]))
  if (length(ends) > 0L) {
    end <- with_failure(
      vec_assign(end, ends, as_time(events[["end"]][ends], "events$end")),
      "argument", "{.field events$start} and {.field events$end} must hold the same kind of time."
    )
  }
  rows <- which(end < start)
  if (length(rows) > 0L) {
    fail("argument", "{.arg events} ends before it starts in {name_rows(rows)}.", rows = rows)
  }
  text <- data_frame(start = text_times(events[["start"]]), .size = nrow(events))
  text$end <- replace(text$start, ends, text_times(events[["end"]][ends]))
  others <- .subset(events, setdiff(names(events), c("event", "name", "type", "start", "end")))
  data_frame(
    event = stated_names(events, "event"), type = type, start = start, end = end,
    text = text, keys = new_data_frame(others, n = nrow(events))
  )
}

text_times <- function(x) {
  if (is.character(x) || is.factor(x)) as.character(x) else NA_character_
}

event_names <- function(events) {
  unique(as.character(events$event[events$type != "ignore"]))
}

# For the rows of `panel`: `effects`, a matrix of the share of each step that each named window or
# step covers; and whether the row is `ignored`.
event_columns <- function(events, history, panel) {
  names <- event_names(events)
  effects <- matrix(0, nrow(panel), length(names), dimnames = list(NULL, names))
  ignored <- logical(nrow(panel))
  spans <- if (!is.null(events)) event_spans(events, history$calendar, panel$time)
  for (i in seq_len(NROW(events))) {
    end <- if (events$type[[i]] == "step") Inf else spans$end[[i]]
    inside <- pmax(0, pmin(spans$last, end) - pmax(spans$first, spans$start[[i]]) + 1)
    applies <- event_series(events, i, history$keys)[panel$series]
    share <- applies * inside / (spans$last - spans$first + 1)
    if (events$type[[i]] == "ignore") {
      ignored <- ignored | share > 0
    } else {
      name <- as.character(events$event[[i]])
      effects[, name] <- pmin(effects[, name] + share, 1)
    }
  }
  list(effects = effects, ignored = ignored)
}

# Events and steps on one line of whole units, with both ends included. Dates cover whole days.
event_spans <- function(events, calendar, time) {
  if (is_bare_double(events$start) != (calendar$unit == "number")) {
    fail("index_type", "{.field events$start} must hold the same kind of time as the index.")
  }
  by_day <- inherits(events$start, "Date") || calendar$unit %in% c("day", "month")
  if (by_day) {
    return(c(days_covered(calendar, time), lapply(events[c("start", "end")], local_days)))
  }
  # Text is read on the index's clock.
  stated <- Map(events[c("start", "end")], events$text, f = function(given, text) {
    rows <- which(!is.na(text))
    if (length(rows) > 0L) given[rows] <- as_time(text[rows], "events", calendar$zone)
    given
  })
  times <- c(list(first = time, last = time), stated)
  lapply(times, function(x) round(as.double(x) / calendar$size * 1e4))
}

# Which series the event in row `i` applies to. A key that it leaves out, or NA, matches all.
event_series <- function(events, i, keys) {
  matches <- lapply(intersect(names(events$keys), names(keys)), function(name) {
    wanted <- as.character(events$keys[[name]][[i]])
    is.na(wanted) | as.character(keys[[name]]) %in% wanted
  })
  Reduce(`&`, matches, rep(TRUE, nrow(keys)))
}

# A misspelt key would otherwise drop its event without a word.
check_event_keys <- function(events, keys) {
  applies <- function(i) any(event_series(events, i, keys))
  rows <- which(!vapply(seq_len(NROW(events)), applies, TRUE))
  if (length(rows) > 0L) {
    caution("events", rows = rows, c(
      "No series matches {name_rows(rows)} of {.arg events}.",
      i = "The series are {enumerate(quote_text(series_labels(keys)))}."
    ))
  }
}
