# Seeded series with known truths, for bench/suites/rough.R and bench/tuning/.

simulated_steps <- list(
  hour = list(lengths = c(3, 20) * 168, horizon = 48, week = 168, drift = 0.002),
  day = list(lengths = c(70, 1500), horizon = 28, week = 7, drift = 0.005),
  week = list(lengths = c(40, 400), horizon = 13, week = 1, drift = 0.012),
  month = list(lengths = c(24, 200), horizon = 12, week = 1, drift = 0.02)
)

between <- function(range) exp(stats::runif(1, log(range[[1L]]), log(range[[2L]])))

# The share of the level at each time: by the hour, the weekday and the time of year.
simulated_season <- function(time, step) {
  parts <- as.POSIXlt(time)
  yearly <- exp(stats::runif(1, 0, 0.25) * sinpi(2 * (parts$yday / 365 + stats::runif(1))))
  weekend <- stats::runif(1, 0.3, 1)
  weekly <- c(weekend, 1, 1.05, 1.05, 1.05, 1, sqrt(weekend))[parts$wday + 1L]
  daily <- 0.1 + 2 * exp(-(parts$hour - 8)^2 / 4) + 2 * exp(-(parts$hour - 17)^2 / 6)
  yearly * (if (step %in% c("hour", "day")) weekly else 1) * (if (step == "hour") daily else 1)
}

# A data frame of `time`, the true `mean` and the count `value`. Its last rows are the `future`.
clean_series <- function(step = sample(names(simulated_steps), 1L)) {
  kind <- simulated_steps[[step]]
  n <- round(between(kind$lengths)) + kind$horizon
  start <- if (step == "hour") as.POSIXct("2019-03-04", "UTC") else as.Date("2008-01-01")
  time <- seq(start, by = step, length.out = n)
  walk <- cumsum(stats::rnorm(n, stats::rnorm(1, 0, 0.3 / n), stats::runif(1) * kind$drift))
  mean <- between(c(50, 50000)) * exp(walk) * simulated_season(time, step)
  noise <- between(c(0.02, 0.2))
  value <- stats::rpois(n, mean * exp(stats::rnorm(n, -noise^2 / 2, noise)))
  structure(data.frame(time, mean, value, future = seq_len(n) > n - kind$horizon), step = step)
}

# Each takes a series, a row near which to strike and the rows in a week (or 1). The `rows` that it
# spoils are marked in the column `spoilt`.
accidents <- list(
  opening = function(x, at, week) spoil(x, seq_len(min(at, sum(!x$future) * 0.7)), 0),
  closure = function(x, at, week) {
    n <- sum(!x$future)
    length <- min(round(between(c(3, 12)) * week), n %/% 3)
    spoil(x, min(at, n - max(week, 2)) - seq_len(length) + 1, 0)
  },
  outage = function(x, at, week) {
    spoil(x, at - seq_len(min(ceiling(between(c(0.3, 2)) * week), sum(!x$future) / 5)) + 1, 0)
  },
  stuck = function(x, at, week) {
    rows <- at - seq_len(max(min(round(between(c(1, 3)) * week), sum(!x$future) / 5), 5)) + 1
    spoil(x, rows, x$value[[max(min(rows), 1)]])
  },
  spike = function(x, at, week) spoil(x, at, (x$value[[at]] + 1) * sample(c(10, 100, 1000), 1L)),
  dip = function(x, at, week) spoil(x, at, round(x$value[[at]] / 20)),
  shift = function(x, at, week) {
    rows <- min(at, sum(!x$future) - max(2 * week, 4)):nrow(x)
    ratio <- between(c(1.5, 8))^sample(c(-1, -1, 1), 1L)
    x$mean[rows] <- ratio * x$mean[rows]
    x$value[rows] <- round(ratio * x$value[rows])
    x
  }
)

spoil <- function(x, rows, value) {
  rows <- rows[rows >= 1 & rows <= sum(!x$future)]
  x$value[rows] <- value
  x$spoilt[rows] <- TRUE
  x
}

# One in four accidents strikes at the very end, where it does most harm.
rough_series <- function(seed, n_accidents = 2L) {
  set.seed(seed)
  x <- clean_series()
  x$spoilt <- FALSE
  last <- sum(!x$future)
  kinds <- sample(names(accidents), n_accidents)
  for (kind in kinds[order(kinds != "shift")]) {
    at <- if (stats::runif(1) < 0.25) last else sample(seq(last %/% 5, last), 1L)
    x <- accidents[[kind]](x, at, simulated_steps[[attr(x, "step")]]$week)
  }
  structure(x, accidents = kinds)
}

# A panel of monthly or daily series that share some of their drift. Some collapse and recover.
drifting_panel <- function(seed, step, n_series, n, collapse = FALSE) {
  set.seed(seed)
  time <- seq(as.Date("2000-01-01"), by = step, length.out = n)
  year <- if (step == "day") 365 else 12
  drift <- function(size) {
    slope <- stats::filter(stats::rnorm(n, 0, size / year^1.5), 1 - 1 / year, "recursive")
    cumsum(slope + stats::rnorm(n, 0, size / sqrt(year)))
  }
  shared <- drift(between(c(0.01, 0.05)))
  since <- (seq_len(n) - n) / year + stats::runif(1, 1.3, 5)
  # Riders come back in a few waves, which all the series share.
  waves <- lapply(stats::runif(4, 0, 4), function(when) stats::plogis((since - when) * 8))
  back <- Reduce(`+`, Map(`*`, waves, stats::runif(4, 0, 0.35)))
  do.call(rbind, lapply(seq_len(n_series), function(series) {
    depth <- if (collapse) stats::runif(1, 0.4, 0.9) else 0
    level <- exp(shared + drift(between(c(0.01, 0.08)))) *
      ifelse(since < 0, 1, 1 - depth * (1 - back * stats::runif(1, 0.6, 1.2)))
    noise <- stats::filter(stats::rt(n, 5) * between(c(0.015, 0.06)), 0.3, "recursive")
    value <- round(between(c(1e3, 1e4)) * level * simulated_season(time, step) * exp(noise))
    data.frame(series, time, value = as.vector(value))
  }))
}
