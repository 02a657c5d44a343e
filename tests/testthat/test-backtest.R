predicted <- c(".pred", ".pred_lower", ".pred_upper")

test_that("a backtest equals fitting, advancing and forecasting by hand", {
  withr::local_seed(1)
  rows <- related_series(150)[sample(450), ]
  spec <- model_arima(y ~ x, order = c(1, 0, 0))
  origins <- max(rows$date) - c(25, 15, 5)
  between <- function(from, to) rows[rows$date > from & rows$date <= to, ]
  for (window in list(NULL, 60)) {
    results <- backtest(
      spec, rows, date, id,
      horizon = 5, origins = 3, step = 10, window = window, refit_every = 2
    )
    expect_equal(unique(results$.origin), origins)
    expect_equal(glance(results)$estimated, c(TRUE, FALSE, TRUE))
    fit_at <- function(origin) fit(spec, between(origin - (window %||% 999), origin), date, id)
    models <- list(fit_at(origins[1]), NULL, fit_at(origins[3]))
    models[[2]] <- advance(models[[1]], between(origins[1], origins[2]))
    for (i in 1:3) {
      expected <- forecast(models[[i]], between(origins[i], origins[i] + 5))
      own <- results[results$.origin == origins[i], names(expected)]
      expect_equal(own, expected, ignore_attr = TRUE)
    }
  }
  by_date <- backtest(spec, rows, date, id, 5, format(origins), window = 60, refit_every = 2)
  expect_equal(by_date$.pred, results$.pred)
  expect_output(print(results), "true future values of x")
})

test_that("nothing after an origin changes its forecasts or intervals", {
  withr::local_seed(2)
  rows <- related_series(200)
  arima <- model_arima(log(y) ~ scale(x), order = c(1, 0, 0))
  specs <- c(
    list(own = arima, bootstrap = model_linear(y ~ id + lag(y, 7), "bootstrap", times = 100)),
    lapply(set_names(series_methods), function(method) conformalize(arima, method = method))
  )
  origins <- max(rows$date) - c(30, 27, 24, 10)
  run <- function(data) {
    withr::with_seed(1, backtest(specs, data, date, id, 7, origins, level = 0.8, refit_every = 3))
  }
  corrupt <- rows
  corrupt$y[rows$date > origins[3]] <- runif(sum(rows$date > origins[3]), 1, 1e6)
  corrupt$x[rows$date > origins[3] + 7] <- 3 * rnorm(sum(rows$date > origins[3] + 7))
  clean <- run(rows)
  dirty <- quietly(run(corrupt))
  early <- clean$.origin <= origins[3]
  expect_true(all(is.finite(clean$.pred_upper)))
  expect_identical(as.matrix(dirty[early, predicted]), as.matrix(clean[early, predicted]))
  expect_false(any(dirty$.pred[!early] == clean$.pred[!early]))
})

test_that("a failure is recorded, and the rest go on", {
  withr::local_seed(3)
  rows <- related_series(100, c(a = 1))
  fussy <- function(formula, data) if (nrow(data) == 80) stop("not {today}") else lm(formula, data)
  with_sd <- function(object, new_data) list(.pred = predict(object, new_data), .sd = new_data$x^0)
  specs <- list(
    fussy = model_custom(y ~ x, fussy, with_sd), sound = model_baseline(y ~ 1),
    broken = model_linear(y ~ absent)
  )
  expect_warning(
    results <- backtest(specs, rows, date, NULL, 10, 3),
    class = "foretide_warning_failed"
  )
  expect_equal(glance(results)$.status == "ok", c(TRUE, FALSE, rep(TRUE, 4), rep(FALSE, 3)))
  expect_match(glance(results)$.status[[2]], "not {today}", fixed = TRUE)
  board <- leaderboard(results)
  board <- board[match(names(specs), board$.model), ]
  expect_equal(board$failed, c(1 / 3, 0, 1))
  shared <- results[results$.model == "sound" & results$.origin != rows$date[80], ]
  expect_equal(board$mae[2:3], c(mean(abs(shared$y - shared$.pred)), NA))
  expect_error(backtest(specs$broken, rows, date, horizon = 10, origins = 2), "absent")
})

test_that("series may start late, end early or keep their own origins", {
  withr::local_seed(4)
  rows <- related_series(100)
  day <- as.integer(rows$date - min(rows$date)) + 1
  rows <- rows[!(rows$id == "b" & day < 75) & !(rows$id == "c" & day > 85), ]
  spec <- model_baseline(y ~ 1, "naive")
  results <- backtest(spec, rows, date, id, 10, 3, refit_every = Inf)
  expect_equal(as.vector(table(results$id)), c(30, 20, 15))
  expect_equal(glance(results)$estimated, c(TRUE, TRUE, FALSE))
  own <- backtest(spec, rows, date, id, 10, 1, align = "series")
  expect_equal(unique(own$.origin), min(rows$date) + c(89, 74))
})

test_that("impossible requests are refused", {
  rows <- data.frame(t = 1:30, y = sin(1:30))
  spec <- model_baseline(y ~ 1)
  expect_equal(unique(backtest(spec, rows, t, horizon = 2, origins = I(20))$.origin), 20)
  expect_error(backtest(spec, rows, t, horizon = 5), "room for 5")
  expect_error(backtest(spec, rows, t, horizon = 5, origins = c(10, 30)), "before and after")
  expect_error(backtest(spec, rows, horizon = 5), class = "foretide_error_no_index")
  expect_error(backtest(spec, rows, t), "horizon")
  expect_error(backtest(list(spec, spec), rows, t, horizon = 1), "distinct names")
  expect_error(backtest(list(a = spec, b = model_baseline(t ~ 1)), rows, t, horizon = 1), "one out")
})
