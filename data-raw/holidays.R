# Builds R/sysdata.rda: each country's public holidays. Run from the package's root, with timeDate.
#
# A rule is a function from years to days since 1970. Rules come from timeDate wherever its releases
# agree. Its older ones have Japan's Monday holidays on their dates of the last century, so those
# are stated here and no result turns on the version.

library(vctrs)
source("R/base-vectors.R")
source("R/time-line.R")

from_time_date <- function(name) {
  function(years) as.double(as.Date(format(getExportedValue("timeDate", name)(years))))
}

on_date <- function(month, day) {
  function(years) as.double(month_start((years - 1970) * 12 + month - 1)) + day - 1
}

nth_monday <- function(month, n) {
  function(years) {
    earliest <- on_date(month, 7 * n - 6)(years)
    earliest + (1 - local_weekday(new_date(earliest))) %% 7
  }
}

# Follows `rule` from the year `first`, and `before` until then.
since_year <- function(first, rule, before = function(years) NULL) {
  function(years) c(before(years)[years < first], rule(years)[years >= first])
}

# `dates` replace those of `rule` in their years.
moved_to <- function(dates, rule = function(years) NULL) {
  function(years) {
    days <- as.double(as.Date(dates))
    usual <- as.double(rule(years))
    c(usual[!year_of(usual) %in% year_of(days)], days[year_of(days) %in% years])
  }
}

year_of <- function(days) {
  date_parts(days)$year + 1900L
}

# The equinox falls 0.242194 of a day later each year, and a leap day takes it back.
autumn_equinox <- function(years) {
  on_date(9, floor(23.2488 + 0.242194 * (years - 1980)) - (years - 1980) %/% 4)(years)
}

# Each of these gives the day off in lieu of each of the sorted `days`, or NA.

nearest_weekday <- function(days) {
  days + c(1, NA, NA, NA, NA, NA, -1)[local_weekday(new_date(days)) + 1]
}

next_free_day <- function(lost) {
  function(days) {
    is_lost <- function(day) local_weekday(new_date(day)) %in% lost
    given <- rep(NA_real_, length(days))
    for (i in which(is_lost(days))) {
      later <- setdiff(days[[i]] + 1:7, c(days, given))
      given[[i]] <- later[!is_lost(later)][[1L]]
    }
    given
  }
}

# A rule may be just the name of a timeDate function.
holiday_countries <- function() {
  list(
    US = list(in_lieu = nearest_weekday, rules = list(
      "New Year's Day" = "USNewYearsDay",
      "Martin Luther King Jr. Day" = since_year(1986, from_time_date("USMLKingsBirthday")),
      "Washington's Birthday" = "USPresidentsDay", "Memorial Day" = "USMemorialDay",
      "Juneteenth" = since_year(2021, on_date(6, 19)), "Independence Day" = "USIndependenceDay",
      "Labor Day" = "USLaborDay", "Columbus Day" = "USColumbusDay",
      "Veterans Day" = "USVeteransDay", "Thanksgiving" = "USThanksgivingDay",
      "Christmas Day" = "USChristmasDay"
    )),
    CA = list(in_lieu = next_free_day(c(0, 6)), rules = list(
      "New Year's Day" = "NewYearsDay", "Family Day" = since_year(2008, nth_monday(2, 3)),
      "Good Friday" = "GoodFriday", "Easter Monday" = "EasterMonday",
      "Victoria Day" = "CAVictoriaDay", "Canada Day" = "CACanadaDay",
      "Civic Holiday" = "CACivicProvincialHoliday", "Labour Day" = "CALabourDay",
      "Truth and Reconciliation Day" = since_year(2021, on_date(9, 30)),
      "Thanksgiving" = "CAThanksgivingDay", "Remembrance Day" = "CaRemembranceDay",
      "Christmas Day" = "ChristmasDay", "Boxing Day" = "BoxingDay"
    )),
    GB = list(in_lieu = next_free_day(c(0, 6)), rules = list(
      "New Year's Day" = "NewYearsDay", "Good Friday" = "GoodFriday",
      "Easter Monday" = "EasterMonday", "Early May Bank Holiday" = "GBEarlyMayBankHoliday",
      "Spring Bank Holiday" = "GBSpringBankHoliday",
      "Summer Bank Holiday" = "GBSummerBankHoliday",
      "Christmas Day" = "ChristmasDay", "Boxing Day" = "BoxingDay",
      "Special Bank Holiday" = moved_to(c(
        "1981-07-29", "1999-12-31", "2002-06-04", "2011-04-29", "2012-06-05", "2022-06-03",
        "2022-09-19", "2023-05-08"
      ))
    )),
    DE = list(rules = list(
      "New Year's Day" = "NewYearsDay", "Good Friday" = "GoodFriday",
      "Easter Monday" = "EasterMonday", "Labour Day" = "LaborDay", "Ascension Day" = "DEAscension",
      "Whit Monday" = "PentecostMonday", "Corpus Christi" = "DECorpusChristi",
      "German Unity Day" = since_year(1990, from_time_date("DEGermanUnity")),
      "Christmas Day" = "ChristmasDay", "Boxing Day" = "BoxingDay"
    )),
    FR = list(rules = list(
      "New Year's Day" = "NewYearsDay", "Easter Monday" = "EasterMonday", "Labour Day" = "LaborDay",
      "Victory Day" = "FRFetDeLaVictoire1945", "Ascension Day" = "FRAscension",
      "Whit Monday" = "PentecostMonday", "Bastille Day" = "FRBastilleDay",
      "Assumption" = "FRAssumptionVirginMary", "All Saints' Day" = "FRAllSaints",
      "Armistice Day" = "FRArmisticeDay", "Christmas Day" = "ChristmasDay"
    )),
    JP = list(
      in_lieu = next_free_day(0), between = "Citizens' Holiday", rules = japanese_holidays()
    )
  )
}

