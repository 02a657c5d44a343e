# Three groups, with weights and with missing values in each column.
rows_to_score <- function() {
  withr::local_seed(1)
  rows <- data.frame(
    group = c("a", "b", "c"), truth = stats::rnorm(90, 10, 3), w = stats::runif(90)
  )
  rows$estimate <- rows$truth + stats::rnorm(90, 0.5)
  rows$truth[4] <- rows$estimate[8] <- rows$w[10] <- NA
  rows
}
