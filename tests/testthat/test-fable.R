skip_if_not_installed("fabletools")

as_series <- function(rows) {
  tsibble::as_tsibble(rows, index = "date", key = "route")
}

test_that("a tsibble brings its index and key, and keeps its kind of time", {
  data <- routes()
  spec <- model_arima(rides ~ temp)
  expect_equal(
    numbers(forecast(fit(spec, as_series(data$past)), as_series(data$future))),
    numbers(forecast(fit(spec, data$past, date, route), data$future))
  )
  stamps <- list(
    tsibble::yearmonth("2019 Jan"), tsibble::yearquarter("2019 Q1"), tsibble::yearweek("2019 W01")
  )
  for (start in stamps) {
    rows <- tsibble::tsibble(time = start + 0:29, y = sin(0:29), index = time)
    ahead <- forecast(fit(model_baseline(y ~ 1, "naive"), rows), horizon = 2)
    expect_equal(ahead$time, start + 30:31)
  }
})

test_that("a forecast becomes a fable with the same means, intervals and accuracy", {
  data <- routes()
  for (formula in list(rides ~ temp, log(rides) ~ temp)) {
    ahead <- forecast(fit(model_arima(formula), data$past, date, route), data$future, level = 0.8)
    fable <- fabletools::as_fable(ahead)
    expect_equal(mean(fable$rides), ahead$.pred)
    expect_equal(unlist(stats::quantile(fable$rides, 0.9)), ahead$.pred_upper, ignore_attr = TRUE)
    accuracy <- fabletools::accuracy(fable, as_series(rbind(data$past, data$future)))
    expect_equal(accuracy$RMSE, score_rmse(ahead, rides, .pred, by = route)$.estimate)
    expect_equal(accuracy$MASE, score_mase(ahead, rides, .pred, by = route)$.estimate)
  }
})

test_that("a model gives the same forecasts inside fabletools", {
  data <- routes()
  for (spec in list(
    model_arima(log(rides) ~ temp), model_ets(rides ~ 1), model_baseline(rides ~ 1)
  )) {
    models <- fabletools::model(as_series(data$past), ours = fable_model(spec))
    direct <- fit(spec, data$past, date, route)
    ahead <- forecast(models, as_series(data$future))
    expect_equal(
      unlist(stats::quantile(ahead$rides, 0.975)), forecast(direct, data$future)$.pred_upper,
      ignore_attr = TRUE
    )
    expect_equal(glance(models)$sigma, glance(direct)$sigma)
    expect_equal(augment(models)$.fitted, fitted(direct), tolerance = 0.01)
    paths <- fabletools::generate(models, as_series(data$future), times = 200, seed = 1)
    expect_equal(mean(paths$.sim), mean(ahead$.mean), tolerance = 0.01)
  }
})

test_that("forecasts are reconciled across a hierarchy", {
  rows <- fabletools::aggregate_key(as_series(routes()$past), route, rides = sum(rides))
  models <- fabletools::model(rows, arima = fable_model(model_arima(rides ~ 1)))
  ahead <- forecast(fabletools::reconcile(models, arima = fabletools::min_trace(arima)), h = 3)
  is_total <- fabletools::is_aggregated(ahead$route)
  expect_equal(ahead$.mean[is_total], rowSums(matrix(ahead$.mean[!is_total], 3)))
})
