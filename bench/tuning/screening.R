# Compares `screen_limits` and `gross_shift` with others, on simulated series that no suite scores:
#   Rscript bench/tuning/screening.R

source("tools/setup.R")
install_foretide()
library(foretide)
for (file in c("rough/simulate.R", "rough/tasks.R", "tuning/compare.R")) {
  source(file.path("bench", file))
}

# The rows of `x` that screening sets aside.
set_aside <- function(x) {
  found <- anomalies(quietly(fit(model_baseline(value ~ 1), x, index = "time")))
  found <- found[found$kind != "level shift", ]
  vapply(x$time, function(time) any(time >= found$start & time <= found$end), TRUE)
}

# Some have heavy tails, which are no accidents.
clean <- lapply(20001:20400, function(seed) {
  set.seed(seed)
  x <- clean_series()
  if (seed %% 2 == 0) x$value <- round(x$value * exp(0.05 * stats::rt(nrow(x), 4)))
  x
})
rough <- lapply(lapply(20001:20400, rough_series), function(x) x[!x$future, ])
rough <- Filter(function(x) any(x$spoilt), rough)

score <- function() {
  errors <- accident_ratios(20001:20400, quick_models["ets"])$forecast
  c(
    false_alarms = mean(vapply(clean, function(x) any(set_aside(x)), TRUE)),
    all_found = mean(vapply(rough, function(x) all(set_aside(x)[x$spoilt]), TRUE)),
    ets_error = mean(pmin(abs(log(errors)), 1))
  )
}

others <- list(
  `screen_limits$gross_ratio` = list(2, 5), `screen_limits$gross_sds` = list(4, 8),
  `screen_limits$surprise` = list(3, 12), gross_shift = list(1.4, 4)
)
print(round(do.call(rbind, compare_constants(others, score)), 4))
