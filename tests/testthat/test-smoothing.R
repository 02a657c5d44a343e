reference <- read.csv(test_path("reference", "smoothing.csv"))

ets_of <- function(y, form, damped = FALSE) {
  parts <- c(N = "none", A = "additive", M = "multiplicative")[strsplit(form, "")[[1]]]
  fit(model_ets(y ~ 1, parts[[1]], if (damped) "damped" else parts[[2]], parts[[3]]), y)
}

# The state equations, written apart from the package's.
one_step_means <- function(y, estimates, multiplicative) {
  p <- utils::modifyList(list(beta = 0, gamma = 0, phi = 1, slope = 0), as.list(estimates))
  seasons <- estimates[startsWith(names(estimates), "season")]
  means <- numeric(length(y))
  for (t in seq_along(y)) {
    i <- (t - 1) %% length(seasons) + 1
    base <- p$level + p$phi * p$slope
    means[[t]] <- if (multiplicative) base * seasons[[i]] else base + seasons[[i]]
    error <- if (is.na(y[[t]])) 0 else y[[t]] - means[[t]]
    scale <- if (multiplicative) c(seasons[[i]], base) else c(1, 1)
    p$level <- base + p$alpha * error / scale[[1]]
    p$slope <- p$phi * p$slope + p$beta * error / scale[[1]]
    seasons[[i]] <- seasons[[i]] + p$gamma * error / scale[[2]]
  }
  means
}

test_that("likelihoods are at least as high as the forecast package's", {
  for (i in seq_len(nrow(reference))) {
    task <- reference[i, ]
    y <- get(task$name)
    gain <- glance(ets_of(y, task$form, task$damped))$logLik - task$logLik
    expect_gt(gain, -0.01)
    expect_lt(gain, 10)
    expect_lt(glance(fit(model_ets(y ~ 1), y))$AICc, task$best_AICc + 0.02)
  }
})

test_that("Theta equals the forecast package's", {
  for (i in seq_len(nrow(reference))) {
    ahead <- forecast(fit(model_theta(y ~ 1), get(reference$name[[i]])), horizon = 10)
    expected <- c(reference$theta_1[[i]], reference$theta_10[[i]])
    expect_equal(ahead$.pred[c(1, 10)], expected, tolerance = 1e-3)
  }
})

test_that("fitted values and the likelihood follow from the estimates, across gaps", {
  y <- replace(AirPassengers, c(30, 61:64), NA)
  for (form in c("AAA", "MAM")) {
    model <- ets_of(y, form, damped = TRUE)
    means <- one_step_means(y, coef(model), form == "MAM")
    expect_equal(fitted(model), means)
    size <- if (form == "MAM") means else 1
    sigma <- sqrt(mean(((y - means) / size)^2, na.rm = TRUE))
    expect_equal(glance(model)$logLik, sum(dnorm(y, means, sigma * size, TRUE), na.rm = TRUE))
  }
})

test_that("no small move of an estimate improves the fit", {
  model <- ets_of(UKgas, "MAM")
  loss <- function(estimates) {
    means <- one_step_means(UKgas, estimates, TRUE)
    length(means) / 2 * log(sum((UKgas / means - 1)^2)) + sum(log(means))
  }
  best <- coef(model)
  for (term in c("gamma", "level", "slope")) {
    for (factor in c(0.98, 1.02)) {
      expect_gt(loss(replace(best, term, best[[term]] * factor)), loss(best) - 1e-3)
    }
  }
})

test_that("additive intervals have their closed form", {
  # Lowered past zero, since the bounds of an outcome that is never negative are not the normal's.
  model <- with_learnt(ets_of(USAccDeaths - 9000, "AAA", damped = TRUE), function(learnt) {
    learnt$fits[c("alpha", "beta", "gamma", "phi")] <- list(0.4, 0.1, 0.3, 0.9)
    learnt
  })
  j <- 1:39
  weights <- 0.4 + 0.1 * cumsum(0.9^j) + 0.3 * (j %% 12 == 0)
  ahead <- forecast(model, horizon = 40)
  expect_equal(
    (ahead$.pred_upper - ahead$.pred) / qnorm(0.975),
    glance(model)$sigma * sqrt(cumsum(c(1, weights^2)))
  )
})

test_that("multiplicative intervals agree with simulated paths", {
  model <- ets_of(UKgas, "MAM")
  ahead <- forecast(model, horizon = 10)
  paths <- simulate(model, nsim = 5000, seed = 1, horizon = 10)
  spread <- as.vector(tapply(paths$.sim, paths$.horizon, sd))
  expect_equal((ahead$.pred_upper - ahead$.pred) / qnorm(0.975), spread, tolerance = 0.03)
})

test_that("a series with zeros gets an additive model, or a baseline if none is allowed", {
  # Zeros each May are ordinary, and so are not screened out.
  y <- replace(USAccDeaths, cycle(USAccDeaths) == 5, 0)
  expect_match(glance(fit(model_ets(y ~ 1), y))$method, "^ETS\\(A,.*[AN]\\)$")
  expect_match(glance(fit(model_theta(y ~ 1), nottem - 50))$method, "additive")
  expect_warning(model <- ets_of(y, "MNM"), "not above zero")
  expect_equal(glance(model)$method, "seasonal")
})

test_that("exact patterns and long seasons are continued", {
  line <- data.frame(t = 1:30, y = 5 + 2 * (1:30))
  expect_equal(forecast(fit(model_ets(y ~ 1), line, t), horizon = 2)$.pred, c(67, 69))
  pattern <- withr::with_seed(1, runif(168, 10, 20))
  weeks <- data.frame(t = 1:672, y = rep(pattern, 4))
  for (make in list(model_ets, model_theta)) {
    ahead <- forecast(fit(make(y ~ 1, period = 168), weeks, t), horizon = 168)
    expect_equal(ahead$.pred, pattern, tolerance = 1e-3)
  }
})

test_that("settings that can't apply are refused", {
  expect_failure_of(model_ets(y ~ x), "formula", "model_arima()")
  expect_failure_of(model_theta(y ~ 1, season = "yes"), "argument", "season")
  expect_failure_of(model_ets(y ~ 1, error = "none"), "argument", "error")
  expect_failure_of(fit(model_ets(y ~ 1, season = "additive"), Nile), "period")
})
