test_that("smoothing over bands equals the dense posterior of a random walk", {
  values <- c(0.3, NA, -0.2, 0.9, 0.1)
  precisions <- c(40, 0, 5, 1, 0.3)
  prior <- 0.6^2 + 0.1^2 * outer(0:4, 0:4, pmin)
  dense <- solve(solve(prior) + diag(precisions), precisions * replace(values, 2, 0))
  expect_equal(c(smooth_bands(t(values), t(precisions), c(0.6, 0.1))), c(dense))
})

test_that("the size and the tails of Student's t are recovered", {
  for (df in c(3, 8)) {
    mean_root <- 2 * integrate(function(x) sqrt(x) * dt(x, df), 0, Inf)$value
    expect_equal(root_size(df), mean_root^2, tolerance = 1e-4)
    expect_within(1 / tail_df(qt(ppoints(1e5), df), 1e6), 1 / df, 0.01)
  }
})

# Random walks with noise, whose last 12 steps are the future.
noisy_walks <- function(n_series, n, shared = 0) {
  withr::local_seed(1)
  shocks <- sqrt(shared) * rnorm(n) + sqrt(1 - shared) * matrix(rnorm(n * n_series), n)
  y <- 500 + apply(shocks, 2, cumsum) + rnorm(n * n_series)
  rows <- data.frame(id = c(col(y)), time = c(row(y)), y = c(y))
  split(rows, ifelse(rows$time > n - 12, "future", "past"))
}

test_that("rows and totals are covered as claimed, and paths have the rows' bounds", {
  data <- noisy_walks(400, 132)
  model <- fit(model_auto(y ~ 1, horizon = 12), data$past, time, id)
  ahead <- forecast(model, data$future, level = 0.8)
  covered <- function(x) x$y >= x$.pred_lower & x$y <= x$.pred_upper
  # Three standard errors of 400 series.
  expect_within(tapply(covered(ahead), ahead$.horizon > 3, mean), 0.8, 0.06)
  withr::local_seed(1)
  totals <- forecast_total(model, data$future, id, level = 0.8, nsim = 500)
  expect_within(mean(covered(totals)), 0.8, 0.06)
  paths <- matrix(simulate(model, 4000, 1, data$future[1:12, ])$.sim, 12)
  expect_within(rowMeans(paths < ahead$.pred_upper[1:12]), 0.9, 0.02)
})

test_that("a system's total is wider where its series move together", {
  width <- function(shared) {
    model <- fit(model_auto(y ~ 1, horizon = 12), noisy_walks(16, 412, shared)$past, time, id)
    with(withr::with_seed(1, forecast_total(model, horizon = 12)), .pred_upper - .pred_lower)
  }
  truth <- function(shared) 2 * 1.96 * sqrt(sum((1:12)^2) * 16 * (1 + 15 * shared))
  for (shared in c(0, 0.8)) expect_within(log(width(shared) / truth(shared)), 0, log(1.4))
})

test_that("intervals neither collapse nor explode after a flat stretch or a rough spell", {
  sales <- c(rep(0, 30), 1, 0, 0, 0, 0, 0, 2, 0, 1, 0, 0, 3, 1, 0, 2, 4, 2, 6)
  flat <- with_values(months_of_rides(48), 1:48, sales)
  upper <- forecast(fit_rough(flat, model_auto(y ~ 1)), horizon = 12, level = 0.8)$.pred_upper
  expect_true(all(upper > 3 & upper < 20))

  calm <- days_of_rides(900)
  rough <- with_values(calm, 887:900, days_of_rides(14, noise = 0.25)$y)
  width <- function(rows) {
    model <- quietly(advance(fit_rough(calm[1:880, ], model_auto(y ~ 1)), rows[881:900, ]))
    with(forecast(model, horizon = 364), .pred_upper - .pred_lower)
  }
  ratio <- width(rough) / width(calm)
  expect_gt(mean(ratio[1:7]), 1.3)
  expect_lt(mean(ratio[300:364]), 1.25)
})

test_that("a band is smooth from one week to the next", {
  ahead <- forecast(fit_rough(days_of_rides(1200), model_auto(y ~ 1)), horizon = 400)
  width <- (ahead$.pred_upper - ahead$.pred_lower) / ahead$.pred
  expect_lt(max(abs(diff(log(width), lag = 7))), 0.08)
})

test_that("a collapse and a recovery leave a year's total a usable interval", {
  level <- c(rep(1, 84), 0.5, seq(0.15, 0.65, length.out = 35))
  model <- fit_rough(months_of_rides(level = level), model_auto(log(y) ~ 1))
  total <- withr::with_seed(1, forecast_total(model, horizon = 12, level = 0.9))
  # Between staying where it is and going on as it has.
  expect_within(total$.pred / (12 * 2e4), 0.72, 0.1)
  expect_gt(total$.pred_lower / (12 * 2e4), 0.4)
  expect_lt(total$.pred_upper / (12 * 2e4), 1.2)
})

test_that("a member that strays far from the others loses its weight", {
  weights <- without_strays(list(0.3, 0.3, 0.4), list(100, 102, 200), 5)
  expect_equal(unlist(weights), c(0.3, 0.3, 0), tolerance = 1e-4)
  # A leader that knows better is no stray.
  expect_equal(without_strays(list(0.2, 0.2, 0.6), list(100, 102, 200), 5)[[3]], 0.6)
})

test_that("a route with a day or two behind it has a wide interval", {
  rides <- cbind(days_of_rides(), route = "old")
  model <- fit_rough(rides, model_auto(y ~ 1), key = "route")
  joined <- advance(model, transform(rides[500, ], route = "new"))
  totals <- withr::with_seed(1, forecast_total(joined, horizon = 28, by = route))
  expect_gt(totals$.pred_upper[[1]] / totals$.pred[[1]], 1.3)
})
