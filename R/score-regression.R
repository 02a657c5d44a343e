#' Scores for point forecasts
#'
#' @description
#' With \eqn{y} the truth, \eqn{\hat y} the estimate and \eqn{e = \hat y - y}, and means weighted by
#' any case weights:
#'
#' | Score | Formula | In yardstick |
#' |---|---|---|
#' | `score_mse()` | \eqn{mean(e^2)} | |
#' | `score_rmse()` | \eqn{\sqrt{mean(e^2)}} | `rmse()` |
#' | `score_mae()` | \eqn{mean(abs(e))} | `mae()` |
#' | `score_bias()` | \eqn{mean(e)}: positive when forecasts are too high | minus `msd()` |
#' | `score_rsq()` | \eqn{cor(y, \hat y)^2} | `rsq()` |
#' | `score_mape()` | \eqn{100 \, mean(abs(e / y))} | `mape()` |
#' | `score_smape()` | \eqn{200 \, mean(abs(e) / (abs(y) + abs(\hat y)))} | `smape()` |
#' | `score_wape()` | \eqn{100 \, mean(abs(e)) / mean(abs(y))} | |
#'
#' In `score_smape()`, a right forecast of zero counts as no error. All of them work inside
#' `yardstick::metric_set()`.
#'
#' @param data A data frame. If it is grouped with `dplyr::group_by()`, each group gets a score.
#' @param truth,estimate <[`tidy-select`][tidyselect::language]> Numeric columns.
#' @param na_rm A flag. If `TRUE`, rows with a missing value are left out; if `FALSE`, they make the
#'   score `NA`.
#' @param case_weights <[`tidy-select`][tidyselect::language]> A numeric column of weights.
#' @param ... Ignored, so that a metric set can pass arguments meant for other scores.
#' @param by <[`tidy-select`][tidyselect::language]> Columns to group by, without dplyr.
#' @return A tibble with a row for each group: its columns, `.metric`, `.estimator` and `.estimate`.
#' @family scores
#' @examples
#' past <- subset(chicago_rides, date < "2016-08-01")
#' future <- subset(chicago_rides, date >= "2016-08-01")
#' ahead <- fit(model_baseline(rides ~ 1), past, index = date, key = station) |>
#'   forecast(future)
#'
#' score_rmse(ahead, rides, .pred)
#' score_wape(ahead, rides, .pred, by = station)
#' rbind(
#'   score_mse(ahead, rides, .pred), score_mae(ahead, rides, .pred),
#'   score_bias(ahead, rides, .pred), score_rsq(ahead, rides, .pred),
#'   score_mape(ahead, rides, .pred), score_smape(ahead, rides, .pred)
#' )
#' @name score_rmse
NULL

# `compute` is a function of the result of score_rows(), and gives a number for each group.
regression_score <- function(metric, compute, direction = "minimize", range = c(0, Inf)) {
  score <- function(data, truth, estimate, na_rm = TRUE, case_weights = NULL, ..., by = NULL) {
    columns <- list(truth = enquo(truth), estimate = enquo(estimate))
    rows <- score_rows(data, columns, na_rm, enquo(case_weights), enquo(by))
    score_table(rows, metric, compute(rows))
  }
  new_score(score, direction, range)
}

#' @rdname score_rmse
#' @export
score_rmse <- regression_score("score_rmse", function(rows) {
  sqrt(average(rows, (rows$estimate - rows$truth)^2))
})

#' @rdname score_rmse
#' @export
score_mse <- regression_score("score_mse", function(rows) {
  average(rows, (rows$estimate - rows$truth)^2)
})

#' @rdname score_rmse
#' @export
score_mae <- regression_score("score_mae", function(rows) {
  average(rows, abs(rows$estimate - rows$truth))
})

#' @rdname score_rmse
#' @export
score_bias <- regression_score(
  "score_bias", function(rows) average(rows, rows$estimate - rows$truth),
  direction = "zero", range = c(-Inf, Inf)
)

#' @rdname score_rmse
#' @export
score_rsq <- regression_score("score_rsq", direction = "maximize", range = c(0, 1), function(rows) {
  # Taking off one of a group's own values first leaves a constant column at exactly zero.
  one_row <- replace(integer(nrow(rows$keys) + 1L), rows$group + 1L, seq_along(rows$group))[-1L]
  one_row[one_row == 0L] <- NA
  centred <- function(x) {
    x <- x - by_row(rows, x[one_row])
    x - by_row(rows, average(rows, x))
  }
  truth <- centred(rows$truth)
  estimate <- centred(rows$estimate)
  spread <- sqrt(average(rows, truth^2)) * sqrt(average(rows, estimate^2))
  if (any(spread == 0, na.rm = TRUE)) {
    caution(
      "undefined_score", "R squared is {.code NA} where the truth or the estimate is constant."
    )
  }
  (average(rows, truth * estimate) / spread)^2
})

#' @rdname score_rmse
#' @export
score_mape <- regression_score("score_mape", function(rows) {
  zeros <- which(rows$truth == 0 & rows$group > 0L)
  if (length(zeros) > 0L) {
    caution("undefined_score", c(
      "MAPE divides by the truth, which is zero in {name_rows(zeros)}.",
      i = "WAPE ({.fn score_wape}) and MASE ({.fn score_mase}) allow zeros."
    ))
  }
  100 * average(rows, abs((rows$estimate - rows$truth) / rows$truth))
})

#' @rdname score_rmse
#' @export
score_smape <- regression_score("score_smape", range = c(0, 200), function(rows) {
  size <- pmax(abs(rows$truth) + abs(rows$estimate), .Machine$double.xmin)
  200 * average(rows, abs(rows$estimate - rows$truth) / size)
})

#' @rdname score_rmse
#' @export
score_wape <- regression_score("score_wape", function(rows) {
  size <- average(rows, abs(rows$truth))
  if (any(size == 0, na.rm = TRUE)) {
    caution("undefined_score", "WAPE is undefined where the truth is zero in every row.")
  }
  100 * average(rows, abs(rows$estimate - rows$truth)) / size
})
