peers <- readRDS(test_path("reference", "mixed.rds"))

ar_panel <- function(n_groups, n_steps, ar = 0.8, seed = 1) {
  withr::local_seed(seed)
  rows <- data.frame(g = rep(seq_len(n_groups), each = n_steps), t = seq_len(n_steps))
  rows$x <- rnorm(nrow(rows))
  state <- replicate(n_groups, as.vector(arima.sim(list(ar = ar), n_steps, sd = 0.6)))
  rows$y <- 5 + rows$x + rnorm(n_groups)[rows$g] + c(state) + rnorm(nrow(rows), sd = 0.5)
  rows
}

# The covariance of rows under a fitted `(1 | g) + ar(t | g, p)`, written out in full.
dense_covariance <- function(model, rows) {
  found <- tidy(model, effects = "ran_pars")$estimate
  acf <- ARMAacf(found[3:(length(found) - 1)], lag.max = 100)
  same <- outer(rows$g, rows$g, "==")
  same * (found[1]^2 + found[2]^2 * acf[abs(outer(rows$t, rows$t, "-")) + 1]) +
    diag(found[length(found)]^2, nrow(rows))
}

dense_answers <- function(model, past, future) {
  rows <- rbind(past, future)
  old <- seq_len(nrow(past))
  v <- dense_covariance(model, rows)
  x <- cbind(1, rows$x)
  precision <- solve(v[old, old])
  vcov <- solve(t(x[old, ]) %*% precision %*% x[old, ])
  beta <- vcov %*% t(x[old, ]) %*% precision %*% past$y
  error <- past$y - x[old, ] %*% beta
  gain <- v[-old, old] %*% precision
  lever <- x[-old, ] - gain %*% x[old, ]
  list(
    logLik = c(determinant(precision / 2 / pi)$modulus - t(error) %*% precision %*% error) / 2,
    mean = c(x[-old, ] %*% beta + gain %*% error),
    covariance = v[-old, -old] - gain %*% v[old, -old] + lever %*% vcov %*% t(lever)
  )
}

for (name in names(peers$lme4)) {
  test_that(paste("matches lme4:", name), {
    peer <- peers$lme4[[name]]
    spec <- model_mixed(as.formula(peer$formula), peer$method)
    expect_silent(model <- fit(spec, peer$data, weights = !!peer$weights))
    expect_equal(c(logLik(model)), peer$logLik, tolerance = 1e-6)
    expect_equal(coef(model), peer$coef, tolerance = 1e-4)
    expect_equal(tidy(model)$std.error, peer$std.error, tolerance = 1e-3)
    expect_equal(glance(model)$sigma, peer$sigma, tolerance = 1e-3)
    expect_equal(fitted(model), peer$fitted, tolerance = 1e-4)
    expect_equal(predict(model, peer$data)$.pred, fitted(model))
    expect_equal(components(model)$.total, fitted(model))
  })
}

test_that("a variance at zero is a plain result", {
  model <- fit(model_mixed(Yield ~ (1 | Batch)), peers$lme4$singular$data)
  expect_identical(summary(model)$variance_components$estimate[[1]], 0)
  expect_identical(glance(model)$.status, "ok")
})

test_that("matches nlme and mgcv", {
  spec <- model_mixed(follicles ~ sin(2 * pi * Time) + (1 | Mare) + ar1(visit | Mare))
  expect_equal(c(logLik(fit(spec, peers$nlme$data))), peers$nlme$logLik, tolerance = 1e-6)
  model <- fit(model_mixed(Ozone ~ s(Temp) + s(Wind, k = 6)), na.omit(airquality))
  expect_equal(fitted(model), peers$mgcv$fitted, tolerance = 1e-3)
  expect_equal(tidy(model, effects = "smooths")$edf, peers$mgcv$edf, tolerance = 1e-3)
})

