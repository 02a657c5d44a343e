# The Gaussian likelihood and forecasts by brute force. The differencing's unknown start is a flat
# prior on the solutions of the differencing equation, handled by taking contrasts.
dense_arima <- function(y, ar, ma, differencing, n_ahead) {
  n <- length(y) + n_ahead
  weights <- c(1, ARMAtoMA(ar, ma, 3000))
  covariances <- vapply(
    0:(n - 1), function(k) sum(weights[1:(3001 - k)] * weights[(k + 1):3001]), 0
  )
  operator <- toeplitz(c(differencing, numeric(n))[1:n])
  operator[upper.tri(operator)] <- 0
  integrate <- solve(operator)
  start <- integrate[, seq_len(length(differencing) - 1), drop = FALSE]
  seen <- which(!is.na(y))
  anchors <- seen[qr(t(start[seen, , drop = FALSE]))$pivot[seq_len(ncol(start))]]
  contrast <- diag(n)
  if (length(anchors) > 0) {
    contrast[, anchors] <- contrast[, anchors] - start %*% solve(start[anchors, ])
  }
  covariance <- contrast %*% integrate %*% toeplitz(covariances) %*% t(contrast %*% integrate)
  errors <- contrast %*% replace(numeric(n), seen, y[seen])
  used <- setdiff(seen, anchors)
  future <- length(y) + seq_len(n_ahead)
  precision <- solve(covariance[used, used])
  squares <- sum(errors[used] * precision %*% errors[used])
  gain <- covariance[future, used] %*% precision
  list(
    logLik = (determinant(precision)$modulus[[1]] -
      length(used) * (log(2 * pi * squares / length(used)) + 1)) / 2,
    mean = drop(gain %*% errors[used] - errors[future]),
    variance = diag(covariance[future, future] - gain %*% covariance[used, future])
  )
}

test_that("likelihoods and forecasts equal dense algebra, on each vector width", {
  withr::defer(limit_vector_bytes(64))
  y <- as.vector(log(UKgas))[1:70]
  for (bytes in c(16, 32, 64)) {
    limit_vector_bytes(bytes)
    for (gaps in list(integer(), c(2, 3, 7, 30:36, 69))) {
      data <- data.frame(time = 1:70, y = replace(y, gaps, NA))
      model <- fit(model_arima(y ~ 1, c(2, 1, 1), c(0, 1, 1), period = 4), data, index = time)
      b <- as.list(coef(model))
      ma <- c(b$ma1, 0, 0, b$sma1, b$ma1 * b$sma1)
      dense <- dense_arima(data$y, c(b$ar1, b$ar2), ma, c(1, -1, 0, 0, -1, 1), 6)
      ahead <- forecast(model, horizon = 6)
      expect_equal(glance(model)$logLik, dense$logLik, tolerance = 1e-7)
      expect_equal(ahead$.pred, dense$mean, tolerance = 1e-7)
      expect_equal(
        ahead$.pred_upper - ahead$.pred, qnorm(0.975) * glance(model)$sigma * sqrt(dense$variance),
        tolerance = 1e-7
      )
    }
  }
})

test_that("simulated models reach stats::arima's likelihood, and then share its forecasts", {
  for (seed in 1:40) {
    case <- simulated_arima(seed)
    peer <- peer_simulated(case, optim.control = list(reltol = 1e-12, maxit = 500))
    if (is.null(peer)) next
    model <- fit_simulated(case)
    lead <- glance(model)$logLik - peer$loglik
    expect_gt(lead, -0.01)
    if (abs(lead) < 1e-3) expect_lt(forecast_distance(model, peer, case), 0.02)
  }
})

