# What a series' own rows show of its accidents and its timetable. See docs/screening.md.

# A spike is off by this ratio and this many standard deviations. A run of zeros, or of one value,
# turns up by chance in under exp(-surprise) of series. bench/tuning/screening.R compares others.
screen_limits <- list(gross_ratio = 3, gross_sds = 6, surprise = 7)

longest_cycle <- 604800

#' As `Settings` in src/screen/screen.h reads them
#'
#' @param timeline A timeline.
#' @return A list with `screen_limits` and these, all in steps:
#'   * `cycle`, the week or the year, and `day`; `has_timetable` if the cycle is exact
#'   * `patience`, how long a departure must last to be a change of level
#'   * `onset`, the most that such a change may take
#'   * `long_run`, the zeros that make a closure
#'   * `year`, and the `slack` by which a yearly event may move
#' @noRd
screen_settings <- function(timeline) {
  # Where the index is plain numbers, a long season stands for the week and a short one for the year.
  is_long <- timeline$period >= 24
  week <- if (timeline$unit == "number") is_long * timeline$period else steps_in(timeline, "week") %|% 0
  year <- steps_in(timeline, "year") %|% if (is_long) 0 else timeline$period
  whole <- function(steps) if (steps == round(steps) && steps <= longest_cycle) steps else 0
  is_fine <- week >= 2
  cycle <- max(whole(if (is_fine) week else timeline$period), 1)
  patience <- min(max(round(week), 3), 2016)
  c(screen_limits, list(
    cycle = cycle, day = if (cycle == week) whole(week / 7) else 0,
    has_timetable = cycle > 1 && cycle %in% c(week, year), patience = patience,
    onset = if (is_fine) 2 * patience else 3, long_run = max(4 * week, 3), year = year,
    slack = ceiling(week)
  ))
}

# A panel with `series`, `step`, `time` and `y`, as the core reads it. `row` is the panel's.
screen_rows <- function(panel) {
  timeline <- timeline_of(panel)
  panel$row <- seq_len(nrow(panel))
  if (feels_clock_changes(timeline)) panel <- vec_slice(panel, !is_repeated_hour(panel$time))
  list(
    ends = cumsum(tabulate(panel$series, n_series(panel))), y = as.double(panel$y),
    step = clock_steps(timeline, panel$step, panel$time), x = matrix(0, nrow(panel), 0L),
    row = panel$row
  )
}

# Returns `findings`, a data frame of `series`, `kind`, the steps `start` and `end`, and the means
# `observed` and `expected`; and the points (below) that are `idle`, recording only zeros.
find_anomalies <- function(panel, timeline = timeline_of(panel)) {
  rows <- screen_rows(panel)
  settings <- screen_settings(timeline)
  found <- screen_find(rows, settings, new_runtime("Screening"))
  first <- rows$row[found$first]
  findings <- new_data_frame(list(
    series = panel$series[first], kind = found$kind, start = panel$step[first],
    end = panel$step[rows$row[found$last]], observed = found$observed, expected = found$expected
  ))
  list(findings = vec_slice(findings, order(first)), idle = new_points(found$idle, settings$cycle))
}

# Points of the cycle, in some series each; NULL if there are none.
new_points <- function(found, cycle) {
  if (length(found$slot) > 0L) list(cycle = cycle, codes = found$series * cycle + found$slot)
}

# `step` is from clock_steps().
at_points <- function(points, series, step) {
  if (is.null(points)) {
    return(logical(length(series)))
  }
  (series * points$cycle + step %% points$cycle) %in% points$codes
}

# The points at which series have lately had no observations.
unserved_points <- function(panel) {
  settings <- screen_settings(timeline_of(panel))
  spans <- sum(series_spans(panel), na.rm = TRUE)
  if (settings$has_timetable && spans > sum(!is.na(panel$y))) {
    found <- screen_unserved(screen_rows(panel), settings, new_runtime("Screening"))
    new_points(found, settings$cycle)
  }
}

is_unserved <- function(history, series, step, time) {
  points <- unserved_points(sort_panel(list(y = outcome_values(history, "closed")), history))
  at_points(points, series, clock_steps(history$timeline, step, time))
}

# The series that stopped long before the others, and for longer than they ever paused. Series that
# count their own steps, or that mostly end at different times, have no present in common.
ended_series <- function(history) {
  last <- origin_steps(history)
  timeline <- history$timeline
  absence <- max(last) - last
  is_late <- absence > screen_settings(timeline)$long_run
  if (!any(is_late) || mean(is_late) > 0.5 && !is_common_end(last) || counts_own_steps(history)) {
    return(integer())
  }
  seen <- slice_history(history, is_late[history$series] & !is.na(outcome_values(history, "closed")))
  sorted <- in_time_order(seen)
  gaps <- panel_gaps(seen$series, seen$step, sorted) %|% 0
  which(is_late & absence > 1.5 * group_max(gaps, seen$series[sorted], length(last)))
}

# Whether more series end at the last step than at any other, and a quarter of them at least.
is_common_end <- function(last) {
  counts <- vec_count(last)
  at_end <- counts$count[counts$key == max(last)]
  at_end >= length(last) / 4 && at_end > max(counts$count[counts$key != max(last)])
}

counts_own_steps <- function(history) {
  history$timeline$unit == "number" &&
    all(group_min(times_of(history), history$series) %in% c(0, 1, NA))
}
