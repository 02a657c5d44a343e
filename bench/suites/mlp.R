# model_mlp() beside the same network in PyTorch (bench/peers/mlp_twin.py), and on a million rows;
# and model_auto() on a rare class.

housing <- subset(read_data("housing"), select = -split)

twin <- function(units, epochs) {
  path <- withr::local_tempfile(fileext = ".csv")
  utils::write.csv(housing, path, row.names = FALSE)
  arguments <- c("bench/peers/mlp_twin.py", path, units, epochs)
  printed <- system2(Sys.getenv("FORETIDE_BENCH_PYTHON", "python"), arguments, stdout = TRUE)
  stats::setNames(as.list(scan(text = printed, quiet = TRUE)), c("seconds", "loss"))
}

for (units in c(128, 256)) {
  peer <- twin(units, 15)
  spec <- model_mlp(log_value ~ ., rep(units, 3), epochs = 15, folds = 1)
  run <- timed(withr::with_seed(1, fit(spec, housing)))
  loss <- tidy(run$value)$training[[15]]
  report(sprintf("Housing, 3 layers of %d units, 15 epochs, one thread", units),
    run$seconds, peer$seconds, sprintf("training loss %.3f", c(loss, peer$loss)),
    c("loss at most 10% above the twin's" = loss <= 1.1 * peer$loss),
    speedup = 2, peer_name = "PyTorch"
  )
}

run <- peak_memory(function() {
  set.seed(1)
  rows <- list2DF(stats::setNames(replicate(50, stats::rnorm(1e6), FALSE), paste0("x", 1:50)))
  rows$y <- sin(2 * rows$x1) + rows$x2 * rows$x3 + abs(rows$x4) + stats::rnorm(1e6, sd = 0.5)
  options(foretide.threads = 2L)
  seconds <- system.time(model <- fit(model_mlp(y ~ .), rows))[["elapsed"]]
  list(seconds = seconds, sigma = glance(model)$sigma)
})
report("A million rows by 50 columns, default settings, 2 threads", run$value$seconds,
  answers = sprintf(
    "%.0f MB with the data; held-out RMSE %.3f, where the noise is 0.5",
    run$megabytes, run$value$sigma
  ),
  checks = c("under 2 GB" = run$megabytes < 2000)
)

wine <- split(subset(read_data("wine"), select = -c(quality, split)), read_data("wine")$split)
run <- timed(withr::with_seed(1, fit(model_auto(excellent ~ .), wine$train, event = "yes")))
rows <- predict(run$value, wine$test, type = "numeric")
rows$truth <- factor(wine$test$excellent, c("yes", "no"))
auc <- score_roc_auc(rows, truth, .pred)$.estimate
brier <- score_brier(rows, truth, .pred)$.estimate
report("Wine's test rows, model_auto()", run$seconds,
  answers = sprintf("ROC AUC %.4f, Brier %.5f", auc, brier),
  checks = c("ROC AUC at least 0.88" = auc >= 0.88, "Brier at most 0.0195" = brier <= 0.0195)
)