test_that("estimates, standard errors and Ljung-Box equal stats::arima's", {
  data <- data.frame(time = seq_along(LakeHuron), level = as.vector(LakeHuron))
  data[paste0("x", 1:9)] <- withr::with_seed(1, matrix(rnorm(9 * 98), 98))
  model <- fit(model_arima(level ~ ., order = c(2, 0, 1), drift = TRUE), data, index = time)
  peer <- arima(
    data$level, c(2, 0, 1),
    xreg = data[-2], optim.control = list(reltol = 1e-14, maxit = 1000)
  )
  expect_equal(unname(coef(model)), unname(coef(peer)), tolerance = 1e-4)
  # The intercept is large enough to hide an error in any other term.
  errors <- sqrt(diag(peer$var.coef))
  expect_within((coef(model) - coef(peer)) / errors, 0, 0.005)
  expect_within(tidy(model)$std.error / errors, 1, 0.005)
  expect_equal(c(AIC(model), BIC(model)), c(AIC(peer), BIC(peer)))
  test <- Box.test(residuals(peer), lag = 10, type = "Ljung-Box", fitdf = 3)
  expect_equal(glance(model)$ljung_box_p, test$p.value, tolerance = 1e-3)
  expect_equal(
    residuals(model, "standardised") * glance(model)$sigma, as.vector(residuals(peer)),
    tolerance = 1e-3
  )
})

test_that("automatic models are differenced as forecast's are, and fit no worse", {
  peer <- read.csv(test_path("reference", "auto-arima.csv"))
  ours <- do.call(rbind, lapply(peer$name, function(name) {
    glance(fit(model_arima(y ~ 1), getExportedValue("datasets", name)))
  }))
  expect_equal(ours$d, peer$d)
  expect_equal(ours$D, peer$D)
  # Two stepwise searches need not end at the same model.
  expect_lt(mean(ours$AICc - peer$AICc), 0)
})

test_that("the exhaustive search finds the best of the models fitted one by one", {
  specs <- apply(expand.grid(0:2, 0, 0:2), 1, model_arima, formula = y ~ 1)
  each <- vapply(specs, function(spec) glance(fit(spec, lh))$AICc, 0)
  spec <- model_arima(y ~ 1, order = c(NA, 0, NA), max_p = 2, max_q = 2, stepwise = FALSE)
  expect_equal(glance(fit(spec, lh))$AICc, min(each))
})

test_that("NA orders are chosen and the others kept", {
  y <- ts(withr::with_seed(1, arima.sim(list(ar = c(0.5, 0, -0.4)), 2000)), frequency = 12)
  orders <- function(...) {
    unlist(glance(fit(model_arima(y ~ 1, ...), y))[c("p", "d", "q", "P", "D", "Q")])
  }
  expect_equal(unname(orders(order = c(NA, 0, 0))), c(3, 0, 0, 0, 0, 0))
  expect_lte(orders(order = c(NA, 0, 0), max_p = 2)[["p"]], 2)
  expect_equal(unname(orders(seasonal = c(1, 0, 0))[4:6]), c(1, 0, 0))
  expect_equal(unname(orders(seasonal = c(1, 0, 0), period = 1)[4:6]), c(0, 0, 0))
})

test_that("drift and the mean are included when they should be", {
  walk <- ts(withr::with_seed(1, cumsum(rnorm(200, 1))))
  terms <- function(formula, ...) tidy(fit(model_arima(formula, ...), walk))$term
  expect_true("drift" %in% terms(y ~ 1))
  expect_equal(terms(y ~ 1, order = c(0, 1, 0)), character())
  expect_equal(terms(y ~ 0, order = c(1, 0, 0)), "ar1")
  drifting <- fit(model_arima(y ~ 1, order = c(0, 1, 0), drift = TRUE), walk)
  expect_equal(coef(drifting), c(drift = mean(diff(walk))))
})

test_that("series without noise are continued exactly", {
  for (y in list(3 + 2 * (1:40), rep(c(1, 5, 2, 8), 10), rep(c(1, 5, 2, 8), 10) + 1:40)) {
    ahead <- forecast(fit(model_arima(y ~ 1), ts(y[1:36], frequency = 4)), horizon = 4)
    expect_equal(numbers(ahead), matrix(y[37:40], 4, 3))
  }
})

