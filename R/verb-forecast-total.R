#' Forecast a total, with an interval
#'
#' Adds up the forecasts for a month, a fiscal year or a whole system. The interval comes from the
#' totals of [sample paths][simulate.foretide_fit], which keep the errors' correlation over time and
#' across series. Adding the rows' own bounds would make it too wide, and treating the rows as
#' independent too narrow.
#'
#' For an interval that rests on the model's record and not on its assumptions, [conformalize()] it
#' with a `horizon` that covers the total.
#'
#' @param object A fitted model.
#' @param new_data,horizon The rows to add up, as in [forecast()][forecast.foretide_fit]: a data
#'   frame, or a whole number of steps.
#' @param by <[`tidy-select`][tidyselect::language]> Columns of those rows, with a total for each of
#'   their groups. By default there is one total.
#' @param per A string, to give a total for each `"day"`, `"week"` (from Monday), `"month"`,
#'   `"quarter"` or `"year"` too; or `NULL`.
#' @param year_start A whole number: the month in which years and quarters start, such as 7 for a
#'   fiscal year from July.
#' @param observed A flag: add the outcomes that the model has already seen in each period? This
#'   completes a year that is under way. `by` must then name only key columns.
#' @param level A number between 0 and 1: the coverage of the interval.
#' @param quantile_levels A numeric vector of probabilities, for further quantiles.
#' @param nsim A whole number of paths.
#' @return A tibble with a row for each total: the `by` columns, `.period` (its first day), `.rows`
#'   (how many were forecast), `.observed` (the part already seen), `.pred`, `.pred_lower` and
#'   `.pred_upper`. If `new_data` holds the outcome, its total is there too. A total is `NA` if any
#'   of its rows can't be forecast.
#' @examples
#' model <- model_baseline(rides ~ 1) |>
#'   conformalize(horizon = 35) |>
#'   fit(chicago_rides, index = date, key = station)
#' forecast_total(model, horizon = 28, level = 0.9)
#' forecast_total(model, horizon = 33, by = station, per = "month", observed = TRUE)
#' @export
forecast_total <- function(object, new_data = NULL, by = NULL, horizon = NULL, per = NULL,
                           year_start = 1, observed = FALSE, level = 0.95, quantile_levels = NULL,
                           nsim = 2000) {
  if (!inherits(object, "foretide_fit")) {
    fail_argument(object, "object", "a fitted model")
  }
  model <- open_fit(object)
  if (!is.null(model$history$classes)) fail("unsupported", "Can't add up classes.")
  check_probabilities(level, single = TRUE)
  check_probabilities(quantile_levels %||% numeric(), arg = "quantile_levels")
  check_count(year_start, max = 12)
  check_flag(observed)
  asked <- prepare_targets(model, new_data, horizon)
  check_count(nsim, min = 2, max = 1e6)
  labels <- take_columns(asked$data, select_columns(asked$data, enquo(by), "by"), "new_data")
  if (!is.null(per)) labels$.period <- period_start(later_of(asked$targets), per, year_start)
  totals <- vec_sort(vec_unique(labels))
  group <- vec_match(labels, totals)
  seen <- if (observed) observed_totals(model$history, totals, per, year_start) else 0
  probs <- c(interval_probs(level), quantile_probs(quantile_levels))
  outcome <- intersect(model$history$outcome, names(asked$data))
  sampler <- path_sampler(model, asked)
  values <- c(Map(as_number, asked$data[outcome], outcome), list(.pred = sampler$mean))
  values <- c(lapply(values, sum_by, group), path_quantiles(sampler, group, nsim, probs))
  counts <- list(.rows = tabulate(group, nrow(totals)), .observed = seen)[c(TRUE, observed)]
  structure(add_columns(totals, c(counts, lapply(values, `+`, seen))), level = level)
}

# Paths are drawn in batches, so that memory does not grow with their number. As for rows, a floor
# at zero never narrows an interval: it reaches at least as far as that of the paths as drawn.
path_quantiles <- function(sampler, group, nsim, probs) {
  batch <- max(least_paths, 5e6 %/% max(length(group), 1))
  sizes <- diff(unique(c(seq(0, nsim, by = batch), nsim)))
  totals <- lapply(cli::cli_progress_along(sizes, "Drawing paths"), function(i) {
    lapply(sampler$draw(sizes[[i]]), rowsum, group)
  })
  sorted <- function(read) sort_rows(do.call(cbind, lapply(totals, read)))
  own <- sorted(function(batch) batch$paths)
  own[is.na(own[, nsim]), ] <- NA
  drawn <- if (any(lengths(totals) > 1L)) sorted(function(batch) batch$drawn %||% batch$paths)
  least <- ifelse(sum_by(1 - sampler$floored, group) == 0, 0, -Inf)
  lapply(probs, function(p) {
    bound <- own[, ceiling(p * nsim)]
    if (is.null(drawn) || p == 0.5) {
      return(bound)
    }
    (if (p < 0.5) pmin else pmax)(bound, pmax(drawn[, ceiling(p * nsim)], least))
  })
}

# For each row of a history.
period_start <- function(history, per, year_start) {
  check_choice(per, c("day", "week", "month", "quarter", "year"))
  if (!has_index(history) || history$timeline$unit == "number") {
    fail("index_type", c(
      "{.arg per} needs an index of dates or times.",
      i = "Add a column that labels the periods, and name it in {.arg by}."
    ))
  }
  time <- times_of(history)
  if (per %in% c("day", "week")) {
    return(new_date(local_days(time) - (per == "week") * (local_weekday(time) - 1) %% 7))
  }
  month <- position(time, "month")
  length <- c(month = 1, quarter = 3, year = 12)[[per]]
  new_date(as.double(month_start(month - (month - year_start + 1) %% length)))
}

observed_totals <- function(history, totals, per, year_start) {
  by <- setdiff(names(totals), ".period")
  if (is.null(per) || !all(by %in% history$key)) {
    fail("argument", "{.arg observed} needs a {.arg per}, and only key columns in {.arg by}.")
  }
  labels <- history$data[by]
  labels$.period <- period_start(history, per, year_start)
  group <- factor(match_keys(labels, totals), seq_len(nrow(totals)))
  vapply(split(outcome_values(history), group), sum, 0, na.rm = TRUE, USE.NAMES = FALSE)
}
