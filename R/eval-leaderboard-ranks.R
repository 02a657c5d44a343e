# Ranks, win rates and Elo ratings from the losses of models in tasks.

# `tasks` has the `by` columns, `.set`, `.task`, `.model` and `.loss`. Returns `by`, `.model` and
# the statistics.
rank_models <- function(tasks, by, times) {
  tasks$.task <- vec_group_id(tasks[c(".set", ".task")])
  groups <- vec_group_loc(tasks[by])
  tables <- lapply(groups$loc, function(rows) {
    rows <- rows[!is.na(tasks$.loss[rows])]
    models <- vec_unique(tasks$.model[rows])
    task <- vec_group_id(tasks$.task[rows])
    # A model with no score in a task loses it.
    losses <- matrix(Inf, attr(task, "n"), length(models))
    losses[cbind(task, vec_match(tasks$.model[rows], models))] <- tasks$.loss[rows]
    new_data_frame(c(list(.model = models), rank_statistics(losses, times)))
  })
  vec_cbind(vec_rep_each(groups$key, list_sizes(tables)), list_unchop(tables))
}

# `losses` has a row for each task and a column for each model.
rank_statistics <- function(losses, times) {
  n <- nrow(losses)
  k <- ncol(losses)
  if (k < 2L) {
    unranked <- c("mean_rank", "win_rate", "elo", "elo_lower", "elo_upper", "critical_difference")
    return(rep_named(unranked, list(rep(NA_real_, k))))
  }
  own <- losses[, rep(seq_len(k), k), drop = FALSE]
  other <- losses[, rep(seq_len(k), each = k), drop = FALSE]
  games <- (own < other) + (own == other) / 2
  # Each model draws with itself, which is no game.
  beaten <- rowSums(matrix(colMeans(games), k)) - 0.5
  ratings <- elo_ratings(crossprod(games, cbind(1, stats::rmultinom(times, n, rep(1, n)))), k)
  resampled <- sort_rows(ratings[, -1L])
  if (n < 2L) resampled[] <- NA
  list(
    mean_rank = k - beaten, win_rate = beaten / (k - 1), elo = ratings[, 1L],
    elo_lower = resampled[, ceiling(0.025 * times)],
    elo_upper = resampled[, ceiling(0.975 * times)],
    critical_difference = rep(stats::qtukey(0.95, k, Inf) * sqrt(k * (k + 1) / (12 * n)), k)
  )
}
