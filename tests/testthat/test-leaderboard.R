three_baselines <- function(rows, ...) {
  specs <- lapply(set_names(c("seasonal", "naive", "mean")), model_baseline, formula = y ~ 1)
  backtest(specs, rows, date, id, horizon = 10, level = 0.8, ...)
}

test_that("scores equal their definitions", {
  withr::local_seed(1)
  rows <- related_series(200)[-sample(600, 30), ]
  results <- three_baselines(rows, origins = 4)
  board <- leaderboard(results)
  expect_false(is.unsorted(board$mase))
  expect_equal(board$skill[board$.model == "seasonal"], 0)
  own <- results[results$.model == "mean", ]
  scale <- mapply(own$id, own$.origin, FUN = function(id, origin) {
    past <- rows[rows$id == id & rows$date <= origin, ]
    mean(abs(past$y - past$y[match(past$date - 7, past$date)]), na.rm = TRUE)
  })
  line <- board[board$.model == "mean", ]
  expect_equal(line$mase, mean(abs(own$y - own$.pred) / scale))
  expect_equal(line$skill, 1 - line$mase / board$mase[board$.model == "seasonal"])
  expect_equal(line$rmse, sqrt(mean((own$y - own$.pred)^2)))
  expect_equal(line$coverage, mean(is_covered(own, own$y)))
  expect_equal(line$interval, score_interval(own, y)$.estimate)
  expect_equal(sum(board$seconds), sum(glance(results)$seconds))
  by_series <- leaderboard(results, by = id)
  expect_equal(nrow(by_series), 9)
  expect_equal(
    by_series$mae[by_series$.model == "mean"],
    as.vector(tapply(abs(own$y - own$.pred), own$id, mean))
  )
  chosen <- leaderboard(results, list(score_rmse, score_coverage), by = .horizon)
  usual <- leaderboard(results, by = .horizon)
  expect_equal(sort(chosen$rmse), sort(usual$rmse))
})

test_that("a yardstick metric set is scored and ranked in its own direction", {
  skip_if_not_installed("yardstick")
  withr::local_seed(2)
  results <- three_baselines(related_series(200), origins = 4)
  board <- leaderboard(results, yardstick::metric_set(yardstick::rsq_trad, yardstick::mae))
  expect_false(is.unsorted(-board$rsq_trad))
  expect_equal(sort(board$mae), sort(leaderboard(results)$mae))
  expect_equal(sort(board$mean_rank), sort(leaderboard(results, score_rmse)$mean_rank))
})

test_that("ranks, Elo and the critical difference match independent answers", {
  withr::local_seed(3)
  losses <- round(matrix(rnorm(120), 30) + rep(1:4 / 2, each = 30), 1)
  ranks <- rank_statistics(losses, 200)
  expect_equal(ranks$mean_rank, rowMeans(apply(losses, 1, rank)))
  beats <- function(i) mean((losses[, i] < losses[, -i]) + (losses[, i] == losses[, -i]) / 2)
  expect_equal(ranks$win_rate, vapply(1:4, beats, 0))
  pairs <- t(combn(4, 2))
  wins <- apply(pairs, 1, function(p) sum(sign(losses[, p[2]] - losses[, p[1]]) + 1) / 2) + 0.5
  design <- (diag(4)[pairs[, 1], ] - diag(4)[pairs[, 2], ])[, -1]
  strength <- c(0, coef(glm(cbind(wins, 31 - wins) ~ 0 + design, family = quasibinomial)))
  expected <- 1000 + 400 / log(10) * (strength - mean(strength))
  expect_equal(ranks$elo, unname(expected), tolerance = 1e-6)
  expect_true(all(ranks$elo_lower < ranks$elo & ranks$elo < ranks$elo_upper))
  # The gap that the range of four mean ranks exceeds one time in twenty, when all models are alike.
  gaps <- replicate(1000, diff(range(rowMeans(replicate(30, sample.int(4))))))
  expect_equal(ranks$critical_difference[[1]], quantile(gaps, 0.95)[[1]], tolerance = 0.08)
})

test_that("several data sets count equally", {
  withr::local_seed(4)
  sets <- list(
    small = three_baselines(related_series(100), origins = 2),
    large = three_baselines(related_series(200, c(z = 1e6)), origins = 8)
  )
  board <- leaderboard(sets)
  each <- leaderboard(sets, by = .data_set)
  expect_equal(each$mase[each$.data_set == "small"], leaderboard(sets$small)$mase)
  mean_of <- function(x) as.vector(tapply(x, each$.model, mean)[board$.model])
  expect_equal(board$skill, mean_of(each$skill))
  expect_equal(board$mean_rank, mean_of(rep(1:3, 2)))
  expect_error(leaderboard(unname(sets)), "distinct name")
  expect_error(leaderboard(mtcars), class = "foretide_error_argument")
  expect_error(leaderboard(sets$small, "rmse"), class = "foretide_error_argument")
})

test_that("backtests and leaderboards plot", {
  skip_if_not_installed("ggplot2")
  withr::local_seed(5)
  results <- three_baselines(related_series(200), origins = 4)
  by_horizon <- leaderboard(results, by = .horizon)
  drawn <- function(...) ggplot2::layer_data(ggplot2::autoplot(...), 1L)
  expect_equal(sort(drawn(results)$y), sort(by_horizon$mase))
  expect_equal(sort(drawn(results, type = "coverage")$y), sort(by_horizon$coverage))
  board <- leaderboard(results)
  expect_equal(drawn(board)$xend - drawn(board)$x, board$critical_difference)
})
