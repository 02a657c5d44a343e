# model_gru() beside the same network in PyTorch (bench/peers/gru_twin.py), and its accuracy.

options(cli.progress_show_after = Inf)
lines <- cta_lines()
red <- lapply(lines, function(rows) rows[rows$line == "red", ])

# Takes units, lookback, horizon, batch size, epochs and threads.
twin <- function(...) {
  path <- withr::local_tempfile(fileext = ".csv")
  split <- rep(c("past", "future"), c(nrow(red$past), nrow(red$future)))
  value <- c(red$past$rides_scaled, red$future$rides_scaled)
  utils::write.csv(data.frame(value, split), path)
  arguments <- c("bench/peers/gru_twin.py", path, ...)
  printed <- system2(Sys.getenv("FORETIDE_BENCH_PYTHON", "python"), arguments, stdout = TRUE)
  stats::setNames(as.list(scan(text = printed, quiet = TRUE)), c("seconds", "loss", "rmse"))
}

plain <- function(units, lookback, horizon, batch_size, epochs) {
  model_gru(rides_scaled ~ 1, lookback, horizon, units,
    epochs = epochs, batch_size = batch_size, learn_rate = 0.001, schedule = "constant", clip = Inf,
    weight_decay = 0, validation = 0, difference = FALSE, calendar = FALSE
  )
}

fit_red <- function(spec, seed = 1) {
  withr::with_seed(seed, fit(spec, red$past, index = "date"))
}

# The red line's RMSE over every 7-day window of the test span, from one fit to the rows before it.
weekly_rmse <- function(spec, rows, seed = 1) {
  origins <- nrow(red$future) - 6
  # With no validation stretch the first intervals are infinite, and only `.pred` is scored.
  results <- suppressWarnings(classes = "foretide_warning", withr::with_seed(seed, backtest(
    spec, do.call(rbind, rows), "date", "line",
    horizon = 7, origins = origins, step = 1, refit_every = Inf
  )))
  results <- results[results$line == "red", ]
  stopifnot(nrow(results) == 7 * origins, min(results$date) == min(red$future$date))
  sqrt(mean((results$rides_scaled - results$.pred)^2))
}

n1 <- plain(32, 7, 7, 32, 100)
peer <- twin(32, 7, 7, 32, 100, 1)
rmse <- stats::median(vapply(1:5, weekly_rmse, 0, spec = n1, rows = red))
report("N1 red line, 32 units, 7 in and 7 out, 100 epochs",
  timed(fit_red(n1), budget = 6)$seconds, peer$seconds, sprintf("RMSE %.3f", c(rmse, peer$rmse)),
  c("median RMSE of 5 seeds at most 0.39" = rmse <= 0.39),
  speedup = 15, peer_name = "PyTorch"
)

invisible(foretide:::limit_vector_bytes(16L))
report("N1 on the 128-bit baseline kernel", timed(fit_red(n1))$seconds, peer$seconds,
  speedup = 4, peer_name = "PyTorch"
)
invisible(foretide:::limit_vector_bytes(64L))

peer <- twin(128, 56, 14, 128, 5, 2)
run <- withr::with_options(list(foretide.threads = 2), timed(fit_red(plain(128, 56, 14, 128, 5))))
loss <- tidy(run$value)$training[[5]]
report("N2 128 units, 56 in and 14 out, 5 epochs, 2 threads", run$seconds, peer$seconds,
  sprintf("training loss %.3f", c(loss, peer$loss)),
  c("loss at most 10% above the twin's" = loss <= 1.1 * peer$loss),
  speedup = 2, peer_name = "PyTorch"
)

spec <- model_gru(
  rides_scaled ~ is_weekend + is_holiday + is_cubs_game + is_sox_game + tmax_scaled + prcp_scaled +
    snow_scaled + red_line_modernization
)
run <- timed(withr::with_seed(1, fit(spec, lines$past, index = date, key = line)))
rmse <- weekly_rmse(spec, lines)
report("Nine lines with regressors, default settings, every 7-day window", run$seconds,
  answers = sprintf("red line RMSE %.3f", rmse),
  checks = c("RMSE at most 0.24" = rmse <= 0.24, "under 60 s" = run$seconds < 60)
)

m4 <- competition("m4_hourly")
run <- peak_memory(m4 = m4, function(m4) {
  set.seed(1)
  spec <- model_gru(value ~ 1, lookback = 168, horizon = 48, loss = "absolute", period = 24)
  seconds <- system.time({
    ahead <- forecast(fit(spec, m4$train, "time", "series"), m4$test, quantile_levels = 0.5)
  })
  list(seconds = seconds[["elapsed"]], ahead = as.data.frame(ahead))
})
ahead <- run$value$ahead
scale <- tapply(m4$train$value, m4$train$series, function(y) mean(abs(diff(y, 24))))
mase <- mean(tapply(abs(ahead$value - ahead$.pred_q50), ahead$series, mean) / scale)
covered <- mean(ahead$value >= ahead$.pred_lower & ahead$value <= ahead$.pred_upper)
report("M4 hourly, one network, 168 in and 48 out", run$value$seconds,
  answers = sprintf("MASE %.3f, %.0f MB; 95%% intervals cover %.3f", mase, run$megabytes, covered),
  checks = c(
    "MASE at most 1.0" = mase <= 1, "under 5 minutes" = run$value$seconds < 300,
    "under 500 MB" = run$megabytes < 500
  )
)
