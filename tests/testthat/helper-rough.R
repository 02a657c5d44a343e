# Series with accidents.

week_shape <- c(0.5, 1, 1.05, 1.1, 1.05, 0.95, 0.7)

# About 450 rides a day, up to Sunday 29 June 2025. `truth` is their mean.
days_of_rides <- function(n = 500, seed = 1, noise = 0.05) {
  withr::local_seed(seed)
  date <- as.Date("2025-06-29") - rev(seq_len(n)) + 1
  truth <- 500 * week_shape[as.POSIXlt(date)$wday + 1]
  data.frame(date, truth, y = round(truth * exp(stats::rnorm(n, -noise^2 / 2, noise))))
}

usual_day <- 500 * mean(week_shape)

months_of_rides <- function(n = 120, seed = 1, level = 1) {
  withr::local_seed(seed)
  truth <- 2e4 * level * exp(0.1 * sinpi(seq_len(n) / 6))
  date <- seq(as.Date("2015-01-01"), by = "month", length.out = n)
  data.frame(date, truth, y = round(truth * exp(stats::rnorm(n, 0, 0.03))))
}

hours_of_rides <- function(n = 6 * 168, seed = 1, zone = "UTC") {
  withr::local_seed(seed)
  date <- seq(as.POSIXct("2024-10-07", tz = zone), by = "hour", length.out = n)
  hour <- as.POSIXlt(date)$hour
  truth <- 30 + 250 * exp(-(hour - 8)^2 / 3) + 200 * exp(-(hour - 17)^2 / 3)
  data.frame(date, hour, truth, y = stats::rpois(n, truth))
}

with_values <- function(rows, at, y) {
  rows$y[at] <- y
  rows
}

quick_specs <- list(
  auto = model_auto(y ~ 1), ets = model_ets(y ~ 1), theta = model_theta(y ~ 1),
  arima = model_arima(y ~ 1), calendar = model_calendar(y ~ 1),
  conformal = conformalize(model_ets(y ~ 1))
)

fit_rough <- function(rows, spec = model_ets(y ~ 1), ...) {
  quietly(fit(spec, rows, index = "date", ...))
}

# The kind of each finding, and the rows that it spans.
found_in <- function(rows, ...) {
  table <- anomalies(fit_rough(rows, ...))
  sprintf("%s %d-%d", table$kind, match(table$start, rows$date), match(table$end, rows$date))
}
