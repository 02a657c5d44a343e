test_that("interval scores equal their formulas, with weights, groups and missing values", {
  rows <- data.frame(
    y = c(0, 2, 7, NA), l = 1, u = c(3, 2, 5, 3), w = c(1, 1, 2, 1), g = c("a", "a", "b", "b")
  )
  score <- function(f, ...) f(rows, y, lower = l, upper = u, level = 0.8, ...)$.estimate
  expect_equal(score(score_coverage), 1 / 3)
  expect_equal(score(score_width, case_weights = w), 11 / 4)
  expect_equal(score(score_interval, by = g), c((12 + 1) / 2, 24))
  expect_equal(score(score_interval, by = g, na_rm = FALSE), c(6.5, NA))
  expect_error(score_interval(rows, y, lower = l, upper = u), "`level` is needed")
  expect_error(score_width(rows, y, lower = u, upper = l), "above")
  endless <- data.frame(y = 1, .pred_lower = -Inf, .pred_upper = Inf)
  expect_equal(score_coverage(endless, y)$.estimate, 1)
  expect_equal(score_interval(endless, y, level = 0.9)$.estimate, Inf)
})

test_that("a forecast brings its levels, and the interval score is a sum of pinball losses", {
  withr::local_seed(1)
  rows <- related_series(60)
  later <- rows$date > max(rows$date) - 20
  ahead <- fit(model_baseline(y ~ 1, "mean"), rows[!later, ], date, id) |>
    forecast(rows[later, ], level = 0.75, quantile_levels = c(0.125, 0.875))
  expect_equal(score_interval(ahead, y, .pred)$.estimate, 16 * score_pinball(ahead, y)$.estimate)
  expect_equal(
    score_pinball(ahead, y, .pred, quantile_levels = 0.5)$.estimate,
    score_mae(ahead, y, .pred)$.estimate / 2
  )
  expect_error(score_pinball(ahead, y, x), "quantile_levels")
  expect_error(score_crps(rows, y), "no columns of quantiles")
  skip_if_not_installed("yardstick")
  set <- yardstick::metric_set(score_coverage, score_interval, score_crps)
  expect_equal(set(ahead, y, .pred)$.estimate[[2]], score_interval(ahead, y)$.estimate)
})

test_that("the CRPS equals its integral, from a normal, draws or quantiles", {
  withr::local_seed(2)
  rows <- data.frame(y = 1.3, mean = 0.2, sd = 2)
  exact <- integrate(function(x) pnorm(x, 0.2, 2)^2, -Inf, 1.3)$value +
    integrate(function(x) pnorm(x, 0.2, 2, lower.tail = FALSE)^2, 1.3, Inf)$value
  expect_equal(score_crps(rows, y, mean, sd = sd)$.estimate, exact, tolerance = 1e-6)
  rows$q <- t(qnorm(19:1 / 20, 0.2, 2))
  from_quantiles <- score_crps(rows, y, q, quantile_levels = 19:1 / 20)$.estimate
  expect_equal(from_quantiles, exact, tolerance = 0.01)
  x <- rexp(50)
  rows$sample <- t(x)
  expected <- mean(abs(x - 1.3)) - mean(abs(outer(x, x, `-`))) / 2
  expect_equal(score_crps(rows, y, draws = sample)$.estimate, expected)
  expect_equal(score_crps(transform(rows, sd = 0), y, mean, sd = sd)$.estimate, 1.1)
})
