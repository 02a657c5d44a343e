# Where two features meet.

test_that("events and holidays mean the same in fit() as in the model", {
  data <- routes()
  events <- data.frame(start = data$past$date[c(30, 90, 120)], type = c("window", "ignore", "step"))
  days <- data.frame(date = data$past$date[1] + c(10, 52, 101, 153))
  for (make in c(model_calendar, model_auto)) {
    ahead <- function(...) numbers(forecast(fit(..., data$past, "date", "route"), data$future))
    expected <- ahead(make(rides ~ temp, days, events))
    expect_equal(ahead(make(rides ~ temp), events = events, holidays = days), expected)
    expect_equal(ahead(make(rides ~ temp, days, events[1, ]), events = events), expected)
  }
  clash <- model_calendar(rides ~ 1, holidays = "US")
  expect_failure_of(fit(clash, data$past, date, route, holidays = days), "argument", "one place")
  expect_failure_of(fit(model_linear(rides ~ temp), data$past, events = events), "no_index")
})

test_that("a span that one member ignores is missing to them all", {
  data <- routes()
  span <- data.frame(start = "2021-07-01", end = "2021-07-20", type = "ignore")
  inside <- data$past$date >= span$start & data$past$date <= span$end
  ahead <- function(value, events) {
    spec <- model_ensemble(list(model_ets(rides ~ 1), model_calendar(rides ~ 1, events = events)))
    rows <- transform(data$past, rides = replace(rides, inside, value))
    numbers(forecast(fit(spec, rows, date, route), data$future))
  }
  expect_equal(ahead(0, span), ahead(NA, NULL))
})

test_that("a backtest neither learns from an ignored span nor scores it", {
  rows <- routes()$past
  span <- data.frame(start = "2021-07-10", end = "2021-07-16", type = "ignore")
  inside <- rows$date >= span$start & rows$date <= span$end
  run <- function(value, ...) {
    rows$rides[inside] <- value
    specs <- list(ets = model_ets(rides ~ 1), lag = model_linear(rides ~ route * lag(rides, 7)))
    results <- quietly(backtest(specs, rows, date, route, 7, 4, refit_every = 2, ...))
    list(results$rides, numbers(results), leaderboard(results)$mase)
  }
  expect_equal(run(0, events = span), run(NA))
})

test_that("the parts of a mixed model include the events that were taken out for it", {
  data <- routes()
  events <- data.frame(start = data$past$date[1] + c(20, 60, 100, 152))
  data$past$rides[data$past$date %in% events$start] <- 30
  model <- fit(model_mixed(rides ~ temp + (1 | route)), data$past, date, route, events = events)
  parts <- components(model, data$future)
  expect_equal(parts$.total, predict(model, data$future)$.pred)
  expect_equal(parts$events < -50, data$future$date %in% events$start)
  expect_equal(with(components(model), .total + remainder), data$past$rides)
})

test_that("members that share a transform are combined on its scale", {
  data <- routes()
  data$past$rides <- withr::with_seed(1, exp(rnorm(300)))
  members <- list(model_ets(log(rides) ~ 1), model_arima(log(rides) ~ 1))
  ahead <- function(spec) {
    forecast(fit(spec, data$past, date, route), data$future, quantile_levels = 0.5)
  }
  both <- ahead(model_ensemble(members, "mean"))
  expect_equal(both$.pred_q50, sqrt(ahead(members[[1]])$.pred_q50 * ahead(members[[2]])$.pred_q50))
  expect_gt(min(both$.pred_lower), 0)
})

test_that("there is one MASE, scaled by what was known at each origin", {
  rows <- transform(routes()$past, rides = rides * as.double(date - min(date) + 20))
  results <- backtest(model_ets(rides ~ 1), rows, date, route, horizon = 14, origins = 5)
  scale <- function(lag) {
    mapply(results$route, results$.origin, FUN = function(route, origin) {
      mean(abs(diff(rows$rides[rows$route == route & rows$date <= origin], lag)))
    })
  }
  mase <- function(lag) mean(abs(results$rides - results$.pred) / scale(lag))
  expect_equal(score_mase(results, rides, .pred)$.estimate, mase(7))
  expect_equal(leaderboard(results)$mase, mase(7))
  expect_equal(leaderboard(results, score_mase, period = 1)$mase, mase(1))
})

