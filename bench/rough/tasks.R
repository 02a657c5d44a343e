# The tasks of bench/suites/rough.R. bench/tuning/ runs them on other series and earlier origins.

quietly <- suppressWarnings

read_series <- function(name) {
  rows <- read_data(name)[c("series", "time", "value")]
  transform(rows, series = as.character(series), time = as.Date(time))
}

# The width of each interval, plus its misses at the price that makes the true quantiles best.
interval_losses <- function(truth, lower, upper, level = 0.9) {
  upper - lower + 2 / (1 - level) * (pmax(lower - truth, 0) + pmax(truth - upper, 0))
}

# Next year's totals ----

month_number <- function(time) 12 * as.POSIXlt(time)$year + as.POSIXlt(time)$mon

# The rival: the last quarter, over its median share of the year in up to five years. `totals` is
# months by series, and `last` the last month seen.
quarter_rule <- function(totals, last) {
  over <- function(months) colSums(totals[months, , drop = FALSE])
  ends <- last - 12 * (seq_len(min(last %/% 12, 5)) - 1)
  shares <- do.call(cbind, lapply(ends, function(end) over(end - 0:2) / over(end - 0:11)))
  over(last - 0:2) / apply(shares, 1L, stats::median, na.rm = TRUE)
}

# Its 90% interval is set by its own misses of earlier years, on the log scale.
rule_totals <- function(totals, last) {
  misses <- unlist(lapply(setdiff(seq_len(last - 12), 1:14), function(month) {
    log(colSums(totals[month + 1:12, , drop = FALSE]) / quarter_rule(totals, month))
  }))
  reach <- if (length(misses) < 12L) 0.4 else stats::quantile(abs(misses[is.finite(misses)]), 0.9)
  guess <- quarter_rule(totals, last)
  data.frame(rule = guess, rule_lower = guess * exp(-reach), rule_upper = guess * exp(reach))
}

# The 12 months from `origin`, for the series that ran just before it and in most months around it.
year_totals <- function(rows, origin, spec = model_auto(value ~ 1)) {
  month <- month_number(rows$time)
  months <- factor(month, min(month):max(month))
  totals <- tapply(rows$value, list(months, rows$series), sum, na.rm = TRUE)
  last <- month_number(origin) - min(month)
  if (last < 15 || last + 12 > nrow(totals)) {
    return(NULL)
  }
  months_run <- colSums(totals[last + -14:12, , drop = FALSE] > 0)
  totals <- totals[, which(months_run >= 20 & totals[last, ] > 0), drop = FALSE]
  kept <- rows$series %in% colnames(totals)
  model <- quietly(fit(spec, rows[kept & rows$time < origin, ], index = "time", key = "series"))
  ahead <- rows[kept & (month - month_number(origin)) %in% 0:11 & !is.na(rows$value), ]
  ours <- quietly(forecast_total(model, ahead, by = "series", level = 0.9, nsim = 500))
  ours <- as.data.frame(ours)[match(colnames(totals), ours$series), ]
  cbind(origin, ours, rule_totals(totals, last))
}

# Our errors and interval scores as multiples of the rule's.
against_rule <- function(x) {
  losses <- function(lower, upper) sum(interval_losses(x$value, lower, upper))
  c(
    wape = sum(abs(x$value - x$.pred)) / sum(abs(x$value - x$rule)),
    score = losses(x$.pred_lower, x$.pred_upper) / losses(x$rule_lower, x$rule_upper),
    covers = mean(x$value >= x$.pred_lower & x$value <= x$.pred_upper)
  )
}

# A year of days ----

# The rows of `chicago_rides` in the year from each of `origins`, with their 90% intervals.
year_of_days <- function(spec, origins, rows = chicago_rides) {
  do.call(rbind, lapply(as.Date(origins), function(origin) {
    set.seed(1)
    model <- quietly(fit(spec, rows[rows$date < origin, ], index = "date", key = "station"))
    ahead <- rows[rows$date >= origin & rows$date < origin + 365, ]
    as.data.frame(quietly(forecast(model, ahead, level = 0.9)))
  }))
}

