# Daily series of different sizes, whose errors persist and move together.
related_series <- function(n = 400, sizes = c(a = 1, b = 10, c = 100)) {
  shared <- stats::rnorm(n)
  date <- as.Date("2020-01-01") + seq_len(n)
  x <- stats::rnorm(n)
  do.call(rbind, lapply(names(sizes), function(name) {
    noise <- stats::filter(shared + stats::rnorm(n, sd = 0.5), 0.6, "recursive")
    y <- sizes[[name]] * (50 + 5 * (as.integer(date) %% 7 < 2) + x + as.vector(noise))
    data.frame(id = name, date = date, x = x, y = y)
  }))
}

noisy_line <- function(n, noise = stats::rnorm) {
  x <- stats::runif(n, 1, 5)
  data.frame(x = x, g = rep_len(c("p", "q"), n), y = 1 + 2 * x + noise(n))
}

bounds_of <- function(model, rows, level = 0.9) {
  predict(model, rows, type = "pred_int", level = level)
}

is_covered <- function(bounds, truth) {
  truth >= bounds$.pred_lower & truth <= bounds$.pred_upper
}
