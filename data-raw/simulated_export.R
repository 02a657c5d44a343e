# Makes inst/extdata/simulated_export.csv: daily boardings on five routes of an agency that does not
# exist, with the accidents that real exports have.

set.seed(2025)
date <- seq(as.Date("2018-07-01"), as.Date("2025-03-18"), by = "day")
parts <- as.POSIXlt(date)
between <- function(from, to) date >= as.Date(from) & date <= as.Date(to)

is_holiday <- format(date, "%m-%d") %in% c("01-01", "07-04", "12-25") |
  parts$wday == 1 & (parts$mon == 4 & parts$mday > 24 | parts$mon == 8 & parts$mday <= 7) |
  parts$wday == 4 & parts$mon == 10 & parts$mday %in% 22:28
weekday <- ifelse(is_holiday, 0, parts$wday) + 1

# The share of its riders that a route has through the pandemic, and that it gets back in the end.
pandemic <- function(low, back) {
  years <- as.double(date - as.Date("2020-03-20")) / 365
  fall <- pmin(pmax(1 + years * 365 / 9, 0), 1)
  1 - fall * (1 - low - (back - low) * (1 - exp(-(pmax(years, 0) / 2)^1.5)))
}

boardings <- function(level, weekend, low, back) {
  drift <- cumsum(rnorm(length(date), 0, 0.0015))
  noise <- stats::filter(rnorm(length(date), 0, 0.045), 0.4, "recursive")
  yearly <- 0.06 * cospi(2 * (parts$yday - 280) / 365) + 0.04 * cospi(4 * (parts$yday - 100) / 365)
  weekly <- c(0.75 * weekend, 0.96, 1.02, 1.03, 1.02, 0.97, weekend)[weekday]
  rpois(length(date), level * weekly * pandemic(low, back) * exp(drift + yearly + noise))
}

routes <- list(
  Crosstown = boardings(5200, 0.65, 0.3, 0.85), Harbour = boardings(2400, 0.7, 0.35, 0.9),
  Express = boardings(1500, 0.4, 0.1, 0.6), Airport = boardings(900, 0.9, 1, 1),
  Shuttle = boardings(400, 0.6, 0.3, 0.5)
)
routes$Crosstown[date == "2023-10-11"] <- 10 * routes$Crosstown[date == "2023-10-11"]
routes$Crosstown[between("2024-05-06", "2024-05-24")] <- routes$Crosstown[date == "2024-05-06"]
routes$Harbour[between("2022-06-06", "2022-09-02") | between("2025-03-15", "2025-03-18")] <- 0
routes$Express[parts$wday %in% c(0, 6) | between("2025-02-10", "2025-02-13")] <- NA
routes$Airport[date < "2023-09-05"] <- 0
routes$Shuttle[date > "2021-06-30"] <- NA

route <- rep(names(routes), each = length(date))
export <- data.frame(date, route, boardings = unlist(routes))
export <- export[!is.na(export$boardings), ]
export <- export[order(export$date, export$route), ]
# Two weeks were exported twice.
export <- rbind(export, export[export$date >= "2024-12-01" & export$date <= "2024-12-14", ])
write.csv(export, "inst/extdata/simulated_export.csv", row.names = FALSE, quote = FALSE)
