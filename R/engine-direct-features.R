# The table that a direct forecaster (engine-direct.R) learns from. A row is one forecast: a
# target, seen from an origin. What it says of the outcome comes from steps up to that origin.

# The seasons that the rows can teach, in steps, shortest first. `year` is a whole number of the
# longest, so that last year's value falls on the same weekday.
direct_seasons <- function(timeline, period, span) {
  week <- steps_in(timeline, "week")
  periods <- unique(c(period, if (isTRUE(week > period && week %% period == 0)) week))
  periods <- periods[3 * periods <= span]
  longest <- max(periods, 1)
  year <- longest * round(steps_in(timeline, "year") / longest)
  list(periods = union(periods, longest), year = if (isTRUE(year > 0 && year < span)) year)
}

#' Means of a series' earlier values at one point of a season
#'
#' @param seen A data frame of the observed `series`, `step` and `y`.
#' @param period A number of steps. With 1, every value counts.
#' @return A function of `pairs`, a data frame of `series`, `origin` and `step` (the target's). It
#'   averages the latest `count` values, or those in the last `steps`, leaving out the latest `skip`
#'   of either. It returns their mean `y` and `step`, which are `NaN` if there are none.
#' @noRd
trailing_means <- function(seen, period) {
  first <- min(seen$step)
  width <- max(seen$step) - first + 2
  # The groups lie end to end on one line, so one search serves them all.
  start_of <- function(rows) ((rows$series - 1) * period + rows$step %% period) * width
  line <- start_of(seen) + seen$step - first + 1
  sorted <- order(line, method = "radix")
  line <- line[sorted]
  totals <- lapply(seen[c("y", "step")], function(values) c(0, cumsum(values[sorted])))
  function(pairs, count = NULL, steps = NULL, skip = 0) {
    start <- start_of(pairs)
    up_to <- function(step) findInterval(start + pmin(pmax(step - first + 1, 0), width - 1), line)
    if (is.null(count)) {
      to <- up_to(pairs$origin - skip)
      from <- up_to(pairs$origin - skip - steps)
    } else {
      before <- up_to(-Inf)
      to <- pmax(up_to(pairs$origin) - skip, before)
      from <- pmax(to - count, before)
    }
    lapply(totals, function(total) (total[to + 1L] - total[from + 1L]) / (to - from))
  }
}

# What every batch of features is read from. Outcomes are in units of their series' usual change.
direct_memory <- function(engine, past) {
  learnt <- engine$learnt
  seen <- new_data_frame(series_rows(past, learnt$period)[c("series", "step", "y")])
  seen <- vec_slice(seen, !is.na(seen$y) & learnt$status[seen$series] == "ok")
  seen$y <- (seen$y - learnt$centre[seen$series]) / learnt$unit[seen$series]
  periods <- learnt$seasons$periods
  list(
    level = trailing_means(seen, 1), seasons = lapply(periods, trailing_means, seen = seen),
    first = group_min(seen$step, seen$series, n_series(past)), period = max(periods),
    year = learnt$seasons$year
  )
}

# Trees can't leave the range that they saw, so a trend is carried outside them. It is the lesser of
# the slopes between three stretches, and zero if they disagree: a step or a dip is not a trend.
steady_slope <- function(memory, pairs) {
  longest <- max(memory$year %||% (8 * memory$period), 8)
  third <- (pairs$origin - memory$first[pairs$series] + 1) / 3
  steps <- pmin(longest, memory$period * floor(third / memory$period))
  means <- lapply(0:2, function(back) memory$level(pairs, steps = steps, skip = back * steps))
  slope <- function(later, earlier) (later$y - earlier$y) / (later$step - earlier$step)
  recent <- slope(means[[1L]], means[[2L]])
  older <- slope(means[[2L]], means[[3L]])
  (pmax(pmin(recent, older), 0) + pmin(pmax(recent, older), 0)) %|% 0
}

carried_forward <- function(means, pairs) {
  means$y + pairs$slope * (pairs$step - means$step)
}

# The forecast that the learner corrects: the latest values at the target's point of the season,
# giving way to a whole year's as the horizon grows.
base_forecast <- function(memory, pairs) {
  in_season <- memory$seasons[[length(memory$seasons)]]
  yearly <- identical(memory$year, memory$period)
  recent <- carried_forward(in_season(pairs, count = if (yearly) 2 else 4), pairs) %|%
    carried_forward(memory$level(pairs, count = 4), pairs)
  if (yearly || is.null(memory$year)) {
    return(recent)
  }
  usual <- carried_forward(in_season(pairs, steps = memory$year), pairs) %|% recent
  usual + (recent - usual) * exp(-4 * (pairs$step - pairs$origin) / memory$year)
}

