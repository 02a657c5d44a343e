#' Rank models by a backtest or a cross-validation
#'
#' Scores every model on the same rows: those with an outcome that all the models forecast. A model
#' that forecast under half as many as another is listed last, without scores, and costs the others
#' none.
#'
#' @section Scores:
#' * `mase`, `mae` and `rmse`, or the `metrics` that you name. MASE divides each error by the mean
#'   absolute seasonal change of its series up to its origin.
#' * `skill`: 1 less the ratio of the model's MASE to the seasonal naive forecast's. At 0.3 its
#'   errors are 30% smaller. The benchmark need not be among the models.
#' * `coverage`, `width` and `interval`: see [score_coverage()].
#' * `failed`: the share of rows that the model gave no forecast for.
#' * `seconds`: the time that it took, shared evenly among its rows.
#'
#' A cross-validation has no `mase` or `skill`. Its scores are `rmse` and `mae` or, for classes,
#' `log_loss`, `brier`, `roc_auc` and `accuracy`, over the rows of all its folds. Its tasks are the
#' folds, which share training rows and so are not quite independent.
#'
#' With several data sets, each score is the mean of those that have it. If some have classes and
#' others numbers, the table is in order of `mean_rank`.
#'
#' @section Ranks:
#' The models also play each other once in each *task*, on the first score. This is fair to series
#' and data sets of any size or unit.
#'
#' * `mean_rank`, where 1 is best, and `win_rate`, the share of games won. A draw counts as half.
#' * `elo`: Bradley-Terry ratings with a mean of 1000, on a scale where a lead of 400 means odds of
#'   10 to 1. Each pair is given one more drawn game, which keeps ratings finite. `elo_lower` and
#'   `elo_upper` are a 95% interval from resampling the tasks.
#' * `critical_difference`: the gap in mean rank that Nemenyi's test finds significant at 5%.
#'
#' The interval and the test take tasks to be independent. Series that share their shocks, and
#' origins whose forecasts overlap, are not, and differences then look surer than they are.
#'
#' @param results A [backtest()] or [cross_validate()], or a named list of them with the same
#'   models, one for each data set.
#' @param metrics A yardstick metric set, a function such as [score_rmse()], a list of them, or
#'   `NULL` for the defaults. The first orders the table.
#' @param by <[`tidy-select`][tidyselect::language]> Columns to make a separate table for, such as
#'   the key, `.horizon` or, with a list, `.data_set`.
#' @param ... Not used.
#' @param across <[`tidy-select`][tidyselect::language]> Columns whose groups are the tasks. The
#'   default is the first of data sets, series and origins that `by` leaves more than one of.
#' @param period A whole number of steps in the season, or `NULL` to take it from the index.
#' @param times A whole number of resamples for the Elo interval.
#' @return A tibble with a row for each model in each group of `by`, best first.
#'   [autoplot()][autoplot.foretide_backtest] draws its critical difference diagram.
#' @examples
#' specs <- list(
#'   seasonal = model_baseline(rides ~ 1),
#'   naive = model_baseline(rides ~ 1, "naive"),
#'   mean = model_baseline(rides ~ 1, "mean")
#' )
#' recent <- subset(chicago_rides, date >= "2016-01-01")
#' results <- backtest(specs, recent, date, station, horizon = 7, level = 0.9)
#' leaderboard(results)
#' leaderboard(results, list(score_rmse, score_mae), by = .horizon)
#' @export
leaderboard <- function(results, metrics = NULL, by = NULL, ..., across = NULL, period = NULL,
                        times = 200) {
  check_no_dots(...)
  check_count(period, allow_null = TRUE)
  check_count(times, min = 20, max = 10000)
  metrics <- metric_list(metrics)
  sets <- comparable_sets(results, period)
  select <- function(selection, arg) {
    Reduce(intersect, lapply(sets, select_columns, selection = selection, arg = arg))
  }
  by <- setdiff(select(enquo(by), "by"), ".model")
  across <- enquo(across)
  across <- if (quo_is_null(across)) usual_tasks(sets, by) else select(across, "across")
  groups <- c(by, ".model")
  scores <- mean_over_sets(lapply(sets, score_models, groups, metrics), groups)
  tasks <- lapply(unname(sets), task_losses, by, setdiff(across, ".model"), metrics[1L])
  ranks <- rank_models(vec_rbind(!!!tasks, .names_to = ".set"), by, times)
  ranks <- vec_slice(ranks[-seq_along(groups)], vec_match(scores[groups], ranks[groups]))
  leading <- lapply(sets, function(rows) (metrics %||% attr(rows, "metrics"))[[1L]])
  comparable <- length(unique(leading)) == 1L
  loss <- if (comparable) as_loss(scores[[length(by) + 2L]], leading[[1L]]) else ranks$mean_rank
  best_first <- vec_order(data_frame(scores[by], loss = loss))
  board <- as_tidy(vec_slice(vec_cbind(scores, ranks), best_first))
  structure(
    board,
    by = by, regressors = unique(unlist(lapply(sets, attr, "regressors"))),
    class = c("foretide_leaderboard", class(board))
  )
}

#' @export
print.foretide_leaderboard <- function(x, ..., width = Inf) {
  print(as_tidy(x), ..., width = width)
  print_regressor_note(attr(x, "regressors"))
  invisible(x)
}