test_that("an ensemble of a table weighs its members, and its intervals hold", {
  rows <- withr::with_seed(1, transform(noisy_line(3000), z = rnorm(3000)))
  rows$y <- rows$y + rows$z
  specs <- lapply(c(x = y ~ x, both = y ~ x + z, mean = y ~ 1), model_linear)
  model <- withr::with_seed(1, fit(model_ensemble(specs), rows[1:1500, ]))
  expect_gt(coef(model)[["both"]], 0.95)
  expect_coverage(is_covered(bounds_of(model, rows), rows$y)[-(1:1500)], 0.9, calibration = 1500)
  each <- vapply(specs, function(spec) predict(fit(spec, rows), rows[1:5, ])$.pred, numeric(5))
  together <- function(method) predict(fit(model_ensemble(specs, method), rows), rows[1:5, ])$.pred
  expect_equal(together("mean"), rowMeans(each))
  expect_equal(together("median"), apply(each, 1, median))
})

test_that("an ensemble of a table classifies, with weights and inside other layers", {
  rows <- frozen_table()$past
  specs <- list(model_linear(third ~ a), calibrate(model_knn(third ~ a + b)))
  chances <- function(spec) {
    as.matrix(predict(withr::with_seed(1, fit(spec, rows, weights = w)), rows, "prob"))
  }
  plain <- list(specs[[1]], model_knn(third ~ a + b))
  expected <- (chances(plain[[1]]) + chances(plain[[2]])) / 2
  expect_equal(chances(model_ensemble(plain, "mean")), expected)
  expect_equal(rowSums(chances(conformalize(calibrate(model_ensemble(specs))))), rep(1, 120))
  expect_failure_of(fit(model_ensemble(list(specs[[1]], model_ets(third ~ 1))), rows), "no_index")
})

# Rows of one group are nearly copies, so a model that meets some of them knows the rest.
grouped_rows <- function(n_groups = 300) {
  withr::local_seed(1)
  group <- rep(seq_len(n_groups), each = 5)
  x <- matrix(rnorm(3 * n_groups), n_groups)
  y <- (x[, 1] + rnorm(n_groups))[group] + rnorm(length(group), sd = 0.1)
  data.frame(group, x[group, ] + rnorm(3 * length(group), sd = 0.01), y)
}

test_that("rows that a model holds out for itself keep a cross-validation's groups together", {
  knn <- model_knn(y ~ ., 3)
  specs <- list(
    knn = knn, split = conformalize(knn), sized = conformalize(knn, normalise = TRUE),
    plus = conformalize(knn, method = "cv_plus"), auto = model_auto(y ~ ., folds = 3),
    mlp = model_mlp(y ~ ., hidden_units = 32, folds = 3),
    ensemble = model_ensemble(list(knn, model_linear(y ~ .)))
  )
  if (rlang::is_installed("lightgbm")) specs$boost <- model_boost(y ~ ., trees = 200)
  withr::local_seed(1)
  results <- cross_validate(specs, grouped_rows(), 3, group = group, level = 0.8)
  # Each group counts once: there are 300 to test, and 100 or more behind the three calibrations.
  for (own in split(results, results$.model)) {
    expect_coverage(is_covered(own, own$y), 0.8, calibration = 100, test = 300)
  }
})

test_that("so do the folds that calibrate probabilities", {
  rows <- transform(grouped_rows(), y = y > 0)
  spec <- calibrate(model_knn(y ~ ., 3))
  results <- withr::with_seed(1, cross_validate(spec, rows, 3, group = group))
  # Worse than guessing, if the calibration had been told that the model is nearly always right.
  expect_lt(leaderboard(results)$log_loss, log(2))
})

test_that("too few groups for a level are reported", {
  spec <- conformalize(model_linear(y ~ X1))
  expect_warning(
    cross_validate(spec, grouped_rows(30), 3, group = group, level = 0.9),
    class = "foretide_warning_few_groups"
  )
})
