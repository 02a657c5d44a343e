test_that("normal theory equals lm()", {
  cars <- transform(mtcars, cyl = factor(cyl), w = carb / mean(carb))
  formula <- mpg ~ poly(wt, 2) + cyl * am + offset(qsec / 10)
  peer <- lm(formula, cars, weights = w)
  model <- fit(model_linear(formula), cars, weights = w)
  table <- tidy(model, conf.int = TRUE)
  expect_equal(as.matrix(table[-1]), cbind(coef(summary(peer)), confint(peer)), ignore_attr = TRUE)
  expect_equal(AIC(model), AIC(peer))
  for (type in c("pred", "conf")) {
    expect_equal(
      as.matrix(predict(model, cars, type = paste0(type, "_int"), level = 0.8)),
      predict(peer, cars, interval = type, level = 0.8, weights = 1)[, -1],
      ignore_attr = TRUE
    )
  }
  for (formula in c(mpg ~ wt, mpg ~ 0 + wt)) {
    expect_equal(
      glance(fit(model_linear(formula), cars, weights = w))$r.squared,
      summary(lm(formula, cars, weights = w))$r.squared
    )
  }
})

test_that("the bootstrap includes the noise, and follows its skew", {
  withr::local_seed(1)
  model <- fit(model_linear(y ~ x, "bootstrap"), noisy_line(3000, rexp))
  bounds <- unlist(bounds_of(model, data.frame(x = 3)), use.names = FALSE)
  expect_equal(bounds - 7, qexp(c(0.05, 0.95)), tolerance = 0.08)
  # The lower quantile is too small to count in that. Its standard error is about 0.01.
  expect_within(bounds[[1]] - 7, qexp(0.05), 0.03)
})

test_that("the bootstrap includes the error of the coefficients, whatever the threads", {
  withr::local_seed(2)
  rows <- noisy_line(200)
  far <- data.frame(x = 60)
  with_threads <- function(n) {
    withr::local_options(foretide.threads = n)
    bounds_of(withr::with_seed(1, fit(model_linear(y ~ x, "bootstrap"), rows)), far)
  }
  expect_identical(with_threads(1), with_threads(2))
  normal <- bounds_of(fit(model_linear(y ~ x), rows), far)
  expect_equal(diff(unlist(with_threads(1))), diff(unlist(normal)), tolerance = 0.06)
})

test_that("the Bayesian interval is the conjugate posterior predictive", {
  x <- cbind(1, mtcars$wt, mtcars$hp)
  y <- mtcars$mpg
  prior <- diag(c(0, apply(x[, -1], 2, var) * 31 / 32) / 0.5^2)
  covariance <- solve(crossprod(x) + prior)
  beta <- covariance %*% crossprod(x, y)
  variance <- (sum(y^2) - sum(beta * crossprod(x, y))) / 31
  upper <- x %*% beta + qt(0.95, 31) * sqrt(variance * (1 + rowSums(x %*% covariance * x)))
  model <- fit(model_linear(mpg ~ wt + hp, "bayes", prior_scale = 0.5), mtcars)
  expect_equal(bounds_of(model, mtcars)$.pred_upper, drop(upper))

  centred <- contr.poly(32)
  slopes <- crossprod(centred, scale(x[, -1]) * sqrt(32 / 31))
  deviance <- function(scale) {
    marginal <- diag(31) + scale^2 * tcrossprod(slopes)
    z <- crossprod(centred, y)
    31 * log(sum(z * solve(marginal, z))) + determinant(marginal)$modulus
  }
  chosen <- engine_of(fit(model_linear(mpg ~ wt + hp, "bayes"), mtcars))$learnt$prior_scale
  expect_equal(chosen, optimize(deviance, c(0.01, 10))$minimum, tolerance = 1e-3)
})

test_that("paths have the spread of the intervals", {
  withr::local_seed(3)
  for (interval in c("normal", "bootstrap", "bayes")) {
    model <- fit(model_linear(y ~ x, interval, times = 20000), noisy_line(15))
    new <- data.frame(x = 9)
    paths <- simulate(model, 20000, new_data = new)
    # The sampling error of the paths, and of any draws behind the bounds, allows up to 0.009.
    draws <- if (interval == "bootstrap") 20000 else Inf
    expect_coverage(is_covered(bounds_of(model, new), paths$.sim), 0.9, calibration = draws)
  }
})

test_that("aliased terms are dropped, and too few rows give infinite bounds", {
  rows <- data.frame(x = 1:4, twice = 2 * 1:4, y = c(1, 3, 2, 5))
  expect_warning(model <- fit(model_linear(y ~ x + twice), rows), "twice")
  expect_equal(coef(model), coef(lm(y ~ x, rows)))
  for (interval in c("normal", "bootstrap", "bayes")) {
    model <- fit(model_linear(y ~ x, interval), rows[1:2, ])
    expect_equal(bounds_of(model, rows)$.pred_upper, rep(Inf, 4))
    expect_equal(glance(model)$.status, "too short")
    constant <- fit(model_linear(y ~ x, interval), transform(rows, y = 12))
    expect_equal(bounds_of(constant, rows)$.pred_upper, rep(12, 4))
  }
})
