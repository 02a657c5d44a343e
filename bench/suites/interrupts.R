# How soon R answers an interrupt, at several points in long runs of each model. Not on Windows.

# Runs in another R. Each line that it prints is a time: a run's start, its end or an interrupt.
worker <- function(code, n_series, n_steps, indexed) {
  library(foretide)
  options(cli.progress_show_after = Inf)
  set.seed(1)
  rows <- data.frame(id = rep(seq_len(n_series), each = n_steps), x = rnorm(n_series * n_steps))
  rows$time <- as.POSIXct("2015-01-01", "UTC") + 3600 * seq_len(n_steps)
  noise <- as.vector(arima.sim(list(ar = 0.7), nrow(rows)))
  rows$y <- 20 + 3 * sinpi(seq_len(n_steps) / 12) + rows$x + noise
  rows$y[sample(nrow(rows), nrow(rows) / 1000)] <- NA
  table <- data.frame(matrix(rnorm(20 * nrow(rows)), ncol = 20), y = rows$y)
  now <- function() cat(format(as.double(Sys.time()), digits = 15), "\n")
  work <- function(spec) {
    if (!indexed) {
      return(augment(fit(spec, table)))
    }
    model <- fit(spec, rows, "time", "id")
    list(augment(model), forecast_total(model, horizon = 48, nsim = 200))
  }
  repeat {
    tryCatch(interrupt = identity, {
      now()
      suppressWarnings(work(eval(code)))
    })
    now()
  }
}

slowest_answer <- function(code, n_series, n_steps, indexed = TRUE, longest = 8) {
  process <- callr::r_bg(worker, list(code, n_series, n_steps, indexed))
  on.exit(process$kill())
  printed <- numeric()
  # The next time that the worker prints, or NA if there is none within `seconds`.
  next_time <- function(seconds = 600) {
    deadline <- Sys.time() + seconds
    while (length(printed) == 0L && Sys.time() < deadline) {
      if (!process$is_alive()) process$get_result()
      process$poll_io(10)
      printed <<- as.double(process$read_output_lines())
    }
    on.exit(printed <<- printed[-1L])
    printed[1L]
  }
  # The seconds that a run took to end, and to answer an interrupt sent after `wait` seconds.
  run <- function(wait) {
    start <- next_time()
    end <- next_time(wait)
    if (!is.na(end)) {
      return(c(end - start, 0))
    }
    sent <- as.double(Sys.time())
    process$interrupt()
    c(wait, next_time() - sent)
  }
  first <- run(longest)
  max(first[[2L]], vapply(first[[1L]] * c(0.05, 0.2, 0.4, 0.6, 0.8), run, numeric(2))[2L, ])
}

forecasters <- alist(
  baseline = model_baseline(y ~ 1), arima = model_arima(y ~ 1), ets = model_ets(y ~ 1),
  theta = model_theta(y ~ 1), linear = model_linear(y ~ fourier(24, 6)),
  mixed = model_mixed(y ~ fourier(24, 3) + (1 | id) + ar1(time | id)),
  calendar = model_calendar(y ~ 1), boost = model_boost(y ~ 1), gru = model_gru(y ~ 1),
  mlp = model_mlp(y ~ 1), conformal = conformalize(model_theta(y ~ 1)), auto = model_auto(y ~ 1)
)
learners <- alist(
  linear = model_linear(y ~ ., "bootstrap"), knn = model_knn(y ~ .), boost = model_boost(y ~ .),
  mlp = model_mlp(y ~ .), auto = model_auto(y ~ .)
)

report_slowest <- function(task, specs, ...) {
  seconds <- vapply(specs, slowest_answer, 0, ...)
  answers <- paste(names(seconds), sprintf("%.2f", seconds), collapse = ", ")
  report(task, max(seconds), answers = answers, checks = c("within 1 s" = max(seconds) < 1))
}

report_slowest("Interrupts, 500 series of 2,000 hours", forecasters, 500, 2000)
report_slowest("Interrupts, one series of 100,000 hours", forecasters, 1, 1e5)
report_slowest("Interrupts, 500,000 rows of 20 columns", learners, 1, 5e5, indexed = FALSE)
