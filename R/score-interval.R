#' Scores for prediction intervals
#'
#' @description
#' With \eqn{y} the truth, \eqn{l} and \eqn{u} the bounds and \eqn{\alpha} = 1 - `level`, each is a
#' mean over the rows:
#'
#' | Score | Of | Best |
#' |---|---|---|
#' | `score_coverage()` | Whether \eqn{l \le y \le u} | Near `level` |
#' | `score_width()` | \eqn{u - l} | Low, if the coverage holds |
#' | `score_interval()` | Winkler's \eqn{u - l + (2 / \alpha) \max(l - y, y - u, 0)} | Low |
#'
#' Only the interval score is fit to choose a model by: the true quantiles minimise it, whereas any
#' wide interval covers. All of them work inside `yardstick::metric_set()`.
#'
#' @inheritParams score_rmse
#' @param truth <[`tidy-select`][tidyselect::language]> A numeric column.
#' @param estimate Ignored. It lets these scores be called as the others are.
#' @param lower,upper <[`tidy-select`][tidyselect::language]> Numeric columns of bounds.
#' @param level A number between 0 and 1: the coverage that the interval aims at. A forecast or a
#'   backtest knows that of its own bounds.
#' @inherit score_rmse return
#' @family scores
#' @examples
#' past <- subset(chicago_rides, date < "2016-08-01")
#' future <- subset(chicago_rides, date >= "2016-08-01")
#' ahead <- fit(model_baseline(rides ~ 1), past, index = date, key = station) |>
#'   forecast(future, level = 0.9, quantile_levels = c(0.25, 0.75))
#' score_coverage(ahead, rides)
#' score_width(ahead, rides, by = station)
#' score_interval(ahead, rides, lower = .pred_q25, upper = .pred_q75, level = 0.5)
#' @name score_coverage
NULL

# Each gives a value for every row. `level` is evaluated only if it is needed.
interval_losses <- list(
  coverage = function(truth, lower, upper, level) as.double(truth >= lower & truth <= upper),
  width = function(truth, lower, upper, level) upper - lower,
  interval = function(truth, lower, upper, level) {
    upper - lower + 2 / (1 - level) * pmax(lower - truth, truth - upper, 0)
  }
)

interval_score <- function(name, direction = "minimize", range = c(0, Inf)) {
  score <- function(data, truth, estimate = NULL, na_rm = TRUE, case_weights = NULL, ...,
                    lower = ".pred_lower", upper = ".pred_upper", level = NULL, by = NULL) {
    columns <- list(truth = enquo(truth), lower = enquo(lower), upper = enquo(upper))
    rows <- score_rows(data, columns, na_rm, enquo(case_weights), enquo(by))
    crossed <- which(rows$lower > rows$upper)
    if (length(crossed) > 0L) {
      fail("argument", "{.arg lower} is above {.arg upper} in {name_rows(crossed)}.")
    }
    loss <- interval_losses[[name]]
    losses <- loss(rows$truth, rows$lower, rows$upper, level_of(data, rows, level))
    score_table(rows, paste0("score_", name), average(rows, losses))
  }
  new_score(score, direction, range)
}

level_of <- function(data, rows, level) {
  if (all(rows$names[c("lower", "upper")] == c(".pred_lower", ".pred_upper"))) {
    level <- level %||% attr(data, "level")
  }
  if (is.null(level)) {
    fail("argument", "{.arg level} is needed: the coverage that these bounds aim at, such as 0.9.")
  }
  check_probabilities(level, single = TRUE)
  level
}

#' @rdname score_coverage
#' @export
score_coverage <- interval_score("coverage", "maximize", c(0, 1))

#' @rdname score_coverage
#' @export
score_width <- interval_score("width")

#' @rdname score_coverage
#' @export
score_interval <- interval_score("interval")