japanese_holidays <- function() {
  marine <- since_year(2003, nth_monday(7, 3), on_date(7, 20))
  sports <- since_year(2000, nth_monday(10, 2), on_date(10, 10))
  emperor <- since_year(2020, on_date(2, 23), on_date(12, 23))
  list(
    "New Year's Day" = "JPNewYearsDay",
    "Coming of Age Day" = since_year(2000, nth_monday(1, 2), on_date(1, 15)),
    "National Foundation Day" = "JPNatFoundationDay",
    "Emperor's Birthday" = function(years) since_year(1989, emperor)(setdiff(years, 2019)),
    "Vernal Equinox Day" = "JPVernalEquinox", "Showa Day" = on_date(4, 29),
    "Constitution Day" = "JPConstitutionDay", "Greenery Day" = since_year(2007, on_date(5, 4)),
    "Children's Day" = "JPChildrensDay",
    "Marine Day" = moved_to(c("2020-07-23", "2021-07-22"), since_year(1996, marine)),
    "Mountain Day" = moved_to(c("2020-08-10", "2021-08-08"), since_year(2016, on_date(8, 11))),
    "Respect for the Aged Day" = since_year(2003, nth_monday(9, 3), on_date(9, 15)),
    "Autumnal Equinox Day" = autumn_equinox,
    "Sports Day" = moved_to(c("2020-07-24", "2021-07-23"), sports),
    "Culture Day" = "JPNationalCultureDay", "Labour Thanksgiving Day" = "JPThanksgivingDay",
    "Enthronement" = moved_to(c("2019-05-01", "2019-10-22"))
  )
}

# The years in which the rules hold, and on which timeDate's releases agree.
holiday_years <- 1980:2099

country_table <- function(country, years) {
  days <- lapply(country$rules, function(rule) {
    (if (is.character(rule)) from_time_date(rule) else rule)(years)
  })
  names <- c(names(days), country$between)
  table <- data_frame(
    day = as.double(unlist(days)), holiday = factor(rep(names(days), lengths(days)), names),
    observed = FALSE
  )
  table <- vec_slice(table, order(table$day))
  given <- if (!is.null(country$in_lieu)) country$in_lieu(table$day) else NA_real_
  in_lieu <- data_frame(day = given, holiday = table$holiday, observed = TRUE)
  # In Japan a day between two holidays is one too.
  between <- if (!is.null(country$between)) {
    day <- setdiff(intersect(table$day + 1, table$day - 1), c(table$day, given))
    data_frame(day = day, holiday = factor(country$between, names), observed = FALSE)
  }
  table <- vec_rbind(table, vec_slice(in_lieu, !is.na(in_lieu$day)), between)
  vec_slice(table, order(table$day, table$observed))
}

country_holidays <- lapply(holiday_countries(), country_table, holiday_years)
save(country_holidays, file = "R/sysdata.rda", compress = "xz", version = 3)
