skip_if_not_installed("parsnip")

with_our_engine <- function(spec, ...) {
  parsnip::set_engine(spec, "foretide", ...)
}

test_that("linear_reg() equals lm(), with intervals and case weights", {
  spec <- with_our_engine(parsnip::linear_reg())
  model <- fit(spec, mpg ~ wt + factor(cyl), mtcars)
  peer <- predict(lm(mpg ~ wt + factor(cyl), mtcars), mtcars, interval = "prediction", level = 0.8)
  expect_equal(predict(model, mtcars)$.pred, unname(peer[, "fit"]))
  expect_equal(predict(model, mtcars, "pred_int", level = 0.8)$.pred_upper, unname(peer[, "upr"]))
  weighted <- fit(spec, mpg ~ ., mtcars[1:3], case_weights = parsnip::importance_weights(mtcars$wt))
  expect_equal(coef(weighted$fit), coef(lm(mpg ~ ., mtcars[1:3], weights = mtcars$wt)))
})

test_that("logistic_reg() equals glm()", {
  cars <- transform(mtcars, am = factor(am, labels = c("automatic", "manual")))
  model <- fit(with_our_engine(parsnip::logistic_reg()), am ~ wt, cars)
  peer <- unname(fitted(glm(am ~ wt, binomial, cars)))
  expect_equal(predict(model, cars, "prob")$.pred_manual, peer, tolerance = 1e-6)
  expect_equal(predict(model, cars)$.pred_class == "manual", peer > 0.5)
})

test_that("gen_additive_mod() and mlp() give what the models give directly", {
  formula <- mpg ~ s(wt, k = 5)
  additive <- fit(with_our_engine(parsnip::gen_additive_mod("regression")), formula, mtcars)
  expect_equal(predict(additive, mtcars), predict(fit(model_mixed(formula), mtcars), mtcars))

  spec <- with_our_engine(parsnip::mlp("classification", hidden_units = 8, epochs = 5), folds = 2)
  network <- withr::with_seed(1, fit(spec, Species ~ ., iris))
  direct <- withr::with_seed(1, fit(model_mlp(Species ~ ., 8, epochs = 5, folds = 2), iris))
  expect_equal(predict(network, iris, "prob"), predict(direct, iris, "prob"))
})

test_that("our scores drive tune_grid()", {
  for (package in c("tune", "rsample", "workflows")) skip_if_not_installed(package)
  withr::local_seed(1)
  spec <- with_our_engine(parsnip::linear_reg(penalty = parsnip::tune()))
  results <- tune::tune_grid(
    workflows::workflow(mpg ~ wt + hp, spec), rsample::vfold_cv(mtcars, 3),
    grid = data.frame(penalty = c(0.01, 1000)),
    metrics = yardstick::metric_set(score_rmse, score_rsq, yardstick::rmse)
  )
  means <- with(tune::collect_metrics(results), split(mean, .metric))
  expect_equal(means$score_rmse, means$rmse)
  expect_equal(tune::select_best(results, metric = "score_rmse")$penalty, 0.01)
})
