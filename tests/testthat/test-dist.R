test_that("a dist's mean, quantiles and cdf agree with the distribution that it stands for", {
  dist <- dist_affine(dist_normal(c(1, 2), c(0.5, 0.2)), shift = 1, factor = 2, transform = "log")
  expect_equal(dist_mean(dist), exp(c(3, 5) + c(1, 0.4)^2 / 2))
  expect_equal(dist_quantiles(dist, 0.9)[, 1], qlnorm(0.9, c(3, 5), c(1, 0.4)))
  expect_equal(dist_cdf(dist, 100), plnorm(100, c(3, 5), c(1, 0.4)))
  expect_equal(dist_quantiles(dist_normal(1, 2, df = 4), 0.1)[[1]], 1 + 2 * qt(0.1, 4))
})

test_that("dists are sliced, spliced and averaged row by row", {
  normal <- dist_normal(c(10, 30), c(1, 3))
  grid <- dist_with_grid(dist_normal(20, 2), cbind(11, 25), c(0.1, 0.9))
  joined <- dist_splice(list(normal, grid), list(c(1, 3), 2))
  expect_equal(dist_quantiles(joined, c(0.1, 0.9))[, 1], c(qnorm(0.1, 10), 11, qnorm(0.1, 30, 3)))
  expect_equal(dist_mean(dist_slice(joined, c(3, NA, 1))), c(30, NA, 10))
  other <- dist_with(dist_normal(c(20, NA), c(3, NA)), bias = c(4, 0))
  mixed <- dist_combine(list(a = normal, b = other), list(a = 0.75, b = 0.25))
  expect_equal(dist_mean(mixed), c(13.5, 30))
  expect_equal(dist_quantiles(mixed, 0.9)[, 1], qnorm(0.9, c(12.5, 30), c(1.5, 3)))
})

test_that("a floored normal is the censored normal with its mean and variance", {
  for (mean in c(0.4, 1, 1.9)) {
    moments <- function(p) {
      moment <- function(k) integrate(function(x) x^k * dnorm(x, p[1], exp(p[2])), 0, Inf)$value
      c(moment(1), moment(2))
    }
    misfit <- function(p) sum((moments(p) - c(mean, mean^2 + 1))^2)
    p <- optim(c(0, 0), misfit, control = list(reltol = 1e-14))$par
    probs <- c(0.05, 0.3, 0.5, 0.975)
    dist <- dist_with(dist_normal(mean, 1), floored = TRUE)
    expect_within(dist_quantiles(dist, probs), pmax(qnorm(probs, p[1], exp(p[2])), 0), 0.002)
  }
})

test_that("a floor never narrows an interval, and leaves a positive one alone", {
  mean <- c(-3, 0, 1e-4, 0.1, 1, 1.95, 1.97, 5)
  probs <- c(0.025, 0.25, 0.75, 0.975)
  normal <- pmax(outer(mean, qnorm(probs), `+`), 0)
  floored <- dist_quantiles(dist_with(dist_normal(mean, rep(1, 8)), floored = rep(TRUE, 8)), probs)
  expect_true(all(floored[, 1] <= normal[, 1] & floored[, 3:4] >= normal[, 3:4]))
  expect_equal(floored[7:8, ], normal[7:8, ])
})

test_that("floored paths keep each row's mean and variance, and the order of its draws", {
  withr::local_seed(1)
  draws <- matrix(0.6 + rt(3 * 500, 5), 3)
  paths <- paths_match(draws, c(0.6, NA, 2), c(TRUE, TRUE, FALSE), new_runtime(""))
  expect_equal(rowMeans(paths), c(0.6, mean(draws[2, ]), 2))
  expect_within(apply(paths, 1, sd) / apply(draws, 1, sd), 1, 1e-3)
  expect_equal(apply(paths, 1, min) == 0, c(TRUE, TRUE, FALSE))
  expect_false(is.unsorted(paths[1, order(draws[1, ])]))
})

