# What leaderboard() needs to know of each row of results.

#' @param results Results with `.model` and `.pred`.
#' @param period A seasonal period, or `NULL`.
#' @return A plain data frame with the same attributes, and these columns added:
#'   `.truth`; `.case`, which is shared by every model's prediction of one thing; `.task` and
#'   `.repeat`, its series and origin; `.benchmark`, the prediction to measure skill from; `.scale`,
#'   the size of a usual error; and `.seconds`. Rows with no benchmark or scale have an attribute
#'   `metrics`, of the scores to use by default.
#' @noRd
comparable_rows <- function(results, period) {
  UseMethod("comparable_rows")
}

#' @export
comparable_rows.default <- function(results, period) {
  fail_argument(results, "results", "a backtest or a cross-validation, or a named list of them")
}

#' @export
comparable_rows.foretide_backtest <- function(results, period) {
  memory <- needed_memory(results, "results")
  needed <- c(".model", ".horizon", ".pred", ".pred_lower", ".pred_upper")
  columns <- take_columns(results, c(needed, memory$key, memory$index, memory$outcome), "results")
  rows <- plain_rows(results)
  memory$timeline$period <- period %||% memory$timeline$period
  series <- rows$.task <- match_keys(columns[memory$key], memory$keys)
  rows$.truth <- as_number(columns[[memory$outcome]], memory$outcome)
  rows$.repeat <- forecast_origins(memory, columns, series)
  rows$.case <- vec_group_id(rows[c(".task", ".repeat", ".horizon")])
  cases <- vec_slice(rows[c(".task", ".repeat", ".horizon")], vec_unique_loc(rows$.case))
  rows$.benchmark <- seasonal_naive(memory, cases$.task, cases$.repeat, cases$.horizon)[rows$.case]
  scale <- naive_scale(memory, memory$timeline$period, 1, cases$.task, cases$.repeat)
  rows$.scale <- scale[rows$.case]
  # A scaled score among the metrics is asked about `.truth`.
  names(memory$data)[[2L]] <- memory$outcome <- ".truth"
  with_seconds(with_weak_memory(rows, memory))
}

# Totals have no naive forecast to be scaled by.
#' @export
comparable_rows.foretide_total_backtest <- function(results, period) {
  outcome <- attr(results, "outcome")$name
  needed <- c(".model", ".origin", ".horizon", ".pred", ".pred_lower", ".pred_upper", outcome)
  take_columns(results, needed, "results")
  rows <- plain_rows(results)
  rows$.truth <- rows[[outcome]]
  rows$.task <- vec_group_id(rows[intersect(attr(results, "by"), names(rows))])
  rows$.repeat <- vec_group_id(rows$.origin)
  rows$.case <- vec_group_id(rows[intersect(c(".task", ".repeat", ".period"), names(rows))])
  attr(rows, "metrics") <- list(score_wape, score_mae, score_rmse)
  with_seconds(rows)
}

# Results as a plain data frame with the same attributes.
plain_rows <- function(results) {
  kept <- attributes(results)[setdiff(names(attributes(results)), c("names", "row.names", "class"))]
  exec(new_data_frame, .subset(results), n = nrow(results), !!!kept)
}

#' @export
comparable_rows.foretide_cv <- function(results, period) {
  outcome <- attr(results, "outcome")
  estimate <- if (is_class_outcome(outcome)) ".pred_class" else ".pred"
  needed <- c(".model", ".repetition", ".fold", ".row", outcome$name, estimate)
  columns <- take_columns(results, needed, "results")
  rows <- plain_rows(results)
  if (is_class_outcome(outcome)) {
    rows$.truth <- as_classes(outcome_codes(outcome, columns), outcome$levels)
    rows$.pred <- rows$.pred_class
    attr(rows, "metrics") <- list(score_log_loss, score_brier, score_roc_auc, score_accuracy)
  } else {
    rows$.truth <- as_number(columns[[outcome$name]], outcome$name)
    attr(rows, "metrics") <- list(score_rmse, score_mae)
  }
  rows$.task <- rows$.repeat <- vec_group_id(columns[c(".repetition", ".fold")])
  rows$.case <- vec_group_id(rows[c(".task", ".row")])
  with_seconds(rows)
}

with_seconds <- function(rows) {
  runs <- attr(rows, "runs")
  model <- vec_group_id(rows$.model)
  seconds <- tapply(runs$seconds, runs$.model, sum)[as.character(vec_unique(rows$.model))]
  rows$.seconds <- as.vector(seconds / tabulate(model))[model]
  rows
}

# For each of `series`, the seasonal naive forecast from the step `origin`, `horizon` steps ahead.
seasonal_naive <- function(memory, series, origin, horizon) {
  seen <- slice_history(memory, !is.na(outcome_values(memory)))
  timeline <- memory$timeline
  season <- function(series, step) {
    if (feels_clock_changes(timeline)) {
      step <- round(clock_seconds(time_at(timeline, series, step)) / timeline$size)
    }
    series * timeline$period + step %% timeline$period
  }
  wanted <- season(series, origin + horizon)
  in_season <- latest_row(season(seen$series, seen$step), seen$step, wanted, origin)
  outcome_values(seen)[in_season %|% latest_row(seen$series, seen$step, series, origin)]
}

# A list of comparable_rows(), one for each data set, with `.forecastable` and `.shared` added.
comparable_sets <- function(results, period) {
  if (!is_bare_list(results)) {
    return(list(with_shared_cases(comparable_rows(results, period))))
  }
  if (!is_named(results) || anyDuplicated(names(results))) {
    fail("argument", "A list of {.arg results} needs a distinct name for each data set.")
  }
  sets <- Map(results, names(results), f = function(one, name) {
    rows <- with_shared_cases(comparable_rows(one, period))
    rows$.data_set <- name
    rows
  })
  if (vec_unique_count(lapply(sets, function(rows) sort(as.character(unique(rows$.model))))) > 1L) {
    fail("argument", "Every data set in {.arg results} must have the same models.")
  }
  sets
}

with_shared_cases <- function(rows) {
  predicted <- !is.na(rows$.pred) & !is.na(rows$.truth)
  if (!any(predicted)) {
    fail("no_data", "No row of {.arg results} has both an outcome and a prediction.")
  }
  model <- vec_group_id(rows$.model)
  models_with <- function(used) tabulate(rows$.case[used], max(rows$.case))[rows$.case]
  rows$.forecastable <- models_with(predicted) > 0L
  done <- tabulate(model[predicted], max(model))
  competes <- done >= max(done) / 2
  rows$.shared <- competes[model] & models_with(predicted & competes[model]) >= sum(competes)
  rows
}
