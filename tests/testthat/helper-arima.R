# A random seasonal ARIMA model and a series from it, some with regressors and some with gaps.
simulated_arima <- function(seed) {
  withr::local_seed(seed)
  random_factor <- function(order) {
    coefficients <- numeric()
    for (partial in stats::runif(order, -0.85, 0.85)) {
      coefficients <- c(coefficients - partial * rev(coefficients), partial)
    }
    c(1, -coefficients)
  }
  seasonal <- if (seed %% 3 == 0) sample(0:1, 3, replace = TRUE) else c(0, 0, 0)
  order <- c(sample(0:3, 1), sample(0:2, 1, prob = c(5, 4, 1)), sample(0:3, 1))
  period <- sample(c(4, 7, 12), 1)
  product <- function(order, seasonal_order) {
    spread <- as.vector(
      rbind(random_factor(seasonal_order), matrix(0, period - 1, seasonal_order + 1))
    )
    terms <- outer(random_factor(order), spread[seq_len(period * seasonal_order + 1)])
    as.vector(rowsum(as.vector(terms), as.vector(row(terms) + col(terms))))[-1]
  }
  n <- sample(c(60, 120, 400), 1)
  arma <- list(ar = -product(order[1], seasonal[1]), ma = product(order[3], seasonal[3]))
  y <- as.vector(stats::arima.sim(Filter(length, arma), n + 6))
  for (lag in rep(c(1, period), c(order[2], seasonal[2]))) {
    y <- stats::diffinv(y, lag)[-seq_len(lag)]
  }
  data <- data.frame(time = seq_len(n + 6), x = stats::rnorm(n + 6))
  data$y <- y + if (seed %% 4 == 0) 2 * data$x else 0
  if (seed %% 5 < 2) data$y[c(sample(2:(n - 1), n %/% 15), n %/% 2 + 0:3)] <- NA
  list(
    past = data[seq_len(n), ], future = data[n + 1:6, ], order = order, seasonal = seasonal,
    period = period, formula = if (seed %% 4 == 0) y ~ x else y ~ 1
  )
}

fit_simulated <- function(case) {
  spec <- model_arima(case$formula, case$order, case$seasonal, case$period)
  fit(spec, case$past, index = "time")
}

# NULL where stats::arima() fails.
peer_simulated <- function(case, ...) {
  xreg <- if (length(all.vars(case$formula)) > 1) case$past["x"]
  seasonal <- list(order = case$seasonal, period = case$period)
  arguments <- list(case$past$y, case$order, seasonal, xreg = xreg, ...)
  tryCatch(suppressWarnings(do.call(stats::arima, arguments)), error = function(cause) NULL)
}

# The largest gap between the two models' forecasts, in the peer's standard errors.
forecast_distance <- function(model, peer, case) {
  regressors <- if (length(all.vars(case$formula)) > 1) case$future["x"]
  theirs <- stats::predict(peer, nrow(case$future), newxreg = regressors)
  max(abs(forecast(model, case$future)$.pred - theirs$pred) / theirs$se)
}
