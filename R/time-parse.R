# An index column becomes one of three things: a Date, a POSIXct or a double.

#' @param x A vector of time stamps.
#' @param name A string: the column's name.
#' @param zone A string: the time zone of text that gives none.
#' @noRd
as_time <- function(x, name, zone = "UTC") {
  time <- if (is.character(x) || is.factor(x)) {
    by_unique(as.character(x), function(text) parse_iso(trimws(valid_text(text)), name, zone))
  } else if (inherits(x, c("Date", "yearmonth", "yearquarter", "yearweek"))) {
    new_date(floor(as.double(unclass(x))))
  } else if (inherits(x, "POSIXt")) {
    new_datetime(round(as.double(x), 3L), zone_of(x))
  } else if (is.numeric(x) || inherits(x, c("yearmon", "yearqtr"))) {
    as.double(unclass(x))
  } else {
    fail("index_type", "{.field {name}} must hold dates, times or numbers, not {.cls {class(x)}}.")
  }
  rows <- which(!is.finite(time))
  if (length(rows) > 0L) {
    fail("index_missing", rows = rows, c(
      "{.field {name}} is missing in {name_rows(rows)}.",
      i = "Every row needs a time. Fill those in, or drop the rows."
    ))
  }
  time
}

# A fit must not change with the time zone of the R process that opens it.
zone_of <- function(x) {
  zones <- c(attr(x, "tzone")[1], Sys.getenv("TZ"))
  zone <- zones[nzchar(zones)][1]
  if (is.na(zone)) suppressWarnings(Sys.timezone()) %|% "UTC" else zone
}

parse_iso <- function(text, name, zone) {
  text[!nzchar(text)] <- NA
  full <- sub("^(\\d{4}-\\d\\d)$", "\\1-01", text)
  is_date <- grepl("^\\d{4}-\\d\\d?-\\d\\d?$", full)
  time <- if (all(is_date | is.na(text))) {
    as.Date(full, format = "%Y-%m-%d")
  } else {
    parse_iso_times(ifelse(is_date, paste(full, "00:00"), full), zone)
  }
  unread <- text[is.na(time) & !is.na(text)]
  if (length(unread) > 0L) {
    fail_text_dates(unread, name)
  }
  time
}

parse_iso_times <- function(text, zone) {
  pattern <- "^(\\d{4}-\\d\\d-\\d\\d)[T ](\\d\\d?:\\d\\d)(:[0-9.]+)? ?(Z|UTC|[-+]\\d\\d:?\\d\\d)?$"
  part <- function(template) ifelse(grepl(pattern, text), sub(pattern, template, text), NA)
  clock <- sub("^([^:]*:\\d\\d)$", "\\1:00", part("\\1 \\2\\3"))
  offset <- sub("Z|UTC", "+0000", sub(":", "", part("\\4"), fixed = TRUE))
  local <- as.POSIXct(clock, tz = zone, format = "%Y-%m-%d %H:%M:%OS")
  absolute <- as.POSIXct(paste0(clock, offset), tz = zone, format = "%Y-%m-%d %H:%M:%OS%z")
  new_datetime(as.double(ifelse(nzchar(offset), absolute, local)), zone)
}

fail_text_dates <- function(text, name) {
  formats <- plausible_formats(text)
  convert <- ifelse(grepl("%M", formats, fixed = TRUE), "as.POSIXct", "as.Date")
  calls <- sprintf("%s(data$%s, format = \"%s\")", convert, as_code(name), formats)
  advice <- if (length(calls) == 0L) {
    "Correct it, or drop its row if that is a total. For other formats, see {.code ?strptime}."
  } else {
    sprintf("%s {.code {calls[[%d]]}}.", c("Convert it with", "Or, if the day is first,"), 1:2)
  }
  fail("text_dates", c(
    "{.field {name}} holds text that is not an ISO date, such as {.val {text[[1]]}}.",
    set_names(advice[seq_len(max(1L, min(2L, length(calls))))], "i")
  ))
}

# strptime() ignores what follows a match and reads "20" as a year, so both are ruled out here.
plausible_formats <- function(text) {
  dates <- c(
    "%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%Y/%m/%d", "%d.%m.%Y", "%d.%m.%y", "%Y.%m.%d",
    "%m-%d-%Y", "%d-%m-%Y", "%m-%d-%y", "%d-%m-%y",
    "%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%b %d, %Y", "%Y%m%d"
  )
  times <- c("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
  ended <- paste0(utils::head(text, 1000L), "|")
  Filter(function(format) {
    year <- strptime(ended, paste0(format, "|"), tz = "UTC")$year + 1900L
    !anyNA(year) && all(year >= 1000L)
  }, as.vector(outer(dates, times, paste0)))
}

# As plain numbers, 20200131 and 20200201 would be 70 steps apart.
check_not_packed_dates <- function(time, name) {
  within <- function(low, high) is_bare_double(time) && min(time) >= low && max(time) <= high
  day <- if (within(19000101, 21001231)) "" else if (within(190001, 210012)) "01"
  if (!is.null(day) && !anyNA(as.Date(paste0(unique(time), day), format = "%Y%m%d"))) {
    cure <- sprintf("as.Date(paste0(data$%s, \"%s\"), format = \"%%Y%%m%%d\")", as_code(name), day)
    fail("text_dates", c(
      "{.field {name}} looks like dates written as numbers, such as {time[[1]]}.",
      i = "Convert it with {.code {cure}}."
    ))
  }
}

# A date that has lost its class would lose its seasons and holidays too. Only the column's name
# tells such numbers from a count of steps.
check_not_serial_dates <- function(time, name) {
  if (!is_bare_double(time) || !grepl("date|datum|fecha", name, TRUE, useBytes = TRUE)) {
    return(invisible())
  }
  # From 1990 to 2050: days as R counts them, days as spreadsheets do, and seconds.
  cures <- c(
    "as.Date(data$%s, origin = \"1970-01-01\")", "as.Date(data$%s, origin = \"1899-12-30\")",
    "as.POSIXct(data$%s, origin = \"1970-01-01\")"
  )[min(time) >= c(7305, 32874, 6.3e8) & max(time) <= c(29220, 54789, 2.6e9)]
  if (length(cures) > 0L) {
    cure <- sprintf(cures, as_code(name))
    fail("text_dates", c(
      "{.field {name}} looks like dates that have become numbers, such as {time[[1]]}.",
      i = "Convert it with {.code {cure}}. If it only counts steps, give it another name."
    ))
  }
}

# as.Date() without a format reads 31/01/2021 as 20 January of the year 31.
check_not_misread_dates <- function(time, name) {
  is_early <- inherits(time, "Date") && max(time) < as.Date("0032-01-01")
  if (is_early && all(day_of_month(as.double(time)) %in% 19:20)) {
    fail("text_dates", c(
      "{.field {name}} has only years up to 31, as when a day or month is read as the year.",
      i = "Convert the text again with a format: {.code as.Date(x, format = \"%d/%m/%Y\")}."
    ))
  }
}