# Over the year, and in each quarter of it.
coverages <- function(ahead) {
  covered <- ahead$rides >= ahead$.pred_lower & ahead$rides <= ahead$.pred_upper
  c(mean(covered), tapply(covered, pmin(ceiling(ahead$.horizon / 91.25), 4), mean))
}

# Accidents ----

quick_models <- list(
  auto = model_auto(value ~ 1), ets = model_ets(value ~ 1), theta = model_theta(value ~ 1),
  arima = model_arima(value ~ 1), calendar = model_calendar(value ~ 1)
)

# For each seed and model: the mean forecast over the true mean, and the highest 95% bound over the
# highest true mean.
accident_ratios <- function(seeds, specs = quick_models) {
  do.call(rbind, lapply(seeds, function(seed) {
    x <- rough_series(seed)
    truth <- x$mean[x$future]
    ratios <- vapply(specs, function(spec) {
      ahead <- quietly(forecast(fit(spec, x[!x$future, ], index = "time"), x[x$future, ]))
      c(sum(ahead$.pred) / sum(truth), max(ahead$.pred_upper) / max(truth))
    }, c(0, 0))
    data.frame(
      seed, step = attr(x, "step"), rows = sum(!x$future),
      accidents = toString(attr(x, "accidents")), model = names(specs),
      forecast = ratios[1L, ], upper = ratios[2L, ], row.names = NULL
    )
  }))
}

# Tasks of GIFT-Eval and fev-bench ----

suite_file <- function(...) {
  file.path(Sys.getenv("FORETIDE_BENCH_DATA", "../shared/data"), "..", "suite", ...)
}

# The quantile loss of model_auto() over Chronos-2's published one. `back` windows are left off the
# end, for choices that must not see the benchmark's own.
public_task <- function(name, back = 0L) {
  tasks <- utils::read.csv(suite_file("tasks.csv"))
  task <- tasks[tasks$task == name, ]
  rows <- utils::read.csv(suite_file("data", paste0(task$data, ".csv.gz")))
  rows$time <- as.Date(rows$time)
  regressors <- setdiff(names(rows), c("series", "time", "value"))
  last_known <- function(x) c(0, stats::na.omit(x))[cumsum(!is.na(x)) + 1L]
  for (x in regressors) rows[[x]] <- stats::ave(rows[[x]] + 0, rows$series, FUN = last_known)
  from_end <- stats::ave(seq_len(nrow(rows)), rows$series, FUN = function(i) rev(seq_along(i)))
  window <- (from_end - 1) %/% task$horizon - back
  spec <- model_auto(stats::reformulate(c("1", regressors), "value"), horizon = task$horizon)
  scored <- do.call(rbind, lapply(rev(seq_len(task$windows)) - 1, function(k) {
    past <- rows[window > k, ]
    ahead <- rows[window == k & rows$series %in% past$series, ]
    cbind(window = k, window_losses(spec, past, ahead, task$season))
  }))
  if (task$benchmark == "gift") {
    return(sum(scored$loss, na.rm = TRUE) / sum(abs(scored$value), na.rm = TRUE) / task$chronos2_ql)
  }
  scored$loss <- replace(scored$loss / scored$scale, scored$scale %in% 0, NA)
  mean(tapply(scored$loss, scored$window, mean, na.rm = TRUE)) / task$chronos2_ql
}

# Twice the mean pinball loss over the deciles. A row with no forecast gets its series' last value.
window_losses <- function(spec, past, ahead, season) {
  deciles <- 1:9 / 10
  model <- quietly(fit(spec, past, index = "time", key = "series"))
  forecasts <- quietly(forecast(model, ahead[names(ahead) != "value"], quantile_levels = deciles))
  quantiles <- as.matrix(forecasts[paste0(".pred_q", 100 * deciles)])
  of_series <- function(f) vapply(split(past$value, past$series), f, 0)[as.character(ahead$series)]
  last <- of_series(function(y) utils::tail(c(0, stats::na.omit(y)), 1L))
  errors <- ahead$value - ifelse(is.na(quantiles), last, quantiles)
  data.frame(
    value = ahead$value, loss = 2 * colMeans(t(errors) * (deciles - t(errors < 0))),
    scale = of_series(function(y) mean(abs(diff(y, season)), na.rm = TRUE))
  )
}
