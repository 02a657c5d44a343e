series <- data.frame(time = c(1:5, 7:10), y = 100 + c(3, 8, 4, 9, 6, 5, 12, 8, 11))

baseline_ahead <- function(method, ...) {
  forecast(fit(model_baseline(y ~ 1, method, ...), series, index = time), horizon = 3, level = 0.9)
}

spread <- function(ahead) {
  (ahead$.pred_upper - ahead$.pred) / qnorm(0.95)
}

test_that("each method equals its closed form, across a gap", {
  change <- diff(series$y)
  elapsed <- diff(series$time)
  expect_equal(baseline_ahead("naive")$.pred, rep(111, 3))
  expect_equal(spread(baseline_ahead("naive")), sqrt(mean(change^2 / elapsed) * 1:3))

  expect_equal(baseline_ahead("drift")$.pred, 111 + 8 / 9 * 1:3)
  variance <- sum((change - 8 / 9 * elapsed)^2 / elapsed) / 7
  expect_equal(spread(baseline_ahead("drift")), sqrt(variance * 1:3 * (1 + 1:3 / 9)))

  expect_equal(baseline_ahead("mean")$.pred, rep(mean(series$y), 3))
  expect_equal(spread(baseline_ahead("mean")), rep(sd(series$y) * sqrt(1 + 1 / 9), 3))

  seasonal <- baseline_ahead("seasonal", period = 2)
  expect_equal(seasonal$.pred, c(108, 111, 108))
  expect_equal(spread(seasonal), sqrt(mean(c(1, 4, 1, 9, 1, 9 / 2, 1)) * c(1, 1, 2)))
})

test_that("the naive likelihood is that of a random walk", {
  model <- fit(model_baseline(y ~ 1, "naive"), series, index = time)
  peer <- arima(series$y[match(1:10, series$time)], c(0, 1, 0))
  expect_equal(as.numeric(logLik(model)), peer$loglik, tolerance = 1e-5)
  expect_equal(AIC(model), peer$aic, tolerance = 1e-5)
})

test_that("paths have the forecasts' means and spreads", {
  for (method in c("seasonal", "naive", "drift", "mean")) {
    model <- fit(model_baseline(y ~ 1, method, period = 2), series, index = time)
    paths <- matrix(simulate(model, 20000, seed = 1, horizon = 3)$.sim, 3)
    ahead <- forecast(model, horizon = 3, level = 0.9)
    expect_equal(rowMeans(paths), ahead$.pred, tolerance = 0.01)
    expect_equal(apply(paths, 1, sd), spread(ahead), tolerance = 0.02)
  }
})

test_that("without an index it is a weighted mean", {
  model <- fit(model_baseline(mpg ~ 1), mtcars, weights = wt)
  peer <- lm(mpg ~ 1, mtcars, weights = wt)
  expect_equal(predict(model, mtcars[1:2, ])$.pred, rep(unname(coef(peer)), 2))
  expect_equal(tidy(model)$std.error, sqrt(vcov(peer)[[1]]))
  expect_equal(as.numeric(logLik(model)), as.numeric(logLik(peer)))
  expect_failure_of(fit(model_baseline(mpg ~ 1, "naive"), mtcars), "no_index")
  expect_failure_of(model_baseline(mpg ~ wt), "formula")
})
