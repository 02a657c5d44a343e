test_that("split conformal takes the exact order statistic", {
  withr::local_seed(1)
  train <- noisy_line(100)
  peer <- lm(y ~ x, train)
  for (case in list(c(19, 0.95, 19), c(50, 0.9, 46), c(99, 0.9, 90), c(200, 0.8, 161))) {
    rows <- noisy_line(case[[1]])
    expected <- unname(sort(abs(rows$y - predict(peer, rows)))[case[[3]]])
    for (model in list(peer, fit(model_linear(y ~ x), train))) {
      bounds <- bounds_of(conformalize(model, rows), train[1, ], case[[2]])
      expect_equal((bounds$.pred_upper - bounds$.pred_lower) / 2, expected)
    }
  }
})

test_that("coverage matches theory under normal, skewed and heavy-tailed noise", {
  withr::local_seed(2)
  zero <- function(object, new_data) numeric(nrow(new_data))
  laws <- list(list(rnorm, pnorm), list(rlnorm, plnorm), list(rcauchy, pcauchy))
  for (n in c(19, 50, 200)) {
    for (law in laws) {
      # Each group is a calibration set of its own.
      rows <- data.frame(set = rep(1:2000, each = n), y = law[[1]](2000 * n))
      model <- conformalize(list(), rows, by = set, outcome = y, predict = zero)
      bounds <- bounds_of(model, data.frame(set = 1:2000))
      covered <- law[[2]](bounds$.pred_upper) - law[[2]](bounds$.pred_lower)
      expected <- ceiling((n + 1) * 0.9 - 1e-9) / (n + 1)
      expect_lt(abs(mean(covered) - expected), 4 * sd(covered) / sqrt(2000))
    }
  }
})

test_that("too few rows give infinite bounds, and say how many are needed", {
  withr::local_seed(3)
  model <- fit(model_linear(y ~ x), transform(noisy_line(50), y = y - 5))
  new <- data.frame(x = 2, g = c("p", "new"))
  expect_warning(
    bounds <- bounds_of(conformalize(model, noisy_line(18)), new, 0.95),
    "needs 19",
    class = "foretide_warning_few_calibration"
  )
  expect_equal(unlist(bounds[1, ], use.names = FALSE), c(-Inf, Inf))
  expect_warning(bounds <- bounds_of(conformalize(model, noisy_line(60), by = g), new), "new")
  expect_equal(is.finite(bounds$.pred_upper), c(TRUE, FALSE))
})

test_that("separate tails each take their own order statistic", {
  withr::local_seed(4)
  model <- lm(y ~ x, noisy_line(100, rexp))
  rows <- noisy_line(99, rexp)
  bounds <- bounds_of(conformalize(model, rows, symmetric = FALSE), rows[1, ])
  errors <- sort(rows$y - predict(model, rows))
  expect_equal(unlist(bounds) - predict(model, rows[1, ]), errors[c(5, 95)], ignore_attr = TRUE)
})

test_that("normalised scores and CQR cover where the noise is small and where it is large", {
  withr::local_seed(5)
  draw <- function(n) transform(noisy_line(n), y = 2 * x + rnorm(n, sd = x))
  model <- lm(y ~ x, draw(500))
  rows <- draw(4000)
  test <- draw(10000)
  by_half <- function(...) {
    tapply(is_covered(bounds_of(conformalize(model, rows, ...), test), test$y), test$x > 3, mean)
  }
  narrow_band <- function(object, new_data, quantile_levels) {
    mean <- predict(object, new_data)
    list(.pred = mean, .quantiles = mean + outer(0.9 * new_data$x, qnorm(quantile_levels)))
  }
  expect_gt(max(abs(by_half() - 0.9)), 0.06)
  expect_lt(max(abs(by_half(normalise = TRUE) - 0.9)), 0.03)
  expect_lt(max(abs(by_half(normalise = ~x) - 0.9)), 0.03)
  expect_lt(max(abs(by_half(normalise = function(rows) rows$x) - 0.9)), 0.03)
  expect_lt(max(abs(by_half(method = "cqr", predict = narrow_band) - 0.9)), 0.03)
  expect_lt(abs(mean(by_half(method = "cqr")) - 0.9), 0.03)
})