test_that("long periods fit, with or without gaps, and longer ones are refused", {
  withr::local_seed(1)
  for (period in c(168, 365)) {
    pattern <- rnorm(period, sd = 10)
    data <- data.frame(time = seq_len(4 * period), y = pattern + rnorm(4 * period))
    if (period == 168) data <- data[-c(200, 400:405), ]
    model <- fit(model_arima(y ~ 1, period = period), data, index = time)
    expect_equal(glance(model)$D, 1L)
    expect_lt(sd(forecast(model, horizon = period)$.pred - pattern), 0.8)
  }
  minutes <- data.frame(time = as.POSIXct("2020-01-01", tz = "UTC") + 60 * 1:99, y = rnorm(99))
  expect_failure_of(fit(model_arima(y ~ 1), minutes, index = time), "period", "fourier(1440, 4)")
  expect_failure_of(model_arima(y ~ 1, period = 8760), "argument", "400")
  expect_failure_of(fit(model_arima(y ~ 1, seasonal = c(0, 1, 1)), Nile), "period")
})

test_that("intervals cover as they claim", {
  withr::local_seed(1)
  y <- replicate(600, cumsum(arima.sim(list(ar = 0.5, ma = 0.3), 210)))
  data <- data.frame(id = as.vector(col(y)), time = as.vector(row(y)), y = as.vector(y))
  spec <- model_arima(y ~ 1, order = c(1, 1, 1))
  model <- fit(spec, data[data$time <= 200, ], time, id, screen = FALSE)
  ahead <- forecast(model, data[data$time > 200, ], level = 0.9)
  covered <- ahead$y >= ahead$.pred_lower & ahead$y <= ahead$.pred_upper
  expect_lt(abs(mean(covered) - 0.9), 0.025)
})

test_that("paths keep the errors' correlation over time and across series", {
  withr::local_seed(1)
  shocks <- matrix(rnorm(2000), ncol = 2) %*% chol(matrix(c(1, 0.8, 0.8, 1), 2))
  data <- data.frame(
    id = rep(1:2, each = 1000), time = 1:1000, y = c(filter(shocks, 0.7, "recursive"))
  )
  model <- fit(model_arima(y ~ 1, order = c(1, 0, 0)), data, time, id)
  future <- data.frame(id = c(1, 1, 2), time = c(1001, 1003, 1001))
  paths <- t(matrix(simulate(model, 20000, new_data = future)$.sim, 3))
  ar <- coef(model)[1, "ar1"]
  expect_equal(colMeans(paths), forecast(model, future)$.pred, tolerance = 0.05)
  expect_equal(cor(paths)[1, 2], ar^2 / sqrt(1 + ar^2 + ar^4), tolerance = 0.05)
  expect_equal(cor(paths)[1, 3], cor(shocks)[1, 2], tolerance = 0.02)
})

test_that("advance() keeps the estimates and forecasts from the new rows", {
  data <- data.frame(time = 1:100, y = as.vector(Nile))
  model <- fit(model_arima(y ~ 1, order = c(1, 1, 1)), data[1:80, ], index = time)
  later <- advance(model, data[85:100, ])
  peer <- arima(replace(data$y, 81:84, NA), c(1, 1, 1), fixed = coef(model), transform.pars = FALSE)
  expect_identical(coef(later), coef(model))
  expect_equal(forecast(later, horizon = 3)$.pred, c(predict(peer, 3)$pred), tolerance = 1e-6)
  expect_identical(advance(later, data[100, ]), later)
})

test_that("the filter stays stable where AR and MA roots almost cancel on the unit circle", {
  withr::local_seed(1)
  data <- data.frame(time = 1:4000, y = rep_len(c(1, 4, 4, 4, 4, 3, 2), 4000) + rnorm(4000))
  model <- fit(model_arima(y ~ 1, c(2, 1, 2), c(1, 0, 1), period = 7), data[1:100, ], index = time)
  for (distance in c(3e-7, 7e-7, 2e-6)) {
    ma2 <- 0.7235939786
    model <- with_learnt(model, function(learnt) {
      learnt$fits$arma[1, ] <-
        c(1.1234423, -0.180606, -0.9999912 - ma2, ma2, 1 - distance, -0.99728)
      learnt
    })
    expect_lt(sd(tail(residuals(advance(model, data[-(1:100), ])), 1000)), 1.5)
  }
})
