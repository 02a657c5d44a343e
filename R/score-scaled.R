#' Scores scaled by each series' training data
#'
#' Each error is divided by the size of its own series' seasonal naive errors in the training rows,
#' so series of any size can be averaged together. With \eqn{e} the error and \eqn{d} the training
#' rows' changes over one period, `score_mase()` is \eqn{mean(abs(e) / mean(abs(d)))} and
#' `score_rmsse()` is \eqn{\sqrt{mean(e^2 / mean(d^2))}}. `yardstick::mase()` differs: by default it
#' takes its scale from the rows being scored.
#'
#' Changes are found by time stamp, so gaps are left out. A series with no two rows a period apart
#' is scaled by its changes over one step.
#'
#' @inheritParams score_rmse
#' @param training A fitted model or a data frame: the training rows. The result of
#'   [forecast()][forecast.foretide_fit] brings its own, and then this can be `NULL`.
#' @param index,key <[`tidy-select`][tidyselect::language]> The time and key columns of `training`,
#'   if it is a data frame.
#' @param period A whole number of steps, or `NULL` to take it from the index.
#' @inherit score_rmse return
#' @family scores
#' @examples
#' past <- subset(chicago_rides, date < "2016-08-01")
#' future <- subset(chicago_rides, date >= "2016-08-01")
#' ahead <- fit(model_baseline(rides ~ 1), past, index = date, key = station) |>
#'   forecast(future)
#' score_mase(ahead, rides, .pred)
#'
#' # Forecasts from anywhere else
#' future$guess <- 4000
#' score_rmsse(future, rides, guess, training = past, index = date, key = station)
#' @name score_mase
NULL

scaled_score <- function(metric, power) {
  score <- function(data, truth, estimate, na_rm = TRUE, case_weights = NULL, ..., by = NULL,
                    training = NULL, index = NULL, key = NULL, period = NULL) {
    check_count(period, allow_null = TRUE)
    columns <- list(truth = enquo(truth), estimate = enquo(estimate))
    rows <- score_rows(data, columns, na_rm, enquo(case_weights), enquo(by))
    history <- training_history(data, training, rows$names[["truth"]], enquo(index), enquo(key))
    series <- match_keys(take_columns(as_table(data), history$key, "data"), history$keys)
    scale <- naive_scale(history, period %||% history$calendar$period, power)[series]
    check_scale(scale, rows, series, history)
    scaled <- abs(rows$estimate - rows$truth)^power / scale
    score_table(rows, metric, average(rows, scaled)^(1 / power))
  }
  new_score(score, "minimize", c(0, Inf))
}

#' @rdname score_mase
#' @export
score_mase <- scaled_score("score_mase", power = 1)

#' @rdname score_mase
#' @export
score_rmsse <- scaled_score("score_rmsse", power = 2)

training_history <- function(data, training, truth, index, key) {
  history <- if (is.null(training)) {
    attr(data, "training")
  } else if (inherits(training, "foretide_fit")) {
    outcome_history(open_fit(training))
  } else {
    input <- unpack_data(training, index, key, truth)
    outcome_history(prepare_model(model_baseline(new_formula(sym(truth), 1)), input))
  }
  if (!has_index(history) || history$outcome != truth) {
    fail("no_training", c(
      "A scaled score needs the training values of {.field {truth}}, in time.",
      i = "Give the fitted model as {.arg training}.",
      i = "Or give the training rows, with their {.arg index} and any {.arg key}."
    ))
  }
  history
}

# For each series, the mean of its absolute changes over `period` steps, raised to `power`.
naive_scale <- function(history, period, power) {
  y <- history$data[[history$outcome]]
  change <- abs(y - lag_by_time(history, y, period))^power
  scale <- mean_by_group(change, history$series * !is.na(change), nrow(history$keys))
  if (period > 1 && anyNA(scale)) scale %|% naive_scale(history, 1, power) else scale
}

check_scale <- function(scale, rows, series, history) {
  unknown <- which(is.na(series) & rows$group > 0L)
  if (length(unknown) > 0L) {
    fail("new_series", "The training rows lack the series of {name_rows(unknown)}.", rows = unknown)
  }
  flat <- unique(series[!((scale > 0) %|% FALSE) & rows$group > 0L])
  if (length(flat) > 0L) {
    caution("undefined_score", series = flat, c(
      "The training rows show no change to scale by in {name_series(history$keys, flat)}.",
      i = "Leave out such series, or use {.fn score_wape}."
    ))
  }
}