for (order in 1:3) {
  test_that(paste("equals a dense Gaussian model with gaps and repeats, at order", order), {
    rows <- ar_panel(5, 40)
    wanted <- rows$t %in% c(5:8, 36:40) & rows$g < 3 | rows$g == 5 & rows$t < 4
    past <- rows[!wanted & rows$g < 5, ]
    past <- rbind(past, transform(past[c(3, 50), ], y = y + 0.5))
    model <- fit(model_mixed(y ~ x + (1 | g) + ar(t | g, order), "ML"), past)
    dense <- dense_answers(model, past, rows[wanted, ])
    expect_equal(c(logLik(model)), dense$logLik)
    bounds <- predict(model, rows[wanted, ], type = "pred_int", level = 2 * pnorm(1) - 1)
    expect_equal(bounds$.pred_upper, dense$mean + sqrt(diag(dense$covariance)), tolerance = 1e-6)
    paths <- matrix(simulate(model, 20000, 1, rows[wanted, ])$.sim, sum(wanted))
    scale <- tcrossprod(sqrt(diag(dense$covariance)))
    expect_lt(max(abs(cov(t(paths)) - dense$covariance) / scale), 0.05)
  })
}

test_that("the gradient equals finite differences at every vector width", {
  rows <- transform(ar_panel(6, 30)[-(4:9), ], f = factor(t %% 4), w = 1 + t %% 3)
  formula <- y ~ s(x) + (x | g) + ar1(0 + f | g) + (1 | t) + ar(t | g, 2) + ar1(t | g)
  model <- quietly(fit(model_mixed(formula), rows, weights = w))
  past <- open_core(model)$past()
  learnt <- engine_of(model)$learnt
  problem <- mixed_problem(learnt, past, relative_weights(learnt, past))
  n <- length(learnt$parameters)
  at <- seq(0.3, 0.9, length.out = n)
  points <- lapply(asplit(at + 1e-5 * cbind(diag(n), -diag(n), 0), 2), as.vector)
  withr::defer(limit_vector_bytes(64))
  for (bytes in c(16, 32, 64)) {
    limit_vector_bytes(bytes)
    found <- mixed_evaluate(problem, points, new_runtime(""))
    slopes <- (found$deviance[1:n] - found$deviance[n + 1:n]) / 2e-5
    expect_equal(found$gradient[[2 * n + 1]], slopes, tolerance = 1e-6)
  }
})

test_that("an AR term over levels equals one over their numbers", {
  rows <- transform(ar_panel(20, 12), f = factor(t))
  by_level <- fit(model_mixed(y ~ x + ar1(0 + f | g)), rows)
  by_time <- fit(model_mixed(y ~ x + ar1(t | g)), rows)
  expect_equal(logLik(by_level), logLik(by_time))
  expect_equal(fitted(by_level), fitted(by_time), tolerance = 1e-4)
})

test_that("90% intervals cover at short and long horizons", {
  rows <- ar_panel(2000, 60)
  spec <- model_mixed(y ~ x + (1 | g) + ar1(t | g))
  model <- fit(spec, rows[rows$t <= 30, ], index = t, key = g, screen = FALSE)
  ahead <- forecast(model, rows[rows$t > 30, ], level = 0.9)
  covered <- with(ahead, tapply(y > .pred_lower & y < .pred_upper, .horizon, mean))
  expect_true(all(abs(covered[c(1, 2, 30)] - 0.9) < 0.02))
  found <- tidy(model, effects = "ran_pars", conf.int = TRUE, conf.level = 0.999)
  expect_true(all(found$conf.low < c(1, 1, 0.8, 0.5) & found$conf.high > c(1, 1, 0.8, 0.5)))
})

test_that("advance() moves the state, and learns a new series", {
  rows <- ar_panel(8, 50)
  spec <- model_mixed(y ~ x + (1 | g) + ar1(t | g))
  model <- fit(spec, subset(rows, t <= 40 & g < 8), index = t, key = g)
  step <- subset(rows, t == 41 & g < 8)
  expect_equal(tail(fitted(advance(model, step)), 7), forecast(model, step)$.pred)
  last <- subset(rows, t == 50 & g == 8)
  moved <- advance(model, subset(rows, t < 50 & g == 8))
  width <- function(model) diff(unlist(predict(model, last, type = "pred_int")))
  expect_lt(width(moved), 0.8 * width(model))
  expect_identical(tidy(moved), tidy(model))
})

