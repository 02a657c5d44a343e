# 1,000 simulated series with two accidents each, through every quick model.

source("bench/rough/simulate.R", local = TRUE)
source("bench/rough/tasks.R", local = TRUE)

ratios <- accident_ratios(1:1000)
ratios$is_off <- !(abs(log(ratios$forecast)) < log(2))
for (one in split(ratios, ratios$model)) {
  checks <- c("no upper bound over 5 times the true level" = max(one$upper) <= 5)
  if (one$model[[1L]] == "auto") checks[["off by two in under 2%"]] <- mean(one$is_off) < 0.02
  answer <- sprintf(
    "off by two in %.1f%%; highest bound %.1f times the level, and %d over 5",
    100 * mean(one$is_off), max(one$upper), sum(one$upper > 5)
  )
  report(one$model[[1L]], answers = answer, checks = checks)
}
cat("The ten highest bounds:\n")
print(utils::head(ratios[order(-ratios$upper), ], 10L), digits = 3L, row.names = FALSE)