# A list of columns, each a difference from `base` or from the level, and so free of any trend.
lag_features <- function(memory, pairs, base) {
  in_seasons <- lapply(seq_along(memory$seasons), function(i) {
    from <- function(...) carried_forward(memory$seasons[[i]](pairs, ...), pairs) - base
    columns <- list(
      lag1 = from(count = 1), lag2 = from(count = 1, skip = 1), lag3 = from(count = 1, skip = 2),
      mean4 = from(count = 4), mean13 = from(count = 13), mean52 = from(count = 52)
    )
    set_names(columns, paste0("season", i, "_", names(columns)))
  })
  c(unlist(in_seasons, FALSE), level_features(memory, pairs), last_year_features(memory, pairs))
}

level_features <- function(memory, pairs) {
  level <- function(steps) carried_forward(memory$level(pairs, steps = steps), pairs)
  period <- max(memory$period, 2)
  usual <- level(4 * period)
  # How far the value `back` steps before the origin lay from those of earlier seasons.
  surprise <- function(back) {
    pairs$step <- pairs$origin <- pairs$origin - back
    in_season <- memory$seasons[[length(memory$seasons)]]
    in_season(pairs, steps = 1)$y - carried_forward(in_season(pairs, count = 3, skip = 1), pairs)
  }
  list(
    level_short = level(period) - usual, level_long = level(13 * period) - usual,
    level_year = level(memory$year %||% (52 * period)) - usual,
    surprise1 = surprise(0), surprise2 = surprise(1), surprise3 = surprise(2)
  )
}

# What the base forecast missed when the same forecast was made in the last years that can show it.
last_year_features <- function(memory, pairs) {
  if (is.null(memory$year)) {
    return(list())
  }
  years <- ceiling((pairs$step - pairs$origin) / memory$year)
  missed <- function(back) {
    pairs[c("origin", "step")] <- pairs[c("origin", "step")] - back * memory$year
    base <- base_forecast(memory, pairs)
    pairs$origin <- pairs$step
    memory$level(pairs, steps = 1)$y - base
  }
  list(missed_year1 = missed(years), missed_year2 = missed(years + 1))
}

# A matrix with a row for each row of `panel`: what is known of it however far ahead it lies.
known_features <- function(engine, panel) {
  timeline <- timeline_of(panel)
  cycles <- engine$learnt$cycles
  places <- list()
  if (any(c("day", "week", "year") %in% cycles$name)) {
    parts <- as.POSIXlt(panel$time)
    places <- list(
      day = cbind(hour = parts$hour + parts$min / 60),
      week = cbind(weekday = (parts$wday + 6) %% 7),
      year = cbind(year_day = parts$yday, month_day = parts$mday)
    )[intersect(c("day", "week", "year"), cycles$name)]
  }
  cbind(
    without_intercept(panel$x), do.call(cbind, unname(places)),
    cycle_inputs(timeline, panel$time, cycles),
    holiday_features(engine$spec$holidays, timeline, panel$time)
  )
}

# `holiday` is a code for the nearest within three days, and 1 if there is none.
holiday_features <- function(holidays, timeline, time) {
  if (is.null(holidays)) {
    return(NULL)
  }
  near <- nearest_holidays(holidays, timeline, time, reach = 3)
  cbind(
    holiday = (as.integer(near$holiday) + 1L) %|% 1L, holiday_today = near$offset %in% 0,
    holiday_offset = near$offset %|% 0, holiday_in_lieu = near$observed %in% TRUE
  )
}

#' The learner's inputs
#'
#' @param memory A list from `direct_memory()`.
#' @param pairs A data frame of `series`, `origin` and `step`.
#' @param known A matrix from `known_features()`, with the rows of `pairs`.
#' @param learnt What the engine has learnt.
#' @return A list of the matrix `x`, which has no missing values, and the `base` forecast.
#' @noRd
direct_features <- function(memory, pairs, known, learnt) {
  pairs$slope <- steady_slope(memory, pairs)
  base <- base_forecast(memory, pairs)
  horizon <- pmin(pmax(pairs$step - pairs$origin, 1), learnt$horizon)
  own <- do.call(cbind, c(
    list(
      series = pairs$series, horizon = log(horizon), drift = pairs$slope * horizon, base = base,
      size = asinh(base + (learnt$centre / learnt$unit)[pairs$series])
    ),
    lag_features(memory, pairs, base)
  ))
  own[is.na(own)] <- 0
  # Rounding error must not decide which side of a split a row falls.
  list(x = cbind(without_noise(own), known), base = base)
}

without_noise <- function(x) {
  floor(x * 2^16 + 0.4321) / 2^16
}
