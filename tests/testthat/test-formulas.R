# With no ARMA part the model is least squares, so lm() is an independent answer.
regress <- function(formula, past) {
  fit(model_arima(formula, order = c(0, 0, 0)), past, index = date)
}

one_route <- function() {
  routes(names = "red", n_days = 90)
}

test_that("terms that learn from the training rows are replayed as in lm()", {
  data <- one_route()
  degree <- 2
  knots <- NULL
  formulas <- list(
    rides ~ poly(temp, degree) + day_type, rides ~ splines::ns(temp, 3, knots),
    rides ~ 0 + day_type * temp,
    rides ~ scale(temp) + offset(temp / 2), rides ~ weekdays(date) + I(temp > 15)
  )
  for (formula in formulas) {
    model <- regress(formula, data$past)
    peer <- lm(formula, data$past)
    expect_equal(coef(model), coef(peer))
    expect_equal(forecast(model, data$future)$.pred, unname(predict(peer, data$future)))
  }
})

test_that("summaries inside a term keep their training values", {
  data <- one_route()
  centre <- mean(data$past$temp)
  expect_equal(
    forecast(regress(rides ~ I((temp - mean(temp))^2), data$past), data$future[1, ])$.pred,
    forecast(regress(rides ~ I((temp - centre)^2), data$past), data$future[1, ])$.pred
  )
})

test_that("terms that depend on row order are refused", {
  past <- one_route()$past
  for (term in c("cumsum(temp)", "seq_along(date)", "rank(temp)", "cut(temp, 3)")) {
    expect_failure_of(regress(reformulate(term, "rides"), past), "formula", term)
  }
})

test_that("a dot stands for the columns that have no other role", {
  data <- one_route()
  model <- fit(model_arima(rides ~ . - day_type, order = c(0, 0, 0)), data$past, date, route)
  expect_equal(tidy(model)$term, c("(Intercept)", "temp"))
  expect_equal(nrow(forecast(model, data$future[c("route", "date", "temp")])), 7)
})

test_that("lags are found by time stamp, and reach back into the training rows", {
  data <- one_route()
  whole <- rbind(data$past[-c(10, 40:42), ], data$future)
  whole$earlier <- whole$temp[match(whole$date - 2, whole$date)]
  whole$last_week <- whole$rides[match(whole$date - 7, whole$date)]
  past <- utils::head(whole, -7)
  model <- regress(rides ~ lag(temp, 2) + lag(rides, 7), past[rev(seq_len(nrow(past))), ])
  peer <- lm(rides ~ earlier + last_week, past)
  expect_equal(unname(coef(model)), unname(coef(peer)))
  expected <- unname(predict(peer, utils::tail(whole, 7)))
  expect_equal(forecast(model, data$future)$.pred, expected)
  expect_equal(forecast(model, horizon = 2)$.pred, expected[1:2])
  expect_failure_of(forecast(model, horizon = 3), "horizon", "temp")
  expect_length(coef(regress(rides ~ lag(temp, 0:2), past)), 4)
})

test_that("the outcome can't be read through the right-hand side", {
  data <- one_route()
  expect_failure_of(regress(rides ~ log(rides), data$past), "formula", "also a regressor")
  expect_failure_of(regress(rides ~ lag(rides, 0), data$past), "formula", "also a regressor")
  expect_failure_of(regress(rides ~ lag(temp, -1), data$past), "argument")
  expect_failure_of(forecast(regress(rides ~ lag(rides, 3), data$past), data$future), "horizon")
})

test_that("fourier() and trend() continue through gaps into the future", {
  days <- c(1:50, 58:90, 91:97)
  data <- data.frame(
    date = as.Date("2020-01-01") + days, rides = 3 * sinpi(days / 6.25 + 0.3) + days
  )
  model <- regress(rides ~ fourier(12.5, K = 1) + trend(), utils::head(data, -7))
  expect_equal(forecast(model, horizon = 7)$.pred, utils::tail(data$rides, 7))
  expect_failure_of(regress(rides ~ fourier("week", 4), data), "argument", "from 1 to 3")
})

test_that("transforms are undone to the mean and the quantiles", {
  past <- one_route()$past
  past$rides <- (past$rides - 60)^2 / 1000
  inverses <- list(log = exp, log1p = expm1, sqrt = function(z) pmax(z, 0)^2)
  for (name in names(inverses)) {
    past$z <- match.fun(name)(past$rides)
    model <- regress(reformulate("1", call(name, quote(rides))), past)
    ahead <- forecast(model, horizon = 1, level = 0.9)
    weighted <- function(u) inverses[[name]](mean(past$z) + sd(past$z) * u) * dnorm(u)
    expect_equal(ahead$.pred, integrate(weighted, -12, 12)$value, tolerance = 1e-5)
    expect_equal(ahead$.pred_upper, inverses[[name]](qnorm(0.95, mean(past$z), sd(past$z))))
  }
  expect_failure_of(model_arima(log(rides + 1) ~ 1), "formula", "log1p")
})

test_that("a variable must be a column", {
  past <- one_route()$past
  outside <- past$temp
  expect_failure_of(regress(rides ~ outside, past), "column", "outside")
  expect_failure_of(regress(rides ~ time, past), "column", "time")
  expect_failure_of(regress(rides ~ nothing(temp), past), "formula", "nothing(temp)")
  expect_failure_of(regress(rides ~ (1 | day_type), past), "formula")
})

test_that("a level that only other series had gives NA", {
  data <- lapply(routes(), transform, event = ifelse(route == "red" & temp > 20, "match", "none"))
  model <- quietly(fit(model_arima(rides ~ event, order = c(1, 0, 0)), data$past, date, route))
  expect_warning(ahead <- forecast(model, transform(data$future, event = "match")), "level")
  expect_equal(is.na(ahead$.pred), ahead$route == "blue")
})
