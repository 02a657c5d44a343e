# Daily rides from `mean(date)`, with a weekly pattern and 2% noise.
daily_rides <- function(n = 400, mean = function(date) 1000, start = "2019-01-01") {
  withr::local_seed(1)
  date <- as.Date(start) + seq_len(n) - 1
  truth <- mean(date) * c(0.5, 1, 1.05, 1.05, 1.05, 1, 0.6)[as.POSIXlt(date)$wday + 1]
  data.frame(date = date, truth = truth, rides = truth * exp(stats::rnorm(n, sd = 0.02)))
}

# Without screening, so that what is tested is the model's own resistance.
fit_rides <- function(rows, ..., formula = rides ~ 1) {
  fit(model_calendar(formula, ...), rows, index = "date", screen = FALSE)
}

falling_rides <- function() {
  daily_rides(mean = function(date) ifelse(date < "2019-11-01", 1000, 300))
}

with_outliers <- function(rows) {
  rows$rides[c(50, 120, 200, 290, 370)] <- c(0, 9000, 10, 4000, 2000)
  rows
}

worst_error <- function(model, rows) {
  max(abs(forecast(model, rows)$.pred / rows$truth - 1))
}

test_that("forecasts and the trend match dense generalised least squares", {
  withr::local_seed(2)
  time <- setdiff(1:70, 20:24)
  rows <- data.frame(time = time, y = 5 * sin(time / 15) + stats::runif(65, -1, 1))
  model <- fit(model_calendar(y ~ 1, season = "additive"), rows, index = time)
  fits <- engine_of(model)$learnt$fits
  expect_equal(fits$outliers, 0)
  state <- fits$state[[1]]
  lags <- abs(outer(1:80, 1:80, "-"))
  sums <- lower.tri(lags, diag = TRUE)
  passing <- sin(state[[1]])^2 / (1 - tanh(state[[2]])^2) * tanh(state[[2]])^lags
  slopes <- sinh(state[[5]])^2 / (1 - exp(-2 / 40)) * exp(-lags / 40)
  trend <- 1e6 + sinh(state[[3]])^2 * tcrossprod(sums) + sums %*% slopes %*% t(sums)
  all <- trend + passing + diag(cos(state[[1]])^2, 80)
  gain <- all[71:80, time] %*% solve(all[time, time])
  variance <- diag(all[71:80, 71:80] - gain %*% all[time, 71:80])
  unit <- fits$variance * fits$spread^2 * (1 + fits$df / fits$nobs)
  ahead <- forecast(model, horizon = 10)
  expect_equal(ahead$.pred, as.vector(gain %*% rows$y), tolerance = 1e-3)
  margin <- stats::qnorm(0.975) * sqrt(unit * variance)
  expect_equal(ahead$.pred_upper - ahead$.pred, margin, tolerance = 1e-3)
  smooth <- trend[time, time] %*% solve(all[time, time], rows$y)
  expect_equal(components(model)$trend, as.vector(smooth), tolerance = 1e-3)
})

test_that("holidays, their days in lieu and the yearly season are learnt", {
  rows <- daily_rides(1461, start = "2018-01-01", function(date) {
    off <- format(date, "%m-%d") == "07-04" | date %in% as.Date(c("2020-07-03", "2021-07-05"))
    weekday <- as.POSIXlt(date)$wday %in% 1:5
    1000 * (1 + 0.2 * sinpi(2 * as.double(date) / 365.25)) * ifelse(off & weekday, 0.5, 1)
  })
  future <- rows[1201:1461, ]
  expect_lt(worst_error(fit_rides(rows[1:1200, ], holidays = "US"), future), 0.08)
  expect_gt(worst_error(fit_rides(rows[1:1200, ]), future), 0.8)
})

test_that("weeks labelled by Friday take in a holiday on Monday", {
  withr::local_seed(1)
  date <- as.Date("2021-01-01") + 7 * 0:79
  short <- c(5, 18, 26, 41, 60, 75)
  rows <- data.frame(date = date, truth = replace(rep(100, 80), short, 80))
  rows$rides <- rows$truth + stats::rnorm(80)
  model <- fit_rides(rows[1:70, ], holidays = data.frame(date = date[short] - 4))
  expect_lt(worst_error(model, rows[71:80, ]), 0.03)
})

test_that("the form is chosen from the data", {
  withr::local_seed(1)
  time <- 1:120
  level <- 50 + 3 * time
  wave <- sinpi(time / 6)
  rows <- data.frame(
    time = time, form = rep(c("additive", "multiplicative"), each = 120),
    y = c(level + 30 * wave + stats::rnorm(120), level * exp(0.3 * wave + stats::rnorm(120) / 99))
  )
  model <- fit(model_calendar(y ~ 1, period = 12), rows, index = time, key = form)
  expect_equal(glance(model)$method, glance(model)$form)
  ahead <- forecast(model, horizon = 12)
  expect_equal(ahead$.pred[[12]], 50 + 3 * 132, tolerance = 0.03)
  forced <- model_calendar(y ~ 1, period = 12, season = "multiplicative")
  below <- quietly(fit(forced, transform(rows, y = y - 100), index = time, key = form))
  expect_equal(glance(below)$.status, rep("below zero", 2))
})

