# Grouped regression scores beside yardstick.

set.seed(1)
rows <- data.frame(route = rep(1:10000, each = 28), truth = rnorm(280000, 100, 20))
rows$estimate <- rows$truth + rnorm(280000, sd = 5)
rows <- dplyr::group_by(rows, route)

our_set <- yardstick::metric_set(score_rmse, score_mae, score_rsq)
their_set <- yardstick::metric_set(yardstick::rmse, yardstick::mae, yardstick::rsq)
ours <- timed(our_set(rows, truth, estimate))
theirs <- timed(their_set(rows, truth, estimate))
gap <- max(abs(ours$value$.estimate - theirs$value$.estimate))
report(
  "RMSE, MAE and R squared over 10,000 groups of 28 rows", ours$seconds, theirs$seconds,
  sprintf("mean score %.10f", c(mean(ours$value$.estimate), mean(theirs$value$.estimate))),
  c("equal to yardstick" = gap < 1e-10), 50, "yardstick"
)
