# Three routes of different sizes, with a weekly pattern and events that halve the rides.
service <- withr::with_seed(1, {
  rows <- expand.grid(date = as.Date("2021-01-04") + 0:419, route = c("a", "b", "c"))
  rows$event <- runif(nrow(rows)) < 0.1
  rows$size <- c(10, 1000, 1e5)[rows$route]
  rows$truth <- rows$size * c(1, 1.1, 1.2, 1.1, 1, 0.6, 0.4) * (1 - rows$event / 2)
  rows$rides <- rows$truth + rows$size * rnorm(nrow(rows), sd = 0.03)
  rows
})
past <- service[service$date < "2022-01-03", ]
future <- service[service$date >= "2022-01-03", ]

fit_routes <- function(formula = rides ~ event, ..., epochs = 3, data = past, seed = 1) {
  spec <- model_gru(formula, hidden_units = 16, epochs = epochs, ...)
  withr::with_seed(seed, fit(spec, data, index = "date", key = "route"))
}
trained <- fit_routes(epochs = 60, learn_rate = 0.01)

test_that("one network learns the season and a regressor across scales, and rolls forward", {
  ahead <- forecast(trained, future, level = 0.9)
  expect_equal(max(ahead$.horizon), 56)
  errors <- (ahead$.pred - ahead$truth) / ahead$size
  expect_lt(max(tapply(abs(errors), ahead$route, mean)), 0.05)
  # The sampling error of 72 held-out days and 56 future ones, on three routes, allows 0.093.
  expect_coverage(is_covered(ahead, ahead$rides), 0.9, calibration = 3 * 72)
  expect_lt(mean((ahead$.pred_upper - ahead$.pred_lower) / ahead$size), 0.35)
})

test_that("rolling forward is the same as advancing over the forecasts", {
  ahead <- forecast(trained, future[future$date < "2022-01-17", ])
  first <- transform(ahead[ahead$.horizon <= 7, ], rides = .pred)
  second <- ahead[ahead$.horizon > 7, ]
  expect_equal(predict(advance(trained, first), second)$.pred, second$.pred, tolerance = 1e-5)
})

test_that("targets begin after the window ends, so noise can't be learnt", {
  noise <- transform(past, rides = withr::with_seed(2, rnorm(nrow(past))))
  losses <- tidy(fit_routes(rides ~ 1, data = noise, difference = FALSE, epochs = 10))
  expect_gt(min(losses$training), 0.9)
})

test_that("forecasts from rolling origins equal those of an advanced model", {
  whole <- advance(trained, future)
  panel <- open_core(whole)$past()
  targets <- rolling_targets(panel, 10, origin_steps(trained$history))
  targets <- targets[panel$time[targets$origin] == "2022-01-12", ]
  stepped <- advance(trained, future[future$date <= "2022-01-12", ])
  wanted <- future[future$date > "2022-01-12" & future$date <= "2022-01-22", ]
  expected <- predict(stepped, wanted)$.pred
  expect_equal(dist_centre(layer_predict(whole$tree, whole$history, targets)), expected)
  fitted <- augment(whole)
  expect_equal(fitted$.fitted[fitted$date == "2022-01-13"], expected[wanted$date == "2022-01-13"])
  expect_identical(coef(whole), coef(trained))
})

test_that("early stopping restores the best weights, and validation = 0 runs every epoch", {
  stopped <- fit_routes(epochs = 500, patience = 2, schedule = "constant", learn_rate = 0.02)
  losses <- tidy(stopped)
  best <- which.min(losses$validation)
  expect_equal(which(losses$kept), best)
  expect_equal(nrow(losses), best + 2)
  shorter <- fit_routes(epochs = best, schedule = "constant", learn_rate = 0.02)
  expect_identical(coef(stopped), coef(shorter))

  model <- fit_routes(epochs = 6, patience = 1, validation = 0)
  expect_equal(tidy(model)$kept, 1:6 == 6)
  expect_warning(ahead <- forecast(model, future), class = "foretide_warning_few_calibration")
  expect_true(all(is.finite(ahead$.pred) & ahead$.pred_upper == Inf))
  expect_true(all(is.finite(forecast(advance(model, future[future$date < "2022-02-27", ]),
    future[future$date == "2022-02-27", ],
    level = 0.8
  )$.pred_upper)))
})

test_that("the validation stretch is not trained on", {
  reversed <- past
  last <- which(past$date >= "2021-12-01" & past$route == "a")
  reversed$rides[last] <- rev(past$rides[last])
  fit_plain <- function(data) coef(fit_routes(data = data, epochs = 1, difference = FALSE))
  expect_equal(fit_plain(reversed), fit_plain(past), tolerance = 1e-6)
})

test_that("results follow the seed and not the threads", {
  run <- function(threads, ...) {
    withr::local_options(foretide.threads = threads)
    model <- fit_routes(batch_size = 200, dropout = 0.1, teacher_forcing = 0.5, layers = 2, ...)
    list(coef(model), fitted(model))
  }
  expect_identical(run(2), run(1))
  expect_identical(run(2, networks = 2), run(1, networks = 2))
  expect_false(identical(run(1, seed = 2), run(1)))
})

test_that("several networks are averaged", {
  model <- fit_routes(networks = 3)
  week <- future[future$date < "2022-01-10", ]
  each <- vapply(coef(model), function(weights) {
    alone <- with_learnt(model, function(learnt) replace(learnt, "weights", list(list(weights))))
    predict(alone, week)$.pred
  }, week$rides)
  expect_equal(predict(model, week)$.pred, rowMeans(each), tolerance = 1e-5)
  expect_gt(min(apply(each, 1, sd)), 0)
})

