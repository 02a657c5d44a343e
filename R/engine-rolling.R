# Rolling forecasts for an engine that can only forecast from the end of its rows. `predict` is a
# function of such rows and of `later` ones, which have a `horizon`. It returns a dist.
origin_by_origin <- function(past, targets, predict) {
  last <- last_steps(past)
  ages <- vec_group_loc((last[past$series] - past$step)[targets$origin])
  dists <- lapply(cli::cli_progress_along(ages$key, "Rolling the origin"), function(i) {
    later <- vec_slice(past, targets$row[ages$loc[[i]]])
    later$y <- rep(NA_real_, nrow(later))
    later$horizon <- targets$horizon[ages$loc[[i]]]
    predict(vec_slice(past, past$step <= last[past$series] - ages$key[[i]]), later)
  })
  dist_splice(dists, ages$loc)
}
