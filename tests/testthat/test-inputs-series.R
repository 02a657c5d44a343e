with_route <- function(past, name, rides) {
  rows <- utils::tail(past, length(rides))
  rows$route <- name
  rows$rides <- rides
  rbind(past, rows)
}

for_each_model("broken series fall back, with a warning", having = "per_series", function(model) {
  data <- routes()
  past <- with_route(with_route(data$past, "{stop('evaluated')}", rep(12, 30)), "new", 40)
  result <- with_warnings(fit_model(model, past))
  expect_length(result$warnings, 1)
  expect_match(conditionMessage(result$warnings[[1]]), "{stop('evaluated')}", fixed = TRUE)
  expect_match(conditionMessage(result$warnings[[1]]), "new", fixed = TRUE)
  status <- with(glance(result$value), stats::setNames(.status, route))
  expect_equal(
    unname(status[c("blue", "red", "new", "{stop('evaluated')}")]),
    c("ok", "ok", "too short", "constant")
  )
  expect_equal(
    numbers(forecast(result$value, data$future)),
    numbers(forecast(fit_model(model, data$past), data$future))
  )
  expect_failure_of(fit_model(model, past, strict = TRUE), "series", "too short")
})

for_each_model("a short or flat series does not stop a panel", function(model) {
  data <- routes()
  past <- with_route(with_route(data$past, "flat", rep(12, 30)), "new", c(40, 41))
  future <- with_route(with_route(data$future, "flat", rep(12, 7)), "new", rep(40, 7))
  ahead <- quietly(forecast(quietly(fit_model(model, past)), future))
  expect_true(all(is.finite(ahead$.pred)))
  expect_false(anyNA(numbers(ahead)))
})

for_each_model("a flat or tiny series is forecast at its level", function(model) {
  for (rides in list(rep(12, 30), c(12, 12.2), c(12.2, 11.9, 12))) {
    past <- data.frame(date = as.Date("2021-03-01") + seq_along(rides), rides = rides)
    fitted <- quietly(fit_model(model, past, rides ~ 1, key = NULL))
    expect_equal(quietly(forecast(fitted, horizon = 3))$.pred, rep(12, 3), tolerance = 0.03)
    if (model$per_series) expect_true(glance(fitted)$.status %in% c("constant", "too short"))
  }
})

for_each_model("a series with no observations is reported", having = "per_series", function(model) {
  past <- with_route(routes()$past, "closed", rep(NA, 10))
  expect_warning(fitted <- fit_model(model, past, rides ~ 1), "no observations")
  expect_warning(ahead <- forecast(fitted, horizon = 2), class = "foretide_warning_no_forecast")
  expect_equal(is.na(ahead$.pred), ahead$route == "closed")
})

for_each_model("a working-day route has no forecast for Saturday", function(model) {
  data <- routes()
  runs <- function(rows) rows$route == "blue" | rows$day_type == "weekday"
  fitted <- fit_model(model, data$past[runs(data$past), ], rides ~ 1)
  expect_warning(
    ahead <- forecast(fitted, data$future), "does not run", class = "foretide_warning"
  )
  expect_equal(!is.na(ahead$.pred), runs(data$future))
  expect_equal(nrow(forecast(fitted, horizon = 7)), 12)
  if (model$per_series) {
    red <- ahead[ahead$route == "red" & runs(ahead), ]
    expect_lt(score_mape(red, rides, .pred)$.estimate, 10)
  }
})

for_each_model("two rows for one time and key are shown", function(model) {
  past <- routes()$past
  expect_failure_of(fit_model(model, past[c(1:300, 9), ]), "duplicate_times", "Rows 9 and 301")
  expect_failure_of(fit_model(model, past[c(1:300, 9), ]), "duplicate_times", "unique(data)")
  expect_failure_of(fit_model(model, past, key = NULL), "duplicate_times", "`key`")
})

for_each_model("every verb answers in its shape", function(model) {
  data <- routes()
  fitted <- fit_model(model, data$past, sqrt(rides) ~ temp)
  ahead <- forecast(fitted, data$future, level = 0.8, quantile_levels = c(0.1, 0.5))
  added <- c(".horizon", ".pred", ".pred_lower", ".pred_upper", ".pred_q10", ".pred_q50")
  expect_named(ahead, c(names(data$future), added))
  expect_true(all(ahead$.pred_lower < ahead$.pred_q50 & ahead$.pred_q50 < ahead$.pred_upper))
  expect_equal(predict(fitted, data$future), tibble::tibble(.pred = ahead$.pred))
  expect_equal(predict(fitted, data$future, "pred_int", 0.8)$.pred_upper, ahead$.pred_upper)
  expect_equal(nrow(forecast(fitted, data$future[0, ])), 0)
  expect_equal(augment(fitted)$.resid, data$past$rides - fitted(fitted))
  expect_equal(augment(fitted, data$future)$.resid, data$future$rides - ahead$.pred)
  expect_equal(nrow(simulate(fitted, nsim = 3, new_data = data$future)), 3 * nrow(data$future))
  expect_s3_class(tidy(fitted), "tbl_df")
  expect_true(all(glance(fitted)$.status == "ok"))
  expect_output(print(fitted), "sqrt(rides) ~", fixed = TRUE)
  expect_output(print(summary(fitted)), "300 rows")
  expect_failure_of(forecast(fitted, data$past), "not_future", "2021-07-28")
  expect_failure_of(forecast(fitted, data$future, levle = 0.9), "argument", "levle")
})

for_each_model("a steadily rising series keeps rising", having = "trends", function(model) {
  past <- data.frame(date = as.Date("2021-03-01") + 1:150)
  past$rides <- 100 + 1:150 + withr::with_seed(1, rnorm(150))
  ahead <- quietly(forecast(fit_model(model, past, rides ~ 1, key = NULL), horizon = 14))
  expect_gt(mean(ahead$.pred[8:14]), max(past$rides))
})

for_each_model("braces in a name are printed as typed", function(model) {
  past <- stats::setNames(routes()$past, c("route", "{stop('x')}", "temp", "day_type", "rides"))
  past$route <- paste0("{stop('", past$route, "')}")
  fit_rows <- function(rows) fit_model(model, rows, index = "{stop('x')}")
  expect_failure_of(fit_rows(past[c(1:300, 9), ]), "duplicate_times", "{stop('blue')}")
  past[[2]][[3]] <- NA
  expect_failure_of(fit_rows(past), "index_missing", "{stop('x')}")
})
