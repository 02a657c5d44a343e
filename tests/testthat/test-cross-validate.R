test_that("each fold is predicted by a fit to the others", {
  fold <- rep(c("p", "q", "r", "s"), 8)
  results <- cross_validate(model_linear(mpg ~ wt), mtcars, fold, level = 0.8)
  peer <- predict(
    lm(mpg ~ wt, mtcars[fold != "q", ]), mtcars[fold == "q", ], interval = "prediction", level = 0.8
  )
  expect_equal(numbers(results[results$.fold == "q", ]), unname(peer))
  expect_equal(results$mpg, mtcars$mpg[results$.row])
})

test_that("a row's outcome never reaches its own prediction", {
  rows <- class_table(200)
  spec <- choose_threshold(calibrate(balance_classes(model_knn(y ~ a + b), "oversample")))
  first_fold <- function(rows) {
    results <- withr::with_seed(1, cross_validate(spec, rows, rep(1:4, each = 50)))
    as.list(results[1:50, ])[c(".pred_class", ".pred_yes")]
  }
  expected <- first_fold(rows)
  rows$y[1:50] <- "yes"
  expect_equal(first_fold(rows), expected)
})

test_that("folds are stratified, grouped and repeated, whatever the order of the rows", {
  rows <- transform(class_table(300, rarity = 3), unit = rep(1:30, 10))
  run <- function(rows, ...) withr::with_seed(1, cross_validate(model_linear(y ~ .), rows, ...))
  results <- run(rows, repeats = 2)
  expect_equal(c(table(results$.row)), rep(2, 300), ignore_attr = TRUE)
  expect_lte(diff(range(table(paste(results$.repetition, results$.fold)[results$y == "yes"]))), 1)
  expect_false(identical(results$.row[1:300], results$.row[301:600]))
  reversed <- run(rows[300:1, ], repeats = 2)
  expect_equal(sort(reversed$.pred_yes), sort(results$.pred_yes))
  grouped <- quietly(run(rows, group = unit))
  expect_equal(nrow(unique(grouped[c("unit", ".fold")])), 30)
  expect_lte(diff(range(table(grouped$.fold[grouped$y == "yes"]))), 2)
  expect_failure_of(run(rows, 31, group = unit), "argument", "2 to 30")
})

test_that("a level or class that falls in one fold is no error", {
  rows <- transform(class_table(100), y = as.character(y))
  rows$kind[1] <- "ferry"
  rows$y[2] <- "maybe"
  results <- expect_silent(cross_validate(model_linear(y ~ a + kind, penalty = 0.01), rows))
  expect_false(anyNA(results))
  expect_equal(results$.pred_maybe[results$.row == 2], 0)
})

test_that("rsample's folds are followed", {
  skip_if_not_installed("rsample")
  spec <- model_linear(mpg ~ wt)
  for (folds in list(rsample::vfold_cv(mtcars, 4, repeats = 2), rsample::bootstraps(mtcars, 3))) {
    expected <- lapply(folds$splits, function(split) {
      predict(lm(mpg ~ wt, rsample::analysis(split)), rsample::assessment(split))
    })
    expect_equal(cross_validate(spec, folds)$.pred, unname(unlist(expected)))
  }
  expect_failure_of(cross_validate(spec, mtcars[32:1, ], folds), "argument", "other rows")
})

test_that("the leaderboard ranks folds, by the model's event, and survives a failure", {
  rows <- class_table()
  specs <- list(
    prior = model_baseline(y ~ 1), broken = model_knn(y ~ 1), linear = model_linear(y ~ a)
  )
  expect_warning(
    results <- cross_validate(specs, rows, event = "no"), class = "foretide_warning_failed"
  )
  expect_equal(sum(glance(results)$.status != "ok"), 5)
  board <- leaderboard(results)
  expect_equal(as.character(board$.model), c("linear", "prior", "broken"))
  linear <- results[results$.model == "linear", ]
  expect_equal(board$log_loss[[1]], score_log_loss(linear, y, .pred_no)$.estimate)
  expect_equal(board$mean_rank[1:2], c(1, 2))
  expect_equal(
    leaderboard(linear, list(score_recall))$recall,
    mean(linear$.pred_class[linear$y == "no"] == "no")
  )
  numeric <- list(prior = model_baseline(mpg ~ 1), linear = model_linear(mpg ~ wt))
  both <- list(cars = cross_validate(numeric, mtcars), classes = cross_validate(specs[-2], rows))
  mixed <- leaderboard(both)
  expect_equal(as.character(mixed$.model), c("linear", "prior"))
  expect_equal(mixed$rmse, leaderboard(both$cars)$rmse)
})
