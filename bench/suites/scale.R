# The two ends: 100,000 series, and one short series in a new R process.

whole_job <- function(n_series) {
  options(foretide.threads = 2L, cli.progress_show_after = Inf)
  set.seed(1)
  days <- function(steps) {
    rows <- data.frame(id = rep(seq_len(n_series), each = length(steps)))
    rows$date <- rep(as.Date("2020-01-01") + steps, n_series)
    noise <- as.vector(stats::filter(rnorm(nrow(rows)), 0.6, "recursive"))
    rows$y <- 20 + 2 * sinpi(steps / 3.5) + noise
    rows
  }
  past <- days(1:200)
  future <- days(201:214)

  # All time outside the two engine calls counts as R's, the evaluation of their arguments too.
  in_engine <- 0
  time_engine <- function(name) {
    engine <- utils::getFromNamespace(name, "foretide")
    utils::assignInNamespace(name, ns = "foretide", function(...) {
      list(...)
      seconds <- system.time(value <- engine(...), gcFirst = FALSE)[["elapsed"]]
      in_engine <<- in_engine + seconds
      value
    })
  }
  lapply(c("arima_fit", "arima_predict"), time_engine)
  seconds <- system.time({
    model <- fit(model_arima(y ~ 1), past, index = "date", key = "id")
    ahead <- forecast(model, future)
    augment(model)
    glance(model)
    score_rmse(ahead, "y", ".pred", by = "id")
    score_mase(ahead, "y", ".pred")
  })[["elapsed"]]
  list(seconds = seconds, in_r = 1 - in_engine / seconds)
}

tenth <- peak_memory(whole_job, 10000L)$value
whole <- peak_memory(whole_job, 100000L)
growth <- whole$value$seconds / tenth$seconds
report(
  "100,000 series of 200 days: ARIMA, forecast, augment, glance, scores; two threads",
  whole$value$seconds,
  answers = sprintf(
    "%.0f MB; %.1f%% of the time in R; %.1f times the time of 10,000 series",
    whole$megabytes, 100 * whole$value$in_r, growth
  ),
  checks = c(
    "under 6 GB" = whole$megabytes < 6000, "under 15% in R" = whole$value$in_r < 0.15,
    "linear in the series" = growth < 12
  )
)

short <- data.frame(date = as.Date("2020-01-01") + 1:60, y = 20 + sinpi(1:60 / 3.5) + rnorm(60))
one <- timed(forecast(fit(model_arima(y ~ 1), short, index = date), horizon = 7))$seconds
report("One series of 60 days: automatic ARIMA and its forecast", one,
  checks = c("under 10 ms" = one < 0.01)
)

loading <- stats::median(replicate(5, callr::r(function() system.time(library(foretide))[[3L]])))
report("library(foretide)", loading, checks = c("under 0.5 s" = loading < 0.5))
