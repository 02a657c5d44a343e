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
  history <- attr(results, "observed")
  needed <- c(".model", ".horizon", ".pred", ".pred_lower", ".pred_upper")
  roles <- c(history$key, history$index, history$outcome)
  columns <- take_columns(results, c(needed, roles), "results")
  rows <- structure(results, class = "data.frame")
  series <- match_keys(columns[history$key], history$keys)
  time <- conform_time(history$calendar, columns[[history$index]], history$index)
  step <- step_at(history$calendar, series, time)
  period <- period %||% history$calendar$period
  rows$.truth <- as_number(columns[[history$outcome]], history$outcome)
  rows$.task <- series
  rows$.repeat <- step - rows$.horizon
  rows$.case <- vec_group_id(data_frame(series, step, rows$.horizon, .name_repair = "minimal"))
  first <- vec_unique_loc(rows$.case)
  naive <- seasonal_naive(history, period, series[first], time[first], rows$.repeat[first])
  rows$.benchmark <- naive$forecast[rows$.case]
  rows$.scale <- naive$scale[rows$.case]
  with_seconds(rows)
}

#' @export
comparable_rows.foretide_cv <- function(results, period) {
  outcome <- attr(results, "outcome")
  estimate <- if (is_class_outcome(outcome)) ".pred_class" else ".pred"
  needed <- c(".model", ".repetition", ".fold", ".row", outcome$name, estimate)
  columns <- take_columns(results, needed, "results")
  rows <- structure(results, class = "data.frame")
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

# For each `time` in each `series`, from what was known at the step `origin`: the seasonal naive
# `forecast`, and the `scale` of that method's errors.
seasonal_naive <- function(history, period, series, time, origin) {
  history <- slice_history(history, in_time_order(history))
  history <- slice_history(history, !is.na(history$data[[history$outcome]]))
  y <- history$data[[history$outcome]]
  calendar <- history$calendar
  season <- function(series, time) {
    step <- step_at(calendar, series, time)
    if (feels_clock_changes(calendar)) step <- round(clock_seconds(time) / calendar$size)
    series * period + step %% period
  }
  latest <- latest_row(history$series, history$step, series, origin)
  seasons <- season(history$series, times_of(history))
  in_season <- latest_row(seasons, history$step, season(series, time), origin)
  mean_change <- function(lag) {
    changes <- abs(y - lag_by_time(history, y, lag))
    so_far <- function(x) unlist(lapply(vec_split(x, history$series)$val, cumsum))[latest]
    means <- so_far(changes %|% 0) / so_far(!is.na(changes))
    ifelse(means > 0, means, NA_real_) + 0
  }
  scale <- mean_change(period)
  if (anyNA(scale)) scale <- scale %|% mean_change(1)
  list(forecast = y[in_season %|% latest], scale = scale)
}

# For each of `wanted`, the last row of that `group` whose step is at most `until`; or NA.
latest_row <- function(group, step, wanted, until) {
  span <- diff(range(step, until)) + 1
  place <- group * span + step
  rows <- order(place, method = "radix")
  found <- c(NA, rows)[findInterval(wanted * span + until, place[rows]) + 1L]
  replace(found, which(group[found] != wanted), NA)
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
