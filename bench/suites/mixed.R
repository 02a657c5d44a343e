# model_mixed() beside glmmTMB, lme4 and mgcv on the ridership study, and at scale.

rides <- cta_lines()
holidays <- unique(rides$past$holiday)
rides <- lapply(rides, function(rows) {
  transform(rows, line = factor(line), holiday = factor(holiday, holidays))
})
fixed <- rides_scaled ~ is_weekend + is_cubs_game + is_sox_game + tmax_scaled + prcp_scaled +
  snow_scaled
with_terms <- function(terms) stats::as.formula(paste(deparse1(fixed), "+", terms))
fit_rides <- function(formula, method = "ML") {
  timed(fit(model_mixed(formula, method), rides$past, index = "date", key = "line"), budget = 1)
}
rmse <- function(predicted) sqrt(mean((rides$future$rides_scaled - predicted)^2))
our_rmse <- function(model) rmse(forecast(model, rides$future)$.pred)
log_lik <- function(model) as.double(stats::logLik(model))
answers <- function(...) sprintf("logLik %.3f", vapply(list(...), log_lik, 0))
peer_rows <- transform(rides$past,
  year = factor(year), modernization = red_line_modernization,
  red_line_modernization = factor(red_line_modernization), date = factor(date)
)

crossed <- "(1 | holiday) + (1 | year) + (1 | red_line_modernization:line) + (1 | day:line)"
formula <- with_terms(paste("ar1(0 + day | line) +", crossed))
ours <- fit_rides(formula)
peer <- timed(glmmTMB::glmmTMB(formula, peer_rows))
error <- our_rmse(ours$value)
report("M1: AR(1) over weekdays", ours$seconds, peer$seconds,
  paste0(answers(ours$value, peer$value), c(sprintf(", RMSE %.4f", error), "")),
  c("logLik >= 10337.15" = log_lik(ours$value) >= 10337.15, "RMSE 0.189" = error < 0.1895),
  speedup = 50, peer_name = "glmmTMB"
)

formula <- with_terms("ar1(date | line) + (1 | holiday) + (1 | day:line)")
ours <- fit_rides(formula)
peer <- timed(glmmTMB::glmmTMB(
  with_terms("ar1(0 + date | line) + (1 | holiday) + (1 | day:line)"), peer_rows
))
memory <- peak_memory(function(formula, rows) {
  spec <- model_mixed(stats::as.formula(formula), "ML")
  stats::nobs(fit(spec, rows, index = "date", key = "line"))
}, deparse1(formula), rides$past)$megabytes
found <- utils::tail(tidy(ours$value, effects = "ran_pars")$estimate, 3L)
detail <- sprintf(", sd %.3f, rho %.3f, noise %.3f, %.0f MB", found[1], found[2], found[3], memory)
report("M2: AR(1) over dates", ours$seconds, peer$seconds,
  paste0(answers(ours$value, peer$value), c(detail, "")),
  c(
    "logLik >= 18510.05" = log_lik(ours$value) >= 18510.05, "under 200 MB" = memory < 200,
    "the same rho and variances" = max(abs(found - c(0.167, 0.896, 0.083))) < 0.001
  ),
  speedup = 50, peer_name = "glmmTMB"
)

formula <- with_terms(paste("(1 | line) +", crossed))
ours <- fit_rides(formula)
peer <- timed(lme4::lmer(formula, peer_rows, REML = FALSE))
report("M3: crossed intercepts", ours$seconds, peer$seconds, answers(ours$value, peer$value),
  c("logLik within 0.01" = abs(log_lik(ours$value) - log_lik(peer$value)) < 0.01),
  speedup = 20, peer_name = "lme4"
)

ours <- fit_rides(method = "REML", rides_scaled ~ is_weekend + is_cubs_game + is_sox_game +
  s(tmax_scaled) + s(prcp_scaled) + s(snow_scaled) + s(year_day, by = line) + (1 | holiday) +
  (1 | holiday:line) + (1 | year) + (1 | day) + (1 | line) + (1 | day:line) +
  (0 + red_line_modernization | line))
peer <- timed(mgcv::bam(
  rides_scaled ~ is_weekend + is_cubs_game + is_sox_game + s(tmax_scaled) + s(prcp_scaled) +
    s(snow_scaled) + s(year_day, by = line) + s(holiday, bs = "re") + s(holiday, line, bs = "re") +
    s(year, bs = "re") + s(day, bs = "re") + s(line, bs = "re") + s(day, line, bs = "re") +
    s(modernization, line, bs = "re"),
  data = peer_rows, discrete = TRUE
))
# bam() can't predict a year that it has not seen. Such a year either has no effect, which is what
# a forecast of ours does, or is given 2017's.
in_2017 <- transform(rides$future, year = 2017L, modernization = red_line_modernization)
peer_future <- transform(in_2017, year = factor(year, levels(peer_rows$year)))
borrowed <- stats::predict(peer$value, peer_future)
year_effect <- stats::predict(peer$value, peer_future, type = "terms")[, "s(year)"]
errors <- c(our_rmse(ours$value), rmse(borrowed - year_effect * (rides$future$year > 2017)))
errors_borrowed <- c(rmse(forecast(ours$value, in_2017)$.pred), rmse(borrowed))
report("G1: additive model", ours$seconds, peer$seconds,
  sprintf("RMSE %.4f; %.4f with 2017's effect for 2018", errors, errors_borrowed),
  c(
    "RMSE <= 0.141" = errors[[1L]] <= 0.141,
    "RMSE <= 0.141 with 2017's effect for 2018" = errors_borrowed[[1L]] <= 0.141
  ),
  speedup = 5, peer_name = "bam"
)

formula <- y ~ service + (1 | s) + (1 | d) + (1 | dept)
ours <- timed(fit(model_mixed(formula, "ML"), lme4::InstEval))
peer <- timed(lme4::lmer(formula, lme4::InstEval, REML = FALSE))
report("InstEval", ours$seconds, peer$seconds, answers(ours$value, peer$value),
  c("logLik -118860.88" = abs(log_lik(ours$value) + 118860.88) < 0.01),
  speedup = 2, peer_name = "lme4"
)

long_panel <- function(steps) {
  set.seed(1)
  rows <- data.frame(group = rep(1:160, each = steps), time = seq_len(steps))
  rows$x <- stats::rnorm(nrow(rows))
  state <- replicate(160, as.vector(stats::arima.sim(list(ar = 0.8), steps, sd = 0.6)))
  rows$y <- rows$x + stats::rnorm(160)[rows$group] + c(state) + stats::rnorm(nrow(rows), sd = 0.5)
  spec <- model_mixed(y ~ x + (1 | group) + ar1(time | group))
  seconds <- system.time(model <- fit(spec, rows, index = "time", key = "group"))[["elapsed"]]
  list(seconds = seconds, found = utils::tail(tidy(model, effects = "ran_pars")$estimate, 3L))
}
small <- peak_memory(long_panel, 1200L)$value
large <- peak_memory(long_panel, 12000L)
found <- large$value$found
growth <- large$value$seconds / small$seconds
report("AR(1) on 160 groups of 12,000 steps", large$value$seconds,
  answers = sprintf(
    "sd %.3f, rho %.3f, noise %.3f; %.0f MB; %.1f times the time of a tenth of the rows",
    found[1], found[2], found[3], large$megabytes, growth
  ),
  checks = c(
    "recovers 1, 0.8 and 0.5" = max(abs(found - c(1, 0.8, 0.5))) < 0.01,
    "under 1.5 GB" = large$megabytes < 1500, "linear in the rows" = growth < 13
  )
)
