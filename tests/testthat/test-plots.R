skip_if_not_installed("ggplot2")

test_that("a forecast's plot draws its interval, and breaks its lines at gaps", {
  data <- routes()
  model <- fit(model_baseline(rides ~ 1), data$past[-145, ], date, route)
  ahead <- forecast(model, data$future)
  plot <- autoplot(ahead, series = "blue", history = 14)
  expect_equal(ggplot2::layer_data(plot, 1)$ymax, ahead$.pred_upper[1:7])
  observed <- ggplot2::layer_data(plot, 3)
  expect_equal(observed$y, c(data$past$rides[c(137:144, 146:150)], data$future$rides[1:7]))
  expect_length(unique(observed$group), 2)
  expect_equal(nrow(ggplot2::layer_data(autoplot(forecast(model, horizon = 1)), 2)), 2)
  expect_failure_of(autoplot(ahead, series = "pink"), "argument", "pink")
})

test_that("residual plots draw the standardised errors", {
  model <- fit(model_arima(y ~ 1, order = c(1, 0, 0)), lh)
  errors <- residuals(model, "standardised")
  expect_equal(ggplot2::layer_data(autoplot(model), 2)$y, errors)
  expect_equal(ggplot2::layer_data(autoplot(model, "qq"), 2)$y, sort(errors))
  bars <- ggplot2::layer_data(autoplot(model, "acf"), 2)
  expect_equal(bars$ymin + bars$ymax, acf(errors, 20, plot = FALSE)$acf[-1])
})

test_that("autoplot() is ggplot2's own, so it masks nothing", {
  expect_identical(foretide::autoplot, ggplot2::autoplot)
})
