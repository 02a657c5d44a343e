for (package in c("parsnip", "recipes", "workflows")) skip_if_not_installed(package)

withr::local_seed(1)
train <- noisy_line(100, runif)
rows <- noisy_line(99, runif)

fit_workflow <- function(preprocessor) {
  fit(workflows::workflow(preprocessor, parsnip::linear_reg()), train)
}

expect_bounds_of_lm <- function(model, formula, ..., outcome = NULL) {
  bounds <- function(x) predict(x, rows, type = "pred_int")
  testthat::expect_equal(
    bounds(conformalize(model, rows, ..., outcome = !!outcome)),
    bounds(conformalize(lm(formula, train), rows, ...))
  )
}

test_that("a workflow or a parsnip fit gets the bounds of the model inside it", {
  for (formula in c(y ~ x + g, log(y) ~ x)) {
    expect_bounds_of_lm(fit_workflow(formula), formula)
    expect_bounds_of_lm(fit_workflow(formula), formula, method = "cqr", by = g)
    expect_bounds_of_lm(fit(parsnip::linear_reg(), formula, train), formula)
  }
  recipe <- recipes::step_log(recipes::recipe(y ~ x, train), x)
  expect_bounds_of_lm(fit_workflow(recipe), y ~ log(x))
})

test_that("an outcome that a recipe changes must be given", {
  recipe <- recipes::recipe(y ~ x, train)
  model <- fit_workflow(recipes::step_log(recipe, recipes::all_outcomes(), skip = TRUE))
  expect_error(conformalize(model, rows), "recipe", class = "foretide_error_argument")
  expect_bounds_of_lm(model, log(y) ~ x, outcome = quote(log(y)))
})

test_that("training rows are refused as a calibration", {
  models <- list(fit_workflow(y ~ x + g), fit(parsnip::linear_reg(), y ~ x + g, train))
  for (model in models) {
    expect_error(conformalize(model, train), class = "foretide_error_seen_rows")
  }
})