metric_list <- function(metrics) {
  if (is.null(metrics)) {
    return(NULL)
  }
  listed <- if (is.function(metrics)) attr(metrics, "metrics") %||% list(metrics) else metrics
  if (!is.list(listed) || length(listed) == 0L || !all(vapply(listed, is.function, TRUE))) {
    fail_argument(metrics, "metrics", "a metric set, a metric function or a list of them")
  }
  listed
}

# A score turned so that less is better.
as_loss <- function(score, metric) {
  switch(attr(metric, "direction") %||% "minimize",
    maximize = -score,
    zero = abs(score),
    score
  )
}

usual_tasks <- function(sets, by) {
  if (length(sets) > 1L && !".data_set" %in% by) {
    return(".data_set")
  }
  rows <- sets[[1L]]
  if (vec_unique_count(rows[c(by, ".task")]) > vec_unique_count(rows[by])) ".task" else ".repeat"
}

# A row for each group, with its scores.
score_models <- function(rows, groups, metrics) {
  group <- vec_group_id(rows[groups])
  mean_of <- function(x) mean_where(x, group, rows$.shared)
  metrics <- metrics %||% attr(rows, "metrics")
  delayedAssign("error", abs(rows$.truth - rows$.pred))
  accuracy <- if (is.null(metrics)) {
    list(mase = mean_of(error / rows$.scale), mae = mean_of(error), rmse = sqrt(mean_of(error^2)))
  } else {
    do.call(c, unname(lapply(metrics, apply_metric, rows, group)))
  }
  if (!is.null(rows[[".benchmark"]])) {
    scaled <- replace(error / rows$.scale, is.na(rows$.benchmark), NA)
    benchmark <- abs(rows$.truth - rows$.benchmark) / rows$.scale
    accuracy$skill <- 1 - mean_of(scaled) / mean_of(benchmark)
  }
  others <- list2(
    !!!lapply(if (is.numeric(rows$.truth)) interval_losses, function(loss) {
      mean_of(loss(rows$.truth, rows$.pred_lower, rows$.pred_upper, attr(rows, "level")))
    }),
    failed = mean_where(is.na(rows$.pred), group, rows$.forecastable),
    seconds = sum_by(rows$.seconds, group)
  )
  scores <- c(accuracy, others)
  new_data_frame(c(vec_unique(rows[groups]), scores[!duplicated(names(scores))]))
}

# The mean of the known `x` among the `used` rows of each group; NA if there are none.
mean_where <- function(x, group, used) {
  mean_by_group(as.double(x), group * (used & !is.na(x)), attr(group, "n")) %|% NA_real_
}

# A list of one vector, named for the metric, with a value for each group. The rows are handed over
# as one grouped data frame, as dplyr would make it.
apply_metric <- function(metric, rows, group) {
  scored <- vec_slice(rows, rows$.shared)
  scored$.group <- group[rows$.shared]
  located <- vec_group_loc(scored$.group)
  groups <- as_tidy(list(.group = located$key, .rows = new_list_of(located$loc, integer())))
  scored <- new_data_frame(
    scored, groups = groups, memory = attr(rows, "memory"), class = c("grouped_df", "tbl_df", "tbl")
  )
  result <- with_failure(
    inject(metric(scored, truth = !!sym(".truth"), !!!metric_arguments(metric, rows))),
    "metric", "Can't compute one of the {.arg metrics}."
  )
  values <- result$.estimate[match(seq_len(attr(group, "n")), result$.group)]
  set_names(list(values), sub("^score_", "", result$.metric[[1L]]))
}

metric_arguments <- function(metric, rows) {
  outcome <- attr(rows, "outcome")
  unfit <- if (is_class_outcome(outcome)) "numeric_metric" else c("class_metric", "prob_metric")
  if (inherits(metric, unfit)) {
    fail("metric", "Scores of classes and scores of numbers each need that kind of outcome.")
  }
  event <- if (!is.null(outcome$event)) list(event_level = c("first", "second")[[outcome$event]])
  if (!inherits(metric, "prob_metric")) {
    return(c(list(estimate = sym(".pred")), event))
  }
  c(syms(probability_names(outcome$levels)[outcome$event %||% TRUE]), event)
}

mean_over_sets <- function(tables, groups) {
  if (length(tables) == 1L) {
    return(tables[[1L]])
  }
  table <- vec_rbind(!!!unname(tables))
  group <- vec_group_id(table[groups])
  means <- lapply(set_names(setdiff(names(table), groups)), function(name) {
    has_score <- rep(vapply(tables, has_name, TRUE, name), list_sizes(tables))
    mean_by_group(table[[name]], group * has_score, attr(group, "n")) %|% NA_real_
  })
  means$seconds <- sum_by(table$seconds, group)
  vec_cbind(vec_unique(table[groups]), !!!means)
}

# A row for each model in each task, with the `by` columns, `.task` and `.loss`.
task_losses <- function(rows, by, across, metrics) {
  rows$.task <- vec_group_id(rows[across])
  groups <- c(by, ".task", ".model")
  group <- vec_group_id(rows[groups])
  metrics <- metrics %||% attr(rows, "metrics")
  loss <- if (is.null(metrics)) {
    error <- abs(rows$.truth - rows$.pred)
    mean_where(error / rows$.scale, group, rows$.shared) %|% mean_where(error, group, rows$.shared)
  } else {
    as_loss(apply_metric(metrics[[1L]], rows, group)[[1L]], metrics[[1L]])
  }
  data_frame(vec_unique(rows[groups]), .loss = loss)
}
