test_that("scores equal yardstick's, grouped and weighted", {
  peer <- read.csv(test_path("reference", "regression-scores.csv"))
  rows <- rows_to_score()
  ours <- list(
    rmse = score_rmse, mae = score_mae, rsq = score_rsq, mape = score_mape, smape = score_smape,
    msd = score_bias
  )
  for (name in names(ours)) {
    expected <- peer[peer$.metric == name, ]
    sign <- if (name == "msd") -1 else 1
    expect_equal(
      sign * ours[[name]](rows, truth, estimate, by = group)$.estimate, expected$.estimate
    )
    weighted <- ours[[name]](rows, truth, estimate, case_weights = w, by = group)
    expect_equal(sign * weighted$.estimate, expected$weighted)
  }
})

test_that("the other scores equal their formulas", {
  rows <- data.frame(y = c(0, 2, 6), guess = c(0, 4, 3))
  expect_equal(
    score_mse(rows, y, guess),
    tibble::tibble(.metric = "score_mse", .estimator = "standard", .estimate = 13 / 3)
  )
  expect_equal(score_wape(rows, y, guess)$.estimate, 100 * 5 / 8)
  expect_equal(score_smape(rows, y, guess)$.estimate, 200 * (2 / 6 + 3 / 9) / 3)
})

test_that("missing values spoil only their own group when they are kept", {
  scores <- score_mae(rows_to_score(), truth, estimate, na_rm = FALSE, by = group)
  expect_equal(is.na(scores$.estimate), c(TRUE, TRUE, FALSE))
  expect_identical(score_rsq(rows_to_score()[0, ], truth, estimate)$.estimate, NA_real_)
})

test_that("undefined scores say why", {
  rows <- data.frame(y = c(0, 2, 6), guess = 0.1, text = c("1,200", "3,400", "560"))
  expect_warning(score_mape(rows, y, guess), "WAPE.*MASE", class = "foretide_warning")
  expect_warning(score <- score_rsq(rows, y, guess), "constant", class = "foretide_warning")
  expect_identical(score$.estimate, NA_real_)
  expect_failure_of(score_rmse(rows, text, guess), "text_numbers", "text")
  expect_failure_of(score_rmse(rows, nowhere, guess), "column", "nowhere")
  expect_failure_of(score_mase(rows, y, guess), "no_training")
})

test_that("scaled scores use each series' own training changes, by time stamp", {
  data <- routes()
  past <- data$past[-(20:22), ]
  model <- fit(model_baseline(rides ~ 1), past, date, route)
  ahead <- forecast(model, data$future)
  change <- past$rides - past$rides[match(
    paste(past$route, past$date - 7), paste(past$route, past$date)
  )]
  scaled <- function(power) {
    scale <- tapply(abs(change)^power, past$route, mean, na.rm = TRUE)
    mean(abs(ahead$rides - ahead$.pred)^power / scale[ahead$route])^(1 / power)
  }
  expect_equal(score_mase(ahead, rides, .pred)$.estimate, scaled(1))
  expect_equal(score_rmsse(ahead, rides, .pred)$.estimate, scaled(2))
  plain <- data.frame(ahead[c("route", "rides", ".pred")])
  expect_equal(score_mase(plain, rides, .pred, training = model)$.estimate, scaled(1))
  expect_equal(
    score_mase(plain, rides, .pred, training = past, index = date, key = route)$.estimate, scaled(1)
  )
})

test_that("a series shorter than its period is scaled by its changes over one step", {
  past <- data.frame(date = as.Date("2021-03-01") + 0:3, y = c(1, 3, 2, 5))
  future <- data.frame(y = 9, guess = 5)
  expect_equal(score_mase(future, y, guess, training = past, index = date)$.estimate, 2)
})

test_that("scores work in a yardstick metric set, on grouped and weighted rows", {
  skip_if_not_installed("yardstick")
  data <- routes()
  ahead <- forecast(fit(model_baseline(rides ~ 1), data$past, date, route), data$future)
  metrics <- yardstick::metric_set(yardstick::rmse, score_rmse, score_mase, score_bias)
  scores <- metrics(dplyr::group_by(ahead, route), rides, .pred, case_weights = temp)
  by_metric <- split(scores$.estimate, scores$.metric)
  expect_equal(by_metric$score_rmse, by_metric$rmse)
  expect_equal(
    by_metric$score_mase, score_mase(ahead, rides, .pred, case_weights = temp, by = route)$.estimate
  )
})
