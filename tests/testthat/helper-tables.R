# A table that no straight line fits, with gaps that mean something. `y` is `truth` plus noise, and
# `class` is the third of its range that it falls in.
mixed_table <- function(n, seed = 1) {
  withr::local_seed(seed)
  data <- data.frame(
    a = stats::rnorm(n), b = exp(stats::rnorm(n)), few = sample(c("x", "y", "z"), n, TRUE),
    many = factor(sample(letters[1:12], n, TRUE)), flag = stats::runif(n) < 0.5
  )
  data$b[stats::runif(n) < 0.1] <- NA
  data$truth <- sin(2 * data$a) + data$a * data$flag + ifelse(is.na(data$b), 2, log(data$b) / 2) +
    (data$few == "y") + as.integer(data$many) %% 3
  data$y <- data$truth + stats::rnorm(n, sd = 0.3)
  data$class <- cut(data$y, c(-Inf, 0.7, 2.3, Inf), c("low", "middle", "high"))
  data
}