test_that("the jackknife+ equals its definition, in closed form and by refitting", {
  withr::local_seed(6)
  rows <- transform(noisy_line(39), y = y - 5, w = runif(39, 1, 3))
  new <- data.frame(x = c(0, 3, 9))
  ends <- sapply(1:39, function(i) {
    peer <- lm(y ~ x, rows[-i, ], weights = w)
    predict(peer, new) + outer(rep(1, 3), c(-1, 1)) * abs(rows$y[i] - predict(peer, rows[i, ]))
  })
  sorted <- apply(ends, 1, sort)
  weighted_lm <- function(formula, data, weights) lm(formula, data, weights = weights)
  for (spec in list(model_linear(y ~ x), model_custom(y ~ x, weighted_lm))) {
    bounds <- bounds_of(fit(conformalize(spec, method = "jackknife_plus"), rows, weights = w), new)
    expect_equal(bounds$.pred_lower, sorted[4, 1:3])
    expect_equal(bounds$.pred_upper, sorted[36, 4:6])
  }
})

test_that("every method covers, nests, undoes the transform and ignores row order", {
  withr::local_seed(7)
  draw <- function(n) transform(noisy_line(n), y = exp(y / 4))
  rows <- draw(2000)
  test <- draw(1000)
  for (method in c("split", "cqr", "cv_plus", "jackknife_plus")) {
    spec <- conformalize(model_linear(log(y) ~ x), method = method, by = g)
    model <- withr::with_seed(1, fit(spec, rows))
    wide <- bounds_of(model, test)
    narrow <- bounds_of(model, test, 0.5)
    expect_lt(abs(mean(is_covered(wide, test$y)) - 0.9), 0.05)
    expect_true(all(0 < wide[[1]] & wide[[1]] <= narrow[[1]] & narrow[[2]] <= wide[[2]]))
    reversed <- unserialize(serialize(withr::with_seed(1, fit(spec, rows[2000:1, ])), NULL))
    expect_equal(bounds_of(reversed, test[1:5, ]), wide[1:5, ])
    expect_warning(unknown <- bounds_of(model, data.frame(x = c(NA, 2), g = "p")), "can't be")
    expect_equal(is.na(unknown$.pred_lower), c(TRUE, FALSE))
    expect_equal(nrow(bounds_of(model, test[0, ])), 0)
    expect_named(coef(model), c("(Intercept)", "x"))
    expect_output(print(model), method)
  }
})

test_that("a level with one row stays in the fit", {
  withr::local_seed(8)
  rows <- transform(noisy_line(120), g = c(letters[1:10], rep("z", 110)))
  for (method in c("split", "cv_plus", "jackknife_plus")) {
    model <- fit(conformalize(model_linear(y ~ x + g), method = method), rows)
    expect_true(all(is.finite(bounds_of(model, rows)$.pred_upper)))
  }
})

test_that("other packages' models are calibrated on the scale that they predict", {
  withr::local_seed(9)
  draw <- function(n) transform(noisy_line(n), y = rpois(n, 20 * x))
  train <- draw(200)
  rows <- draw(99)
  counts <- glm(y ~ log(x), poisson, train)
  logged <- lm(log(y) ~ x, train)
  half_width <- function(model) diff(unlist(bounds_of(model, rows[1, ]), use.names = FALSE)) / 2
  expected <- sort(abs(rows$y - predict(counts, rows, type = "response")))[[90]]
  expect_equal(half_width(conformalize(counts, rows)), expected)
  expect_equal(half_width(conformalize(counts, rows, outcome = "y")), expected)
  expected <- sort(abs(log(rows$y) - predict(logged, rows)))[[90]]
  expect_equal(half_width(conformalize(logged, rows)), expected)
  expect_equal(augment(conformalize(logged, rows), rows)$.pred, unname(predict(logged, rows)))
})

test_that("mistakes are refused", {
  withr::local_seed(10)
  train <- noisy_line(50)
  rows <- noisy_line(50)
  spec <- model_linear(y ~ x)
  model <- fit(spec, train)
  expect_error(conformalize(model, train), class = "foretide_error_seen_rows")
  expect_error(conformalize(lm(y ~ x, train), train), class = "foretide_error_seen_rows")
  expect_error(conformalize(model), "has not seen")
  expect_error(conformalize(model, rows["x"]), class = "foretide_error_column")
  expect_error(conformalize(model, rows, "aci"), "for a table")
  expect_error(conformalize(model, rows, horizon = 7), "does not apply")
  expect_error(conformalize(spec, rows), class = "foretide_error_argument")
  expect_error(conformalize(train), class = "foretide_error_argument")
  expect_error(conformalize(lm(y ~ x, train), rows, "cv_plus"), "model_custom")
  expect_error(fit(conformalize(spec, 50), train), class = "foretide_error_no_data")
  expect_error(conformalize(model, rows, normalise = function(rows) 0), "positive number")
})