test_that("a diverging run ends in an error or in the best weights so far", {
  expect_error(fit_routes(learn_rate = 1e6), class = "foretide_error_diverged")
  # The rate warms up over many epochs, so the first few are sound.
  expect_warning(
    model <- fit_routes(learn_rate = 100, epochs = 1e5, patience = 1e5, weight_decay = 0),
    class = "foretide_warning_diverged"
  )
  expect_true(all(is.finite(predict(model, future)$.pred)))
  trained <- with_learnt(trained, function(learnt) {
    learnt$weights[[1]]$output.weight[] <- 1e6
    learnt
  })
  expect_error(forecast(trained, future), class = "foretide_error_diverged")
})

test_that("each loss finds its own centre of a skewed outcome", {
  # Lifted, so that a lower bound that is far too low is not stopped at zero.
  skewed <- transform(past, rides = 10 + withr::with_seed(3, rexp(nrow(past))))
  ahead <- function(...) {
    model <- fit_routes(rides ~ 1, data = skewed, difference = FALSE, epochs = 30, ...)
    forecast(model, horizon = 7, level = 0.8, quantile_levels = 0.5)[-(1:3)] - 10
  }
  expect_equal(mean(ahead()$.pred), 1, tolerance = 0.1)
  robust <- ahead(loss = "absolute")
  expect_equal(mean(robust$.pred_q50), log(2), tolerance = 0.15)
  expect_within(mean(robust$.pred - robust$.pred_q50), 1 - log(2), 0.1)
  for (intervals in c("quantile", "conformal")) {
    quantiles <- ahead(loss = "quantile", interval = intervals)
    expect_equal(mean(quantiles$.pred_upper), qexp(0.9), tolerance = 0.15)
    # The network's own quantile is learnt from four times the rows that calibrate the other.
    margin <- c(quantile = 0.04, conformal = 0.15)[[intervals]]
    expect_within(mean(quantiles$.pred_lower), qexp(0.1), margin)
  }
})

test_that("gaps are masked, and a route may run on working days only", {
  weekend <- function(rows) rows$route == "b" & format(rows$date, "%u") > "5"
  gappy <- past[!weekend(past) & seq_len(nrow(past)) %% 11 != 0, ]
  model <- fit_routes(data = gappy, epochs = 60, learn_rate = 0.01)
  ahead <- forecast(model, future[!weekend(future), ])
  expect_lt(max(tapply(abs(ahead$.pred - ahead$truth) / ahead$size, ahead$route, mean)), 0.08)
})

test_that("a rising series keeps rising", {
  rising <- data.frame(time = 1:200, y = 1:200 + withr::with_seed(1, rnorm(200, sd = 0.3)))
  model <- withr::with_seed(1, fit(model_gru(y ~ 1), rising, index = time))
  expect_equal(predict(model, data.frame(time = 201:230))$.pred, 201:230, tolerance = 0.02)
})

test_that("series that can't be fitted get a baseline in every verb", {
  flat <- transform(past, rides = ifelse(route == "b", 12, rides))
  expect_warning(model <- fit_routes(data = flat), class = "foretide_warning_fallback")
  expect_equal(glance(model)$.status, c("ok", "constant", "ok"))
  ahead <- forecast(model, future)
  expect_equal(unique(unlist(ahead[ahead$route == "b", c(".pred", ".pred_upper")])), 12)
  paths <- simulate(model, 3, new_data = future)
  expect_equal(unique(paths$.sim[paths$route == "b"]), 12)
  expect_true(all(is.finite(paths$.sim)))
  expect_equal(unique(fitted(model)[flat$route == "b"]), c(NA, 12))
})

test_that("attention weights add up to one at each horizon", {
  weights <- tidy(trained, type = "attention")
  expect_equal(as.vector(tapply(weights$weight, weights$horizon, sum)), rep(1, 7), tolerance = 1e-5)
  expect_equal(range(weights$lag), c(0, 27))
  expect_error(
    tidy(fit_routes(attention = "none"), type = "attention"),
    class = "foretide_error_unsupported"
  )
})

test_that("bad settings are refused at once", {
  bad <- list(
    lookback = 0, horizon = 1.5, attention = "dot", learn_rate = 0, dropout = 1, validation = 0.9,
    teacher_forcing = NA, loss = "huber", quantile_levels = 0.5, interval = "quantile", clip = -1
  )
  for (i in seq_along(bad)) {
    expect_error(do.call(model_gru, c(y ~ 1, bad[i])), names(bad)[[i]],
      class = "foretide_error_argument"
    )
  }
  expect_error(fit_routes(lookback = 10000, horizon = 5000), class = "foretide_error_too_large")
})

test_that("calendar inputs cover the cycles that the data span twice", {
  hours <- data.frame(time = as.POSIXct("2021-03-01", "America/Chicago") + 3600 * 0:719)
  timeline <- infer_timeline(hours$time, rep(1L, 720), "time", 1:720)
  cycles <- timeline_cycles(timeline, span = 720)
  expect_equal(cycles$name, c("day", "week"))
  inputs <- cycle_inputs(timeline, hours$time, cycles)
  expect_equal(inputs[, "day_cos1"], cospi(as.POSIXlt(hours$time)$hour / 12))
})

test_that("the plots draw the losses and the attention weights", {
  skip_if_not_installed("ggplot2")
  losses <- tidy(trained)
  expect_equal(ggplot2::layer_data(autoplot(trained))$y, c(losses$training, losses$validation))
  expect_equal(nrow(ggplot2::layer_data(autoplot(trained, type = "attention"))), 28 * 7)
})
