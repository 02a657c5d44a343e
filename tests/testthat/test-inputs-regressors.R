for_each_model("redundant regressors are dropped and named", having = "aliases", function(model) {
  widen <- function(rows) {
    for (day in 0:6) rows[[paste0("day", day)]] <- as.numeric(as.POSIXlt(rows$date)$wday == day)
    transform(rows, nothing = 0, weekend = day_type != "weekday")
  }
  data <- lapply(routes(), widen)
  days <- paste0("day", 0:6)
  result <- with_warnings(
    fit_model(model, data$past, reformulate(c("temp", days, "nothing", "weekend"), "rides"))
  )
  warnings <- warnings_of_kind(result, "aliased")
  expect_length(warnings, 1)
  expect_true(all(c("day6", "nothing", "weekendTRUE") %in% warnings[[1]]$terms))
  lean <- quietly(fit_model(model, data$past, reformulate(c("temp", days[-7]), "rides")))
  expect_equal(
    numbers(forecast(result$value, data$future)), numbers(forecast(lean, data$future)),
    tolerance = model$tolerance
  )
})

for_each_model("a regressor is redundant in one series", having = "regressors", function(model) {
  data <- lapply(routes(), transform, works = as.numeric(route == "red" & temp > 18), nothing = 0)
  fitted <- quietly(fit_model(model, data$past, rides ~ temp + works + nothing))
  expect_true(all(is.finite(numbers(forecast(fitted, data$future)))))
})

for_each_model("absent or missing future regressors", having = "regressors", function(model) {
  data <- routes()
  fitted <- fit_model(model, data$past)
  expect_failure_of(forecast(fitted, data$future[-3]), "column", "temp")
  expect_failure_of(forecast(fitted, horizon = 3), "column", "temp")
  data$future$temp[c(2, 9)] <- NA
  expect_warning(
    ahead <- forecast(fitted, data$future), '2021-07-30 in "blue" and "red"',
    class = "foretide_warning_no_forecast"
  )
  expect_equal(which(is.na(ahead$.pred)), c(2, 9))
  data$future$temp <- NA
  expect_true(all(is.na(numbers(quietly(forecast(fitted, data$future))))))
})

for_each_model("levels and contrasts are those of the fit", having = "regressors", function(model) {
  data <- routes()
  fitted <- quietly(fit_model(model, data$past, rides ~ temp + day_type))
  first_day <- data$future$date == min(data$future$date)
  expected <- numbers(forecast(fitted, data$future))[first_day, ]
  withr::local_options(contrasts = c("contr.sum", "contr.poly"))
  one_type <- transform(data$future[first_day, ], day_type = factor(day_type))
  expect_equal(numbers(forecast(fitted, one_type)), expected, tolerance = model$tolerance)
  kind <- if (model$built_in) "new_level" else "custom"
  expect_failure_of(forecast(fitted, transform(one_type, day_type = "strike")), kind, "strike")
})

for_each_model("numbers as text are an error that names the column", function(model) {
  past <- routes()$past
  as_text <- function(x) format(round(100 * x), big.mark = ",", trim = TRUE)
  expect_failure_of(
    fit_model(model, transform(past, rides = as_text(rides))), "text_numbers", "rides"
  )
  if (model$regressors) {
    expect_failure_of(
      fit_model(model, transform(past, temp = as_text(temp))), "text_numbers", "temp"
    )
    expect_failure_of(
      fit_model(model, transform(past, temp = factor(as_text(temp)))), "text_numbers", "gsub"
    )
  }
})

for_each_model("infinite and impossible values are errors that name the rows", function(model) {
  past <- routes()$past
  spoilt <- function(column, value) {
    replace(past, column, list(replace(past[[column]], c(7, 40), value)))
  }
  expect_failure_of(fit_model(model, spoilt("rides", Inf)), "infinite", "rows 7 and 40")
  expect_failure_of(
    fit_model(model, spoilt("rides", 0), log(rides) ~ 1), "outcome_range", "7 and 40"
  )
  if (model$regressors) {
    expect_failure_of(fit_model(model, spoilt("temp", -Inf)), "infinite", "rows 7 and 40")
  }
  if (model$regressors && model$built_in) {
    expect_failure_of(
      fit_model(model, spoilt("temp", -1), rides ~ log(temp)), "infinite", "7 and 40"
    )
  }
})

for_each_model("odd names, keys and containers work", function(model) {
  data <- routes()
  expected <- numbers(forecast(fit_model(model, data$past), data$future))
  odd <- lapply(data, function(rows) {
    rows$route[rows$route == "red"] <- NA
    stats::setNames(rows, c("the {route}", "service date", "temp\u00e9rature", "type", "all rides"))
  })
  formula <- call("~", as.name("all rides"), as.name("temp\u00e9rature"))
  fitted <- fit_model(model, odd$past, eval(formula), "service date", "the {route}")
  expect_equal(numbers(forecast(fitted, odd$future)), expected)

  skip_if_not_installed("data.table")
  skip_if_not_installed("dplyr")
  for (wrap in list(data.table::as.data.table, function(rows) dplyr::group_by(rows, day_type))) {
    expect_equal(numbers(forecast(fit_model(model, wrap(data$past)), wrap(data$future))), expected)
  }
})

for_each_model("integer64 columns are read as numbers", function(model) {
  skip_if_not_installed("bit64")
  data <- lapply(
    routes(), transform, rides = round(rides), temp = round(temp), route = nchar(route)
  )
  wide <- lapply(data, function(rows) {
    rows[c("rides", "temp", "route")] <- lapply(
      rows[c("rides", "temp", "route")], bit64::as.integer64
    )
    rows
  })
  expect_equal(
    numbers(forecast(fit_model(model, wide$past), wide$future)),
    numbers(forecast(fit_model(model, data$past), data$future))
  )
})

for_each_model("a regressor is redundant in one window", having = "regressors", function(model) {
  past <- transform(routes(n_days = 90)$past, works = as.numeric(date > max(date) - 8))
  spec <- model_spec(model, rides ~ temp + works)
  results <- quietly(backtest(spec, past, date, route, horizon = 4, origins = 2))
  expect_equal(glance(results)$.status, c("ok", "ok"))
  expect_true(all(is.finite(results$.pred)))
})
