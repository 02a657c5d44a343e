# ARIMA beside the forecast package.

loadNamespace("forecast")

red <- lapply(cta_lines(), function(rows) rows[rows$line == "red", ])
regressors <- c(
  "is_weekend", "is_holiday", "is_cubs_game", "is_sox_game", "tmax_scaled", "prcp_scaled",
  "red_line_modernization"
)
with_regressors <- reformulate(regressors, "rides_scaled")
y <- red$past$rides_scaled
x <- as.matrix(red$past[regressors])

# Fits both, and reports the checks that `judge(our glance, our coefficients, peer's fit)` makes.
compare <- function(task, spec, peer, speedup, judge) {
  ours <- timed(fit(spec, red$past, index = date))
  theirs <- timed(peer())
  summary <- glance(ours$value)
  answers <- sprintf(
    "%s, logLik %.3f, AICc %.2f",
    c(summary$method, sub(".*(ARIMA\\S*).*", "\\1", as.character(theirs$value))),
    c(summary$logLik, theirs$value$loglik), c(summary$AICc, theirs$value$aicc)
  )
  checks <- judge(summary, coef(ours$value), theirs$value)
  report(task, ours$seconds, theirs$seconds, answers, checks, speedup, "forecast")
}

no_higher_aicc <- function(summary, estimates, peer) {
  c(
    "AICc no higher" = summary$AICc <= peer$aicc,
    "the same differencing" = summary$d == peer$arma[[6L]] && summary$D == peer$arma[[7L]]
  )
}

compare(
  "A1: automatic, no seasons", model_arima(rides_scaled ~ 1, period = 1),
  function() forecast::auto.arima(y), 30, no_higher_aicc
)
compare(
  "A2: automatic with 7 regressors, p and q up to 10",
  model_arima(with_regressors, period = 1, max_p = 10, max_q = 10),
  function() forecast::auto.arima(y, xreg = x, max.p = 10, max.q = 10), 30, no_higher_aicc
)
compare(
  "A3: ARIMA(8,1,0) with 7 regressors", model_arima(with_regressors, order = c(8, 1, 0)),
  function() forecast::Arima(y, c(8, 1, 0), xreg = x), 50,
  function(summary, estimates, peer) {
    agrees <- function(model, label) {
      gaps <- c(summary$logLik - model$loglik, max(abs(estimates[names(model$coef)] - model$coef)))
      labels <- c("logLik within 0.01 of %s (%+.4f)", "coefficients within 0.001 of %s (%.4f)")
      stats::setNames(abs(gaps) <= c(0.01, 0.001), sprintf(labels, label, gaps))
    }
    # By default the peer's optimiser stops short of its own likelihood's peak.
    converged <- forecast::Arima(y, c(8, 1, 0), xreg = x, optim.control = list(reltol = 1e-12))
    c(agrees(peer, "the peer by default"), agrees(converged, "the peer run to convergence"))
  }
)
compare(
  "A4: ARIMA(2,1,2)(1,0,1)[7] with 7 regressors",
  model_arima(with_regressors, order = c(2, 1, 2), seasonal = c(1, 0, 1)),
  function() forecast::Arima(ts(y, frequency = 7), c(2, 1, 2), c(1, 0, 1), xreg = x), 50,
  function(summary, estimates, peer) c("logLik no lower" = summary$logLik >= peer$loglik)
)

m3 <- competition("m3_monthly")
ours <- timed(fit(model_arima(value ~ 1), m3$train, index = time, key = series))
ahead <- forecast(ours$value, m3$test)
names <- unique(m3$train$series)
sampled <- names[seq(1L, length(names), length.out = 50L)]
theirs <- timed(lapply(sampled, function(name) {
  forecast::auto.arima(ts(m3$train$value[m3$train$series == name], frequency = 12))
}))
both <- ahead[ahead$series %in% sampled, ]
both$peer <- unlist(lapply(theirs$value, function(model) forecast(model, h = 18)$mean))
mase <- score_mase(ahead, value, .pred)$.estimate
report(
  "m3_monthly: automatic, time a series (all 1,428; the peer on 50)",
  ours$seconds / length(names), theirs$seconds / length(sampled),
  c(
    sprintf("MASE %.4f on all, %.4f on the 50", mase, score_mase(both, value, .pred)$.estimate),
    sprintf("MASE %.4f on the 50", score_mase(both, value, peer)$.estimate)
  ),
  c(
    "MASE at most 0.873" = mase <= 0.873,
    "no failed series" = all(glance(ours$value)$.status == "ok")
  ),
  100, "forecast"
)

source("tests/testthat/helper-arima.R", local = TRUE)
cases <- lapply(1:200, simulated_arima)
ours <- timed(lapply(cases, fit_simulated))
theirs <- timed(lapply(cases, peer_simulated))
solved <- !vapply(theirs$value, is.null, TRUE)
lead <- mapply(function(a, b) logLik(a) - b$loglik, ours$value[solved], theirs$value[solved])
distance <- mapply(forecast_distance, ours$value[solved], theirs$value[solved], cases[solved])
same <- abs(lead) < 1e-3
report(
  "200 simulated models with fixed orders, 80 with gaps", ours$seconds, theirs$seconds,
  c(
    sprintf("logLik at worst %+.4f; over 0.01 higher in %d", min(lead), sum(lead > 0.01)),
    sprintf(
      "failed in %d; same optimum in %d, with forecasts within %.3f standard errors",
      sum(!solved), sum(same), max(distance[same])
    )
  ),
  c(
    "logLik never over 0.01 lower" = min(lead) >= -0.01,
    "the same forecasts at the same optimum" = max(distance[same]) < 0.05
  ),
  peer_name = "stats::arima"
)

memory <- peak_memory(function() {
  set.seed(1)
  panel <- data.frame(
    route = rep(1:1000, each = 1000), date = as.Date("2020-01-01") + 0:999, temp = rnorm(1e6)
  )
  panel$rides <- c(10, 11, 11, 11, 10, 5, 3)[0:999 %% 7 + 1] + panel$temp +
    as.vector(stats::filter(rnorm(1e6), 0.7, "recursive"))
  system.time(fit(model_arima(rides ~ temp), panel, index = date, key = "route"))[["elapsed"]]
})
report(
  "A million rows: 1,000 daily series with a regressor, automatic", memory$value,
  answers = sprintf("peak memory %.0f MB", memory$megabytes),
  checks = c("under 1 GB" = memory$megabytes < 1000)
)
