fit_auto <- function(formula, data, ..., weights = NULL) {
  force(data)
  withr::with_seed(1, fit(model_auto(formula, folds = 3, ...), data, weights = !!weights))
}

test_that("greedy selection finds the best mixture", {
  select_members <- function(predictions, outcomes) {
    dists <- lapply(predictions, dist_of_matrix)
    outcomes$row <- seq_len(nrow(outcomes))
    weights <- stats::setNames(greedy_weights(dists, outcomes), names(dists))
    losses <- table_losses(c(dists, list(dist_combine(dists, as.list(weights)))), outcomes)
    list(weights = weights, losses = losses[names(dists)], loss = losses[[length(losses)]])
  }
  withr::local_seed(1)
  y <- rnorm(20000)
  noisy <- function(sd) cbind(y + rnorm(length(y), sd = sd))
  selection <- select_members(list(a = noisy(1), b = noisy(2), c = cbind(y + 50)), data.frame(y))
  # Independent errors are best weighted by their precision.
  expect_equal(selection$weights, c(a = 0.8, b = 0.2, c = 0), tolerance = 0.03)
  expect_equal(selection$loss, sqrt(0.8), tolerance = 0.02)
  expect_named(selection$losses, c("a", "b", "c"))
  expect_within(selection$losses / c(1, 2, 50), 1, 0.02)

  certain <- list(first = cbind(c(1, 1), 0), second = cbind(0, c(1, 1)))
  selection <- select_members(certain, data.frame(y = 1:2, weights = c(3, 7)))
  expect_equal(selection$weights, c(first = 0.3, second = 0.7))
  expect_equal(selection$loss, -0.3 * log(0.3) - 0.7 * log(0.7))
})

test_that("the mixture leans on the member that suits the data", {
  curved <- fit_auto(y ~ . - class - truth, mixed_table(400))
  expect_gt(coef(curved)[["mlp"]], 0.6)
  expect_equal(sum(coef(curved)), 1)
  ranking <- tidy(curved, type = "leaderboard")
  expect_equal(ranking$rmse[ranking$.model == "combined"], min(ranking$rmse))
  expect_equal(glance(curved)$sigma, min(ranking$rmse))
  new <- mixed_table(2000, seed = 2)
  expect_lt(sqrt(mean((predict(curved, new)$.pred - new$y)^2)), 1.1 * glance(curved)$sigma)
  expect_output(print(curved), "combined")

  sizes <- transform(mixed_table(100), size = exp(a + (few == "x")))
  straight <- fit_auto(log(size) ~ a + few, sizes)
  expect_gt(coef(straight)[["linear"]], 0.5)
  expect_equal(predict(straight, data.frame(a = 0.5, few = "x"))$.pred, exp(1.5), tolerance = 0.05)
})

test_that("the mixture's intervals cover", {
  model <- fit_auto(y ~ . - class - truth, mixed_table(1500))
  new <- mixed_table(5000, seed = 2)
  # Each training row is held out once. With the new rows, their sampling error allows 0.035.
  expect_coverage(is_covered(bounds_of(model, new, 0.8), new$y), 0.8, calibration = 1500)
})

test_that("classes work with gaps, weights, a class of one row and an empty level", {
  data <- mixed_table(150)
  data$class <- factor(data$class, c("none", levels(data$class), "odd"))
  data$class[1] <- "odd"
  data$few[2:4] <- NA
  data$w <- rep(c(1, 2, 0), 50)
  model <- expect_silent(fit_auto(class ~ a + b + few + many, data, weights = "w"))
  new <- transform(data[1:20, ], a = replace(a, 5, NA))
  probabilities <- predict(model, new, type = "prob")
  expect_equal(rowSums(probabilities), rep(1, 20), ignore_attr = TRUE)
  expect_identical(probabilities$.pred_none, rep(0, 20))
  expect_identical(glance(model)$nobs, 100L)
  ranking <- tidy(model, type = "leaderboard")
  expect_lt(glance(model)$log_loss, ranking$log_loss[ranking$.model == "baseline"])
})

test_that("row order, column order and threads change nothing, and a fit is plain data", {
  cars <- mtcars[c("mpg", "wt", "hp", "qsec")]
  model <- withr::with_options(list(foretide.threads = 1L), fit_auto(mpg ~ ., cars))
  other <- unserialize(serialize(fit_auto(mpg ~ ., cars[32:1, 4:1]), NULL))
  expect_identical(predict(other, cars), predict(model, cars))
  expect_identical(nrow(predict(model, cars[0, ])), 0L)
})

test_that("members that can't be afforded or fitted are left out, and the table says why", {
  hurried <- fit_auto(mpg ~ wt, mtcars, time_limit = 1e-9)
  expect_equal(fitted(hurried), rep(mean(mtcars$mpg), 32))
  expect_setequal(tidy(hurried, type = "leaderboard")$.status, c("ok", "out of time"))
  expect_named(coef(fit_auto(mpg ~ 1, mtcars)), "baseline")
  expect_length(fitted(fit_auto(mpg ~ wt, mtcars[c(1, 3), ])), 2)
  lone <- data.frame(x = 1:20, y = 1:20 == 20)
  # The chances add up to the one event, to the nearest whole number.
  expect_within(sum(fitted(fit_auto(y ~ x, lone))), 1, 0.5)
  wide <- data.frame(y = 1:20000 %% 7, g = factor(1:20000 %% 1000))
  ranking <- tidy(fit_auto(y ~ g, wide, time_limit = 1e-9), type = "leaderboard")
  expect_setequal(ranking$.model[ranking$.status == "too large"], c("linear", "knn_10", "knn_100"))
})

test_that("boosting joins when asked for", {
  skip_if_not_installed("lightgbm")
  data <- mixed_table(150)
  for (formula in c(y ~ a + b + many, class ~ a + b + many)) {
    ranking <- tidy(fit_auto(formula, data, boost = TRUE), type = "leaderboard")
    expect_lt(match("boost", ranking$.model), match("baseline", ranking$.model))
  }
})

test_that("settings that don't apply are errors", {
  expect_failure_of(fit(model_auto(mpg ~ wt, horizon = 3), mtcars), "no_index", "horizon")
  expect_failure_of(fit(model_mlp(mpg ~ wt, period = 3), mtcars), "no_index", "period")
  expect_failure_of(fit(model_auto(y ~ 1, time_limit = 5), Nile), "unsupported", "time_limit")
  expect_failure_of(model_auto(y ~ 1, folds = 1), "argument", "folds")
})

test_that("networks and mixtures can be conformalized and calibrated", {
  withr::local_seed(1)
  data <- transform(mixed_table(2120), high = class == "high")
  new <- mixed_table(5000, seed = 2)
  few <- data[1:400, ]
  for (make in list(function(f) model_mlp(f, 16, 15), function(f) model_auto(f, folds = 2))) {
    bounds <- bounds_of(fit(conformalize(make(y ~ a + b), 2000), data), new, 0.8)
    # The sampling error of the calibration rows and the new ones allows 0.032.
    expect_coverage(is_covered(bounds, new$y), 0.8, calibration = 2000)
    # The class weight makes the chances far too high, until they are calibrated.
    too_high <- balance_classes(make(high ~ a + b), class_weights = c("TRUE" = 9), correct = FALSE)
    chances <- predict(fit(calibrate(too_high, folds = 3), few), new, "numeric")$.pred
    rate <- mean(new$class == "high")
    expect_within(mean(chances), rate, share_margin(rate, c(400, 5000)))
  }
})
