# Backtests of totals. The plan (eval-backtest-plan.R) gains a data frame of the `totals`, origin
# after origin, and each origin the number of the `total` that each of its test rows goes into.

total_paths <- 1000L

plan_totals <- function(plan, data, grouping) {
  history <- plan$history
  y <- outcome_values(history, "closed")
  labels <- total_labels(data, history, grouping)
  origin <- rep(seq_along(plan$origins), lengths(lapply(plan$origins, `[[`, "test")))
  known <- !is.na(y[plan$rows$row])
  rows <- vec_slice(plan$rows, known)
  origin <- origin[known]
  cases <- data_frame(.origin = plan$labels[origin], vec_slice(labels, rows$row))
  totals <- vec_sort(vec_unique(cases))
  total <- vec_match(cases, totals)
  totals$.rows <- tabulate(total)
  totals$.horizon <- as.integer(group_max(rows$.horizon, total))
  totals[[history$outcome]] <- sum_by(y[rows$row], total)
  plan$origins <- Map(plan$origins, seq_along(plan$origins), f = function(one, i) {
    own <- total[origin == i]
    replace(one, c("test", "total"), list(rows$row[origin == i], match(own, sort(unique(own)))))
  })
  c(plan, list(totals = totals, by = grouping$by))
}

# A row for each of the totals that the rows of `data` go into. As in forecast_total(), a row at a
# time when its series was not known to run adds nothing.
predicted_totals <- function(model, data, total, probs) {
  asked <- counted_targets(prepare_targets(model, data), rep(TRUE, nrow(data)))
  labels <- data_frame(total = total[sort(asked$places %||% asked$rows)])
  totals <- add_up(model, asked, labels, probs, total_paths)
  columns <- c(".pred", names(probs))
  rows <- match(seq_len(max(total, 0L)), totals$total)
  lapply_columns(vec_slice(totals[columns], rows), function(x) replace(x, is.na(rows), 0))
}

new_total_backtest <- function(runs, plan, level) {
  results <- as_tidy(c(for_each_run(plan$totals, runs), stack_runs(runs, "predictions")))
  structure(
    results,
    level = level, runs = run_log(runs, plan), regressors = run_regressors(runs),
    outcome = outcome_of(plan$history), by = plan$by,
    class = c("foretide_total_backtest", "foretide_backtest", class(results))
  )
}
