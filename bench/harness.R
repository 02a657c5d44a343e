# What the benchmark suites share: data, timing, memory and the report.

read_data <- function(name) {
  folder <- Sys.getenv("FORETIDE_BENCH_DATA", "../shared/data")
  utils::read.csv(file.path(folder, paste0(name, ".csv.gz")))
}

# The ridership study: rows before 1 June 2017 as `past`, and the rest as `future`.
cta_lines <- function() {
  rides <- read_data("cta_lines")
  rides$date <- as.Date(rides$date)
  parts <- as.POSIXlt(rides$date)
  rides$day <- factor(parts$wday, 0:6, c("Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"))
  rides$year <- parts$year + 1900L
  rides$month <- parts$mon + 1L
  rides$year_day <- parts$yday + 1L
  split(rides, ifelse(rides$date < "2017-06-01", "past", "future"))
}

# A competition's series as `train` and `test`.
competition <- function(name) {
  rows <- read_data(name)
  if (is.character(rows$time)) rows$time <- as.Date(rows$time)
  split(rows[c("series", "time", "value")], rows$split)
}

# The value of `expr` and the median seconds that it takes. It is run until `budget` seconds are
# spent, so slow work runs once, and quick work is not judged by a first call that loads packages.
timed <- function(expr, budget = 3) {
  expr <- substitute(expr)
  caller <- parent.frame()
  seconds <- numeric()
  gc()
  while (sum(seconds) < budget && length(seconds) < 200L) {
    start <- Sys.time()
    value <- eval(expr, caller)
    seconds <- c(seconds, as.double(Sys.time() - start, units = "secs"))
  }
  list(value = value, seconds = stats::median(seconds))
}

# Runs `work(...)` in a fresh R with foretide attached. Gives its value and the process's peak
# resident memory, which only Linux reports.
peak_memory <- function(work, ...) {
  environment(work) <- globalenv()
  callr::r(args = list(work, list(...)), function(work, arguments) {
    library(foretide)
    options(foretide.threads = 1L)
    value <- do.call(work, arguments)
    peak <- grep("^VmHWM", readLines("/proc/self/status"), value = TRUE)
    list(value = value, megabytes = as.double(gsub("\\D", "", peak)) / 1024)
  })
}

# Prints one task. `ours` and `peer` are seconds, `answers` has our answer and then the peer's, and
# `checks` names each target and says whether it was met. `speedup` is a target for the ratio.
report <- function(task, ours = NULL, peer = NULL, answers = character(), checks = logical(),
                   speedup = NULL, peer_name = "peer") {
  cat(task, "\n", sep = "")
  who <- c("foretide", peer_name)
  times <- c(vapply(c(ours, peer), format_seconds, ""), "", "")
  for (i in seq_len(max(length(c(ours, peer)), length(answers)))) {
    cat(sprintf("  %-14s %10s  %s\n", who[[i]], times[[i]], c(answers, "", "")[[i]]))
  }
  if (!is.null(peer)) cat(sprintf("  %-14s %9.1fx\n", "ratio", peer / ours))
  if (!is.null(speedup)) checks[paste0("at least ", speedup, "x")] <- peer / ours >= speedup
  cat(sprintf("  %-14s %s\n", ifelse(checks, "met", "MISSED"), names(checks)), sep = "")
}

format_seconds <- function(seconds) {
  if (seconds < 1) sprintf("%.3g ms", 1000 * seconds) else sprintf("%.3g s", seconds)
}
