test_that("errors name the user's call", {
  past <- routes()$past
  error <- expect_error(fit(model_arima(rides ~ temp), past, index = date))
  expect_identical(rlang::call_name(conditionCall(error)), "fit")
  error <- expect_error(fit(model_arima(rides ~ temp, order = 1), past, index = date))
  expect_identical(rlang::call_name(conditionCall(error)), "model_arima")
})

test_that("an agency's export leads to a forecast by the messages alone", {
  dates <- as.Date("2020-03-01") + c(0:29, 28:29)
  rides <- 600000 + 1000 * as.POSIXlt(dates)$wday + as.POSIXlt(dates)$mday
  data <- data.frame(day = format(dates, "%m/%d/%Y"), rides = format(rides, big.mark = ","))
  attempt <- function() fit(model_baseline(rides ~ 1), data, index = day)
  advice <- function(pattern) {
    message <- gsub(
      "\\s+", " ", conditionMessage(expect_error(attempt(), class = "foretide_error"))
    )
    eval(str2lang(regmatches(message, regexpr(paste0(pattern, "[^`]*"), message))))
  }
  data$day <- advice("as.Date")
  data <- advice("unique")
  data$rides <- advice("as.numeric")
  expect_equal(forecast(attempt(), horizon = 1)$.pred, 602024)
})

test_that("messages say what, where and how to mend it", {
  past <- routes(n_days = 30)$past
  model <- fit(model_arima(rides ~ day_type, order = c(1, 0, 0)), past, date, route)
  said <- function(expr) {
    condition <- rlang::catch_cnd(expr, c("foretide_error", "foretide_warning"))
    cli::cat_line(gsub("\\s+", " ", c(condition$message, condition$body)))
  }
  expect_snapshot({
    said(fit(model_arima(rides ~ 1), past))
    said(fit(model_arima(rides ~ 1), past, date, route, weights = temp))
    said(fit(model_arima(rides ~ 1), past[c(1:60, 3), ], date, route))
    said(fit(model_arima(rides ~ 1), past[1:32, ], date, route))
    said(fit(model_arima(rides ~ 1), transform(past, rides = "1.234,5"), date, route))
    said(model_arima(rides ~ 1, order = c(1, 1)))
    said(forecast(model, horizon = 7))
    said(forecast(model, horizon = 7, level = 95))
    said(forecast(model, transform(past, route = "pink", date = date + 30)))
    said(forecast(replace(model, "format", 99L), horizon = 7))
  })
})
