# Holidays, from the user's argument to the rows of a panel. The tables in `country_holidays` are
# made by data-raw/holidays.R.

max_holiday_names <- 100L

# Returns NULL, a country code, or a data frame of `day` (since 1970), `holiday` and `observed`.
as_holidays <- function(holidays) {
  codes <- names(country_holidays)
  if (is.null(holidays) || is_string(holidays, codes)) {
    return(holidays)
  }
  if (!is.data.frame(holidays) || !"date" %in% names(holidays)) {
    expected <- paste("one of", toString(quote_text(codes)), "or a data frame with a `date` column")
    fail_argument(holidays, "holidays", expected)
  }
  time <- stated_times(holidays[["date"]], "holidays$date")
  if (is_bare_double(time)) fail_argument(holidays[["date"]], "holidays$date", "dates")
  names <- stated_names(holidays, "holiday")
  if (nlevels(names) > max_holiday_names) {
    fail("too_many_levels", c(
      "{.arg holidays} has {nlevels(names)} names; the limit is {max_holiday_names}.",
      i = "Give a holiday the same name in every year, so that its effect can be learnt."
    ))
  }
  table <- vec_unique(data_frame(day = local_days(time), holiday = names, observed = FALSE))
  vec_slice(table, order(table$day))
}

stated_times <- function(x, label) {
  rows <- which(is.na(x))
  if (length(rows) > 0L) {
    fail("argument", "{.field {label}} is missing in {name_rows(rows)}.", rows = rows)
  }
  as_time(x, label)
}

# A factor from the column `kind`, or else `name`. Rows without either share one name.
stated_names <- function(table, kind) {
  names <- as.character(table[[kind]] %||% table[["name"]] %||% rep(kind, nrow(table))) %|% kind
  factor(names, unique(names[plain_order(names)]))
}

# The holidays in order, with days in lieu after others.
holiday_table <- function(holidays, timeline) {
  if (timeline$unit == "number") {
    fail("index_type", c(
      "{.arg holidays} need an index of dates or date-times, and this one holds plain numbers.",
      i = "Convert the index, or mark the holidays with a regressor."
    ))
  }
  if (is.character(holidays)) country_holidays[[holidays]] else holidays
}

has_long_steps <- function(timeline) {
  timeline$unit == "month" || isTRUE(steps_in(timeline, "day") < 1)
}

# The first and last local day of the step that each stamp labels. A stamp starts its step, unless
# it is a Friday or Saturday that labels weeks, or the end of a month.
days_covered <- function(timeline, time) {
  days <- local_days(time)
  if (timeline$unit == "month") {
    month <- position(time, "month") - (timeline$size - 1) * (date_parts(days)$mday >= 28L)
    first <- as.double(month_start(month))
    return(list(first = first, last = as.double(month_start(month + timeline$size)) - 1))
  }
  length <- ceiling(1 / steps_in(timeline, "day"))
  first <- days - (length - 1) * (length %% 7 == 0 & local_weekday(time) >= 5)
  list(first = first, last = first + length - 1)
}

#' The holiday nearest to each time stamp
#'
#' @param holidays A value from `as_holidays()`, not `NULL`.
#' @param reach A number of days.
#' @return A data frame of `holiday`, a factor whose levels depend on `holidays` alone; `offset`,
#'   the days since it, or 0 if the step holds it; and whether it is an `observed` day in lieu. All
#'   are `NA` where no holiday is within `reach` of the step.
#' @noRd
nearest_holidays <- function(holidays, timeline, time, reach = 2) {
  by_unique(time, function(distinct) {
    table <- holiday_table(holidays, timeline)
    table <- vec_slice(table, !duplicated(table$day))
    step <- days_covered(timeline, distinct)
    before <- findInterval(step$last, table$day)
    since <- pmax(0, step$first - c(-Inf, table$day)[before + 1L])
    until <- c(table$day, Inf)[before + 1L] - step$last
    offset <- replace(ifelse(since <= until, since, -until), pmin(since, until) > reach, NA)
    found <- vec_slice(table, before + (offset < 0))
    data_frame(holiday = found$holiday, offset = offset, observed = found$observed)
  })
}

# A matrix with a column for each holiday: how often it falls `shift` steps after each stamp's.
holiday_counts <- function(holidays, timeline, time, shift = 0) {
  table <- holiday_table(holidays, timeline)
  step <- days_covered(timeline, time)
  shift <- shift * (step$last - step$first + 1)
  table <- vec_slice(table, !table$observed)
  counts <- lapply(split(table$day, table$holiday), function(days) {
    findInterval(step$last + shift, days) - findInterval(step$first + shift - 1, days)
  })
  array(as.double(unlist(counts)), c(length(time), length(counts)), list(NULL, names(counts)))
}