test_that("totals of many small counts are unbiased, and their intervals hold", {
  withr::local_seed(1)
  rows <- expand.grid(time = 1:228, stop = 1:400)
  rows$y <- rpois(nrow(rows), 0.3)
  model <- fit(model_baseline(y ~ 1, "mean"), rows[rows$time <= 200, ], time, stop)
  each <- forecast_total(model, rows[rows$time > 200, ], by = stop, level = 0.9)
  expect_coverage(is_covered(each, each$y), 0.9, calibration = Inf)
  all <- forecast_total(model, rows[rows$time > 200, ], quantile_levels = 0.5)
  expect_within(all$.pred_q50 / all$.pred, 1, 0.003)
})

test_that("a multiplicative calendar model forecasts the lognormal's mean", {
  withr::local_seed(1)
  rows <- data.frame(time = 1:3000, y = 100 * exp(rnorm(3000, sd = 0.6)))
  ahead <- forecast(fit(model_calendar(y ~ 1), rows, time), horizon = 5, quantile_levels = 0.5)
  expect_within(ahead$.pred / (100 * exp(0.18)), 1, 0.04)
  expect_within(ahead$.pred_q50 / 100, 1, 0.04)
  mean <- integrate(function(x) pmin(x, 6) * dlnorm(x, log(4), 0.7), 0, Inf)$value
  expect_equal(capped_mean(4, 0.7, 6), mean, tolerance = 1e-4)
})

test_that("that mean stays within reach of the history, however wide the lognormal grows", {
  withr::local_seed(1)
  rows <- data.frame(time = 1:300, y = 100 * exp(cumsum(rnorm(300, sd = 0.15))))
  model <- fit(model_calendar(y ~ 1, season = "multiplicative"), rows, time)
  far <- data.frame(time = c(400, 3000))
  ahead <- forecast(model, far, quantile_levels = 0.5)
  expect_gt(ahead$.pred_upper[[2]], 100 * max(rows$y))
  expect_true(all(ahead$.pred > ahead$.pred_q50 & ahead$.pred < 2 * max(rows$y)))
  paths <- matrix(simulate(model, 20000, 1, far)$.sim, 2)
  expect_within(rowMeans(paths) / ahead$.pred, 1, 0.05)
})

test_that("robust losses and custom models of tables forecast the mean", {
  withr::local_seed(1)
  rows <- data.frame(x = runif(3000), y = exp(rnorm(3000, sd = 0.8)))
  specs <- list(model_custom(log(y) ~ x, stats::lm))
  if (rlang::is_installed("lightgbm")) specs$boost <- model_boost(y ~ x, loss = "absolute")
  # The median is 1. Three standard errors of the mean of 600 held-out rows are 12%.
  for (spec in specs) expect_within(mean(predict(fit(spec, rows), rows)$.pred) / exp(0.32), 1, 0.12)
})

test_that("a total lies within its bounds when the spread dwarfs the mean", {
  rows <- data.frame(time = 1:60, y = c(rep(c(5000, 1000), 29), 300, 40))
  for (method in c("naive", "drift")) {
    model <- fit(model_baseline(y ~ 1, method), rows, time)
    late <- data.frame(time = 80:90)
    total <- withr::with_seed(1, forecast_total(model, late))
    expect_equal(total$.pred_lower, 0)
    expect_gt(total$.pred_upper, max(total$.pred, forecast(model, late)$.pred_upper))
  }
  paths <- simulate(fit(model_baseline(y ~ 1, "naive"), rows, time), 1000, 1, late)$.sim
  expect_within(mean(paths > 0), 0.1, 0.005)
})

test_that("a calendar model's mean of small counts is unbiased", {
  withr::local_seed(1)
  rows <- expand.grid(date = as.Date("2020-01-01") + 0:399, stop = 1:30)
  for (mean in c(1, 2)) {
    rows$y <- rpois(nrow(rows), mean)
    ahead <- forecast(fit(model_calendar(y ~ 1), rows, date, stop), horizon = 28)
    expect_within(mean(ahead$.pred) / mean, 1, 0.1)
  }
})