test_that("smooths are cyclic or straight beyond the data, and may differ by group", {
  withr::local_seed(1)
  rows <- data.frame(hour = 0:23, x = runif(960), f = rep(c("a", "b"), each = 480))
  truth <- with(rows, sinpi(hour / 12) + ifelse(f == "a", x, sinpi(2 * x)))
  rows$y <- truth + rnorm(960, sd = 0.2)
  model <- fit(model_mixed(y ~ f + s(hour, bs = "cc") + s(x, by = f)), rows)
  expect_lt(sd(fitted(model) - truth), 0.05)
  expect_equal(tidy(model, effects = "smooths")$edf, peers$mgcv$grouped_edf, tolerance = 1e-3)
  far <- predict(model, data.frame(hour = c(1, 25, 49), x = 2:4, f = "b"))$.pred
  expect_equal(diff(far, differences = 2), 0)
  skip_if_not_installed("ggplot2")
  expect_equal(nlevels(ggplot2::ggplot_build(autoplot(model))$data[[1]]$PANEL), 3)
})

test_that("terms that can't be fitted are refused by name", {
  rows <- ar_panel(3, 10)
  expect_failure_of(model_mixed(y ~ s(x, t)), "formula", "one variable")
  expect_failure_of(model_mixed(y ~ g:s(x)), "formula", "by = group")
  expect_failure_of(fit(model_mixed(y ~ (1 | g:t)), rows), "formula", "every row")
  expect_failure_of(fit(model_mixed(y ~ ar1(t | g) + ar1(t)), rows), "formula", "same grouping")
  wide <- data.frame(a = rep(1:7000, 2), b = c(1:7000, 2:7000, 1), y = sin(1:14000))
  expect_failure_of(fit(model_mixed(y ~ (1 | a) + (1 | b)), wide), "too_large", "effects at once")
})

test_that("one pass gives what forecasting from each origin does", {
  withr::local_seed(8)
  rows <- ar_panel(3, 60)
  rows$spell <- rows$t %/% 12
  rows$w <- rep_len(c(1, 2, 0, 0.5, 1), nrow(rows))
  rows$y[c(50, 51, 115)] <- NA
  rows <- rows[-c(45:47, 170), ]
  formulas <- c(
    y ~ x + (1 | g) + ar1(t | g), y ~ s(x) + ar(t | g, 3) + ar1(t | g), y ~ (x | g) + ar1(t),
    y ~ x + (1 | spell) + ar1(t | g), y ~ x + ar1(t | g:spell), y ~ x + (1 | g) + (1 | spell)
  )
  for (formula in formulas) {
    model <- suppressWarnings(fit(model_mixed(formula), rows[rows$t <= 40, ], t, g, weights = w))
    expect_rolls_as_it_forecasts(advance(model, rows[rows$t > 40, ]), 9, 39)
  }
})

test_that("a calibration's effects come from the training rows of every series", {
  rows <- ar_panel(4, 90)
  spec <- model_mixed(y ~ x + (1 | g) + ar1(t | g))
  by_hand <- advance(fit(spec, rows[rows$t <= 60, ], t, g), rows[rows$t > 60, ])
  model <- fit(conformalize(spec, 30, refit = FALSE), rows, t, g)
  future <- data.frame(g = 1:4, t = 95, x = 0)
  expect_equal(forecast(model, future)$.pred, forecast(by_hand, future)$.pred)
})

test_that("a long fit shows its progress, and can be interrupted", {
  skip_on_cran()
  skip_if_not_installed("callr")
  skip_on_os("windows")
  outcome <- callr::r(timeout = 120, args = list(ar_panel(20, 1000)), function(rows) {
    options(cli.progress_show_after = 0, cli.dynamic = FALSE)
    stop_once_moving <- function(message) {
      has_moved <- grepl("[1-9][0-9]* done", conditionMessage(message))
      if (has_moved) tools::pskill(Sys.getpid(), tools::SIGINT)
    }
    spec <- foretide::model_mixed(y ~ s(x, k = 50) + ar(t | g, 20))
    tryCatch(
      withCallingHandlers(foretide::fit(spec, rows, t, g), cliMessage = stop_once_moving),
      interrupt = function(cause) "interrupted"
    )
  })
  expect_identical(outcome, "interrupted")
})
