# Compares the constants of the calibrated layer with others, one at a time, in about 20 minutes:
#   Rscript bench/tuning/intervals.R
# It sees simulations, the training parts of competitions, and origins before 2012, and so nothing
# that bench/suites/ scores. Scores are interval scores, over those of the constants as they stand.

source("tools/setup.R")
install_foretide()
library(foretide)
for (file in c("harness.R", "rough/simulate.R", "rough/tasks.R", "tuning/compare.R")) {
  source(file.path("bench", file))
}

# A case has a fitted `model` and the rows `ahead` of it.
new_case <- function(rows, is_ahead, spec = model_auto(value ~ 1)) {
  model <- quietly(fit(spec, rows[!is_ahead, ], index = "time", key = "series"))
  list(model = model, ahead = rows[is_ahead & !is.na(rows$value), ])
}

year_cases <- function(rows, origins, ...) {
  lapply(as.Date(origins), function(origin) {
    near <- rows[abs(rows$time - origin) < 366 & rows$value > 0, ]
    counts <- table(near$series)
    rows <- rows[rows$series %in% names(which(counts >= 0.95 * max(counts))), ]
    rows <- rows[rows$time < origin + 365, ]
    new_case(rows, rows$time >= origin, ...)
  })
}

simulated_cases <- function(seeds, step, n_series, years, collapse = FALSE) {
  year <- if (step == "day") 365 else 12
  lapply(seeds, function(seed) {
    rows <- drifting_panel(seed, step, n_series, round(year * (years + 1)), collapse)
    new_case(rows, rows$time > max(rows$time) - 364)
  })
}

competition_case <- function(name, horizon, every, ...) {
  rows <- competition(name)$train
  rows <- rows[match(rows$series, unique(rows$series)) %% every == 0, ]
  from_end <- stats::ave(rows$value, rows$series, FUN = function(x) rev(seq_along(x)))
  list(new_case(rows, from_end <= horizon, ...))
}

make_cases <- function() {
  stations <- with(chicago_rides, data.frame(series = station, time = date, value = rides))
  stations <- stations[as.integer(factor(stations$series)) %% 3 == 0, ]
  origins <- paste0(2005:2010, c("-03-01", "-09-01"))
  list(
    stations = year_cases(stations, origins),
    modes = year_cases(read_series("cta_modes_daily"), origins),
    agencies = year_cases(read_series("ntd_monthly"), origins),
    routes = year_cases(read_series("cta_bus_routes_monthly"), origins[c(2, 3, 6)]),
    short_days = simulated_cases(1:30, "day", 1, 2.3),
    short_months = simulated_cases(31:90, "month", 1, 5),
    collapsed_days = simulated_cases(91:110, "day", 2, 6, TRUE),
    collapsed_months = simulated_cases(111:150, "month", 8, 15, TRUE),
    m3 = competition_case("m3_monthly", 18, 4),
    tourism = competition_case("tourism_quarterly", 8, 2),
    m4 = competition_case("m4_hourly", 48, 12, spec = model_auto(value ~ 1, period = c(24, 168)))
  )
}

# Each series counts alike: its losses are over its mean outcome.
case_scores <- function(cases) {
  scored <- function(x) {
    loss <- interval_losses(x$value, x$.pred_lower, x$.pred_upper) / stats::ave(x$value, x$series)
    data.frame(loss, covered = x$value >= x$.pred_lower & x$value <= x$.pred_upper)
  }
  both <- lapply(cases, function(case) {
    set.seed(1)
    totals <- quietly(forecast_total(case$model, case$ahead, "series", level = 0.9, nsim = 400))
    list(scored(quietly(forecast(case$model, case$ahead, level = 0.9))), scored(totals))
  })
  means <- function(i) colMeans(do.call(rbind, lapply(both, `[[`, i)), na.rm = TRUE)
  c(rows = means(1L), totals = means(2L))
}

others <- list(
  `band_priors$panel` = list(c(0.3, 0.08), c(0.6, 0.04), c(0.6, 0.16)),
  `band_priors$series` = list(c(0.05, 0.02), c(0.2, 0.08)),
  `band_priors$overlap` = list(0.5, 0.8), `band_priors$allowance` = list(0, 0.5),
  `dependence_priors$panel` = list(c(0.15, 0.04), c(0.4, 0.15)),
  `dependence_priors$series` = list(c(0.15, 0.08)),
  `aftershocks$share` = list(0, 0.2, 0.6), `aftershocks$half_life` = list(1, 4),
  most_correction = list(3, 12), stray_sds = list(3, Inf), untested_share = list(0, 0.6)
)
results <- compare_constants(others, function() t(vapply(make_cases(), case_scores, numeric(4))))
print(round(results[[1L]], 3))
print(round(t(vapply(results, function(scores) {
  relative <- exp(colMeans(log(scores / results[[1L]])))
  c(relative[c("rows.loss", "totals.loss")], colMeans(scores)[c("rows.covered", "totals.covered")])
}, numeric(4))), 3))