test_that("outliers are resisted and changes of level are followed", {
  rows <- with_outliers(falling_rides())
  model <- fit_rides(rows[1:370, ])
  expect_lt(worst_error(model, rows[371:400, ]), 0.05)
  expect_equal(glance(model)$changepoints, 1)
  # The fall comes on row 305, after this fit.
  expect_lt(worst_error(advance(fit_rides(rows[1:290, ]), rows[291:314, ]), rows[315:340, ]), 0.08)
})

test_that("sigma is the usual error despite a change of level, and resists outliers", {
  sigma <- function(rows) glance(fit_rides(rows[1:370, ]))$sigma
  # Three standard errors of the standard deviation of 370 rows.
  expect_within(sigma(falling_rides()) / 0.02, 1, 3 / sqrt(2 * 370))
  # Taken at face value, the four that have a logarithm would make it 0.29.
  expect_lt(sigma(with_outliers(falling_rides())), 0.29 / 5)
})

test_that("events are windows, steps or spans to ignore, in the series they name", {
  events <- data.frame(
    event = c("strike", "strike", "opening", "fault"), route = "a",
    type = c("window", "window", "step", "ignore"),
    start = c("2019-03-04", "2020-01-20", "2019-06-01", "2019-09-01"),
    end = c("2019-03-13", "2020-01-22", NA, "2019-09-30")
  )
  rows <- daily_rides(mean = function(date) {
    strike <- date %in% c(as.Date("2019-03-04") + 0:9, as.Date("2020-01-20") + 0:2)
    1000 * ifelse(strike, 0.5, 1) * ifelse(date >= "2019-06-01", 1.3, 1)
  })
  rows$rides[format(rows$date, "%m") == "09"] <- 1
  rows <- rbind(cbind(rows, route = "a"), cbind(daily_rides(), route = "b"))
  past <- rows$date < "2020-01-10"
  spec <- model_calendar(rides ~ 1, events = events)
  model <- expect_silent(fit(spec, rows[past, ], index = date, key = route))
  expect_equal(tidy(model)$term, c("strike", "opening"))
  expect_equal(tidy(model)$estimate, log(c(0.5, 1.3)), tolerance = 0.05)
  expect_equal(glance(model)$nobs, c(344, 374))
  expect_lt(worst_error(model, rows[!past, ]), 0.04)
  parts <- components(model)
  expect_true(all(parts$events[parts$route == "b" | parts$date < "2019-03-04"] == 0))
})

test_that("regressors are lines or smooths", {
  rows <- daily_rides()
  rows$temp <- withr::with_seed(3, stats::runif(400, -2, 2))
  effect <- function(f) transform(rows, truth = truth * f(temp), rides = rides * f(temp))
  straight <- effect(function(x) exp(x / 10))
  line <- tidy(fit_rides(straight, formula = rides ~ temp))
  expect_lt(abs(line$estimate - 0.1), 3 * line$std.error)
  peer <- stats::lm(log(rides) ~ temp + weekdays(date), straight)
  expect_within(line$std.error / sqrt(stats::vcov(peer)[["temp", "temp"]]), 1, 0.05)
  bent <- effect(function(x) exp(-x^2 / 10))
  expect_lt(worst_error(fit_rides(bent[1:370, ], formula = rides ~ s(temp)), bent[371:400, ]), 0.04)
  expect_failure_of(model_calendar(rides ~ (1 | route)), "formula", "model_mixed")
  expect_failure_of(model_calendar(rides ~ 1, period = 0), "argument", "period")
})

test_that("hourly data have daily and weekly seasons on the local clock", {
  withr::local_seed(1)
  date <- as.POSIXct("2021-02-08", "America/Chicago") + 3600 * 0:1007
  clock <- as.POSIXlt(date)
  truth <- 100 + 80 * (clock$hour == 8 & clock$wday %in% 1:5) + 30 * sinpi(clock$hour / 12)
  rows <- data.frame(date = date, truth = truth, rides = truth + stats::rnorm(1008))
  model <- fit_rides(rows[1:800, ])
  expect_lt(worst_error(model, rows[801:1008, ]), 0.05)
  expect_true(all(c("daily", "weekly") %in% names(components(model))))
  rows$date <- seq_len(1008)
  numbered <- fit_rides(rows[1:600, ], period = c(24, 168))
  expect_lt(worst_error(numbered, rows[601:768, ]), 0.08)
})

