# What a history (data-history.R) refuses.

# A name that is typed two ways would split its series in two. Series that have a time in common
# are really different, and so are the levels of a factor.
check_key_spellings <- function(history) {
  plain <- lapply_columns(history$keys, function(x) {
    if (is.character(x)) tolower(gsub("[\\s\\p{Zs}]+|\\.$", "", valid_text(x), perl = TRUE)) else x
  })
  if (ncol(plain) == 0L || !vec_duplicate_any(plain)) {
    return(invisible())
  }
  meant <- vec_group_id(plain)
  places <- data_frame(series = meant[history$series], time = times_of(history))
  overlaps <- places$series[vec_duplicate_detect(places)]
  split <- setdiff(meant[duplicated(meant)], overlaps)
  if (length(split) > 0L) {
    spellings <- name_series(history$keys, which(meant == split[[1L]]))
    fail("key_spelling", c(
      "{spellings} look like one series, typed in different ways.",
      i = "Make them alike, as with {.code trimws(toupper(x))}.",
      i = "If they really differ, make {.field {history$key}} a factor."
    ))
  }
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
      "{.field {history$index}} leaves too many steps of {describe_step(history$timeline)} empty.",
      x = "There are {big_number(empty[[widest]])} between {times[[1]]} and {times[[2]]}.",
      i = "Check {name_rows(rows)} for a mistyped time, or drop the rows on one side of the gap."
    ))
  }
}

# A saved history may have been edited.
check_history <- function(history) {
  numbers <- history[c("series", "mark", if (has_index(history)) "step")]
  if (is.null(history$classes)) numbers$outcome <- history$data[[history$outcome]]
  check_same_size(c(numbers, history$data, list(history$data)))
  in_range <- min(history$series, 1L) >= 1L && max(history$series, 1L) <= n_series(history)
  if (!all(vapply(numbers, is.numeric, TRUE)) || !in_range) stop("Its history is not whole.")
}
