days_off <- function(code, year) {
  days <- new_date(unique(holiday_table(code, list(unit = "day"))$day))
  format(days[format(days, "%Y") == year], "%m-%d")
}

test_that("countries have their holidays and days in lieu", {
  expect_equal(days_off("US", 2021), c(
    "01-01", "01-18", "02-15", "05-31", "06-18", "06-19", "07-04", "07-05", "09-06", "10-11",
    "11-11", "11-25", "12-24", "12-25", "12-31"
  ))
  expect_false("06-19" %in% days_off("US", 2019))
  expect_equal(days_off("GB", 2022), c(
    "01-01", "01-03", "04-15", "04-18", "05-02", "06-02", "06-03", "08-29", "09-19", "12-25",
    "12-26", "12-27"
  ))
  expect_equal(days_off("CA", 2023), c(
    "01-01", "01-02", "02-20", "04-07", "04-10", "05-22", "07-01", "07-03", "08-07", "09-04",
    "09-30", "10-02", "10-09", "11-11", "11-13", "12-25", "12-26"
  ))
  expect_equal(days_off("DE", 2022), c(
    "01-01", "04-15", "04-18", "05-01", "05-26", "06-06", "06-16", "10-03", "12-25", "12-26"
  ))
  expect_equal(days_off("FR", 2024), c(
    "01-01", "04-01", "05-01", "05-08", "05-09", "05-20", "07-14", "08-15", "11-01", "11-11",
    "12-25"
  ))
  expect_equal(days_off("JP", 2019), c(
    "01-01", "01-14", "02-11", "03-21", "04-29", "04-30", "05-01", "05-02", "05-03", "05-04",
    "05-05", "05-06", "07-15", "08-11", "08-12", "09-16", "09-23", "10-14", "10-22", "11-03",
    "11-04", "11-23"
  ))
  expect_true(all(c("02-24", "07-23", "07-24", "08-10", "09-22") %in% days_off("JP", 2020)))
  expect_length(days_off("US", 1900), 0)
})

test_that("a holiday counts in the step that holds it", {
  monday <- as_holidays(data.frame(date = "2021-09-06", holiday = "Labor Day"))
  holds <- function(unit, size, time) {
    as.vector(holiday_counts(monday, list(unit = unit, size = size), as.Date(time)))
  }
  expect_equal(holds("day", 7, c("2021-09-03", "2021-09-10")), c(0, 1))
  expect_equal(holds("day", 7, c("2021-08-30", "2021-09-06")), c(0, 1))
  expect_equal(holds("month", 1, c("2021-08-31", "2021-09-30")), c(0, 1))
  expect_equal(holds("month", 3, c("2021-06-30", "2021-09-30")), c(0, 1))
  expect_equal(holds("month", 3, c("2021-07-01", "2021-10-01")), c(1, 0))
  # Late on the local day, when it is already the next in UTC.
  hours <- as.POSIXct(paste0("2021-09-0", c(3, 5, 6, 8), " 23:00"), "America/Chicago")
  near <- nearest_holidays(monday, list(unit = "second", size = 3600), hours)
  expect_equal(near$offset, c(NA, -1, 0, 2))
})

test_that("bad holidays and events are refused with the cause", {
  spec <- function(...) model_calendar(rides ~ 1, ...)
  expect_failure_of(spec(holidays = "UK"), "argument", "\"GB\"")
  expect_failure_of(spec(holidays = data.frame(date = NA)), "argument", "row 1")
  expect_failure_of(spec(holidays = data.frame(date = 1)), "argument", "dates")
  many <- data.frame(date = as.Date("2020-01-01") + 0:100, holiday = 0:100)
  expect_failure_of(spec(holidays = many), "too_many_levels", "same name")
  expect_failure_of(spec(events = data.frame(date = 1)), "argument", "start")
  expect_failure_of(spec(events = data.frame(start = 2, end = 1)), "argument", "ends before")
  expect_failure_of(spec(events = data.frame(start = 2, type = "ramp")), "argument", "window")
  numbered <- data.frame(time = 1:20, rides = sin(1:20))
  expect_failure_of(fit(spec(holidays = "US"), numbered, index = time), "index_type", "numbers")
  dated <- spec(events = data.frame(start = "2020-01-01"))
  expect_failure_of(fit(dated, numbered, index = time), "index_type", "same kind")
  misspelt <- spec(events = data.frame(start = "2021-04-01", route = "bleu"))
  expect_warning(fit(misspelt, routes()$past, index = date, key = route), "No series matches")
})