test_that("components are the parts that made the data", {
  withr::local_seed(1)
  date <- as.Date("2021-03-01") + 0:363
  temp <- stats::runif(364, -2, 2)
  trend <- 100 + seq_along(date) / 10
  weekly <- c(-20, 5, 10, 10, 10, 0, -15)[as.POSIXlt(date)$wday + 1]
  noise <- stats::rnorm(364)
  truth <- trend + weekly + 5 * sin(temp)
  rows <- data.frame(date = date, temp = temp, rides = truth + noise)
  parts <- components(fit_rides(rows, season = "additive", formula = rides ~ s(temp)))
  # A constant may sit in any part. Each is otherwise found to within half the noise.
  expect_lt(sd(parts$trend - trend), 0.5)
  expect_lt(sd(parts$weekly - weekly), 0.5)
  expect_lt(sd(parts$regressors - 5 * sin(temp)), 0.5)
  expect_lt(sqrt(mean((parts$trend + parts$weekly + parts$regressors - truth)^2)), 0.5)
  expect_lt(sqrt(mean((parts$passing + parts$remainder - noise)^2)), 0.5)
})

test_that("a multiplicative model's components are in the outcome's units", {
  rows <- daily_rides()
  parts <- components(fit_rides(rows, season = "multiplicative"))
  # To within half the noise, which is 2%.
  expect_within((parts$trend + parts$weekly) / rows$truth, 1, 0.01)
  expect_within((parts$passing + parts$remainder) / rows$truth, rows$rides / rows$truth - 1, 0.01)
})

test_that("components add up to the forecast", {
  rides <- routes()
  model <- fit(model_calendar(rides ~ s(temp)), rides$past, index = date, key = route)
  parts <- components(model)
  expect_equal(parts$.total, with(parts, trend + weekly + yearly + regressors + passing))
  future <- rides$future[14:1, ]
  # This model is multiplicative, so its total is the median.
  ahead <- forecast(model, future, quantile_levels = 0.5)
  expect_equal(components(model, future)$.total, ahead$.pred_q50, tolerance = 1e-6)
  additive <- fit(model_calendar(rides ~ s(temp), season = "additive"), rides$past, date, route)
  ahead <- forecast(additive, future)
  expect_equal(components(additive, future)$.total, ahead$.pred, tolerance = 1e-6)
  skip_if_not_installed("ggplot2")
  panels <- ggplot2::ggplot_build(autoplot(model))$layout$layout$panel
  expect_equal(as.character(panels[1:3]), c("blue: trend", "red: trend", "blue: weekly"))
  expect_s3_class(autoplot(model, type = "acf"), "ggplot")
})

test_that("rolling forecasts equal those made origin by origin", {
  rows <- daily_rides(130, function(date) ifelse(date < "2019-04-25", 1000, 500))[-c(105, 106), ]
  model <- advance(fit_rides(rows[1:100, ]), rows[101:128, ])
  expect_rolls_as_it_forecasts(model, 5, 99)
})

test_that("intervals cover, and paths agree with them", {
  rows <- daily_rides(4000)
  model <- fit_rides(rows[1:2000, ])
  ahead <- forecast(model, rows[2001:4000, ], level = 0.8)
  # The sampling error of the training days and the future ones allows 0.038.
  expect_coverage(is_covered(ahead, ahead$rides), 0.8, calibration = 2000)
  paths <- simulate(model, nsim = 4000, seed = 1, new_data = rows[2000 + c(1, 50, 300), ])
  upper <- as.vector(tapply(paths$.sim, paths$date, stats::quantile, 0.9))
  expect_equal(upper, ahead$.pred_upper[c(1, 50, 300)], tolerance = 0.003)
})

test_that("counts with zeros get no negative forecast or bound", {
  withr::local_seed(1)
  rows <- daily_rides(200)
  rows$rides <- stats::rpois(200, ifelse(rows$truth < 700, 0.1, 40))
  ahead <- forecast(fit_rides(rows, season = "multiplicative"), horizon = 14)
  expect_gte(min(numbers(ahead)), 0)
  expect_lt(min(ahead$.pred), 0.5)
})

test_that("a steady rise goes on", {
  rows <- data.frame(date = as.Date("2020-01-01") + 0:119, truth = 101:220, rides = 101:220)
  expect_lt(worst_error(fit_rides(rows[1:100, ]), rows[101:120, ]), 0.02)
})

test_that("an event's times, given as text, are on the index's clock", {
  withr::local_seed(1)
  date <- as.POSIXct("2021-01-01", "Europe/Berlin") + 3600 * 0:299
  rows <- data.frame(date = date, rides = stats::rnorm(300) + 50 * (0:299 %in% c(32, 224:225)))
  events <- data.frame(start = c("2021-01-02 08:00", "2021-01-10 08:00"))
  events$end <- c(NA, "2021-01-10 09:00")
  expect_equal(tidy(fit_rides(rows, events = events))$estimate, 50, tolerance = 0.05)
})
