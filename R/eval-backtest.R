#' Backtest models from rolling origins
#'
#' Repeats the past: at each origin a model sees the rows up to that time, forecasts the next
#' `horizon` steps, and is set beside what happened. Nothing after an origin reaches its forecasts,
#' except the regressors of the rows being forecast. Those are the true values, so a model that
#' uses the weather is tested as if it had a perfect weather forecast. The result says so when
#' printed.
#'
#' If a model fails at an origin, its forecasts there are `NA`, and the rest go on. One warning
#' reports the failures, and [glance()] lists them. A series is forecast from the first origin at
#' which it has been observed. Outcomes in a span that `events` says to ignore are `NA` in the
#' result, and so are not scored.
#'
#' @inheritParams fit.foretide_spec
#' @param specs A specification, or a named list of them with the same outcome.
#' @param horizon A whole number of steps to forecast from each origin.
#' @param origins A whole number of origins, of which the last lies `horizon` steps before the last
#'   outcome; or a vector of time stamps, each the last that a model sees. Write a single plain
#'   number as `I(100)` to mean a time.
#' @param step A whole number of steps between origins, when `origins` is a count.
#' @param level A number between 0 and 1: the coverage of the intervals.
#' @param quantile_levels A numeric vector of probabilities, as in
#'   [forecast()][forecast.foretide_fit].
#' @param window A whole number of steps to estimate on, for a sliding window; or `NULL` for all the
#'   rows up to the origin.
#' @param refit_every A whole number: estimate at every so many origins, and [advance()] at those
#'   between. With `Inf`, models are estimated again only if a new series appears.
#' @param align A string. With `"time"` all series share their origins. With `"series"` a count of
#'   origins is taken back from each series' own end, which suits unrelated series of different
#'   ages; a model that pools series may then see later times in other series.
#' @param per,by,year_start Give `per` or `by` to test totals in place of rows, grouped as in
#'   [forecast_total()]. `by = c()` gives one total for each origin.
#' @param x A backtest.
#' @return A tibble with a row for each model, origin and row forecast: `.model`, `.origin`, the
#'   columns of `data`, `.horizon` (steps since the origin), `.pred`, `.pred_lower` and
#'   `.pred_upper`. Pass it to [leaderboard()], [autoplot()][autoplot.foretide_backtest] or the
#'   `score_*()` functions.
#'
#'   With `per` or `by` each row is a total: `.model`, `.origin`, the `by` columns, `.period`,
#'   `.rows`, `.horizon` (of its last row), the outcome and the forecast. Rows whose outcome is
#'   missing are in neither sum.
#'
#'   `glance()` gives a row for each model and origin, with `estimated`, `seconds` and `.status`,
#'   which is `"ok"` or the error.
#' @examples
#' recent <- subset(chicago_rides, date >= "2015-01-01" & station %in% c("Clark/Lake", "Austin"))
#' specs <- list(
#'   naive = model_baseline(rides ~ 1, "naive"),
#'   arima = model_arima(rides ~ temp, order = c(1, 0, 0), seasonal = c(0, 1, 1))
#' )
#' results <- backtest(specs, recent, date, station, horizon = 14, origins = 8, refit_every = 4)
#' results
#' leaderboard(results)
#' @export
backtest <- function(specs, data, index = NULL, key = NULL, horizon, origins = 10, step = horizon,
                     level = 0.95, ..., quantile_levels = NULL, window = NULL, refit_every = 1,
                     align = "time", weights = NULL, events = NULL, holidays = NULL,
                     screen = NULL, per = NULL, by = NULL, year_start = 1) {
  check_no_dots(...)
  specs <- named_specs(specs)
  input <- unpack_data(data, enquo(index), enquo(key), shared_outcome(specs))
  input$weights <- select_columns(input$data, enquo(weights), "weights", single = TRUE)
  input <- c(input, list(events = events, holidays = holidays, screen = screen))
  check_flag(screen, allow_null = TRUE)
  if (missing(horizon)) {
    fail("argument", "{.arg horizon} is needed: the number of steps to forecast from each origin.")
  }
  check_probabilities(level, single = TRUE)
  check_probabilities(quantile_levels %||% numeric(), arg = "quantile_levels")
  if (!identical(refit_every, Inf)) check_count(refit_every)
  plan <- noting_dropped(
    plan_backtest(input, shared_outcome(specs), horizon, origins, step, window, align),
    input$dropped
  )
  probs <- c(interval_probs(level), quantile_probs(quantile_levels))
  if (!is.null(per) || !quo_is_null(enquo(by))) {
    check_count(year_start, max = 12)
    by <- select_columns(input$data, enquo(by), "by")
    grouping <- list(by = by, per = per, year_start = year_start)
    plan <- plan_totals(plan, input$data, grouping)
  }
  specs <- lapply(specs, calibrated_to, horizon)
  runs <- if (uses_workers()) {
    backtest_on_workers(specs, input, plan$origins, probs, refit_every)
  } else {
    Map(specs, names(specs), f = function(spec, name) {
      run_backtest(spec, name, input, plan$origins, probs, refit_every)
    })
  }
  report_runs(runs, "origin")
  if (!is.null(plan$totals)) {
    return(new_total_backtest(runs, plan, level))
  }
  new_backtest(runs, input, plan, level)
}

named_specs <- function(specs) {
  if (inherits(specs, "foretide_spec")) specs <- list(specs)
  if (!is_spec_list(specs) || length(specs) == 0L) {
    fail_argument(specs, "specs", "a specification from a model_*() function, or a list of them")
  }
  titles <- vapply(specs, function(spec) {
    paste0(if (!is.null(spec$conformal)) "Conformal ", spec$title)
  }, "")
  names <- ifelse(names2(specs) == "", titles, names2(specs))
  repeated <- unique(names[duplicated(names)])
  if (length(repeated) > 0L) {
    fail("argument", "{.arg specs} needs distinct names, but repeats {.val {repeated}}.")
  }
  set_names(specs, names)
}

calibrated_to <- function(spec, horizon) {
  if (!is.null(spec$conformal) && is.null(spec$conformal$horizon)) {
    spec$conformal$horizon <- horizon
  }
  if (inherits(spec, c("foretide_ensemble", "foretide_auto"))) {
    spec$settings$horizon <- spec$settings$horizon %||% horizon
  }
  spec
}

# The result of run_trials(), with the `regressors` whose true future values the model read.
run_backtest <- function(spec, name, input, origins, probs, refit_every) {
  estimated <- logical(length(origins))
  regressors <- NULL
  trial <- function(i, previous) {
    origin <- origins[[i]]
    estimated[[i]] <<- is.null(previous) || (i - 1) %% refit_every == 0 || origin$has_new_series
    result <- forecast_origin(spec, if (!estimated[[i]]) previous$model, input, origin, probs)
    regressors <<- regressors %||% regressors_read(result$model)
    result
  }
  sizes <- vapply(origins, function(origin) max(origin$total %||% length(origin$test), 0L), 0L)
  run <- run_trials(paste("Backtesting", name), lapply(origins, `[[`, "seed"), sizes, trial)
  run$log <- data_frame(estimated = estimated, run$log)
  c(run, list(regressors = regressors))
}

# A model is estimated afresh every `refit_every` origins, so the run can be cut there.
backtest_on_workers <- function(specs, input, origins, probs, refit_every) {
  blocks <- worker_shares(split(origins, (seq_along(origins) - 1) %/% refit_every))
  shares <- lapply(blocks, unlist, recursive = FALSE, use.names = FALSE)
  tasks <- Map(specs, names(specs), f = function(spec, name) {
    spec <- self_contained(spec, names(input$data))
    lapply(shares, function(share) list(spec, name, input, share, probs, refit_every))
  })
  parts <- on_workers(run_backtest, unlist(tasks, recursive = FALSE, use.names = FALSE))
  runs <- split(parts, rep(seq_along(specs), each = length(shares)))
  set_names(lapply(runs, join_runs), names(specs))
}

join_runs <- function(parts) {
  gather <- function(name) do.call(c, lapply(parts, `[[`, name))
  warnings <- gather("warnings")
  list(
    warnings = warnings[!duplicated(names(warnings))],
    error = Find(Negate(is.null), lapply(parts, `[[`, "error")),
    predictions = stack_runs(parts, "predictions"), log = stack_runs(parts, "log"),
    regressors = unique(gather("regressors"))
  )
}

# `model` stands at the origin before, or is NULL if it is to be estimated.
forecast_origin <- function(spec, model, input, origin, probs) {
  on_rows <- function(rows, work) naming_rows(work(vec_slice(input$data, rows)), rows)
  if (is.null(model)) {
    model <- on_rows(origin$train(), function(data) {
      fit_task(plan_task(spec, replace(input, "data", list(data))))
    })
  } else if (length(origin$new) > 0L) {
    model <- on_rows(origin$new, function(data) advance(model, data))
  }
  predictions <- on_rows(origin$test, function(data) {
    if (is.null(origin$total)) {
      return(prediction_columns(model, prepare_targets(model, data), probs))
    }
    predicted_totals(model, data, origin$total, probs)
  })
  list(model = model, predictions = predictions)
}

regressors_read <- function(model) {
  history <- model$history
  read <- blueprint_columns(layer_blueprints(model$tree))
  setdiff(read, c(history$index, history$key, history$outcome))
}

new_backtest <- function(runs, input, plan, level) {
  rows <- plan$rows
  front <- for_each_run(rows[".origin"], runs)
  back <- c(list(.horizon = rep(rows$.horizon, length(runs))), stack_runs(runs, "predictions"))
  data <- input$data[!names(input$data) %in% c(names(front), names(back))]
  data <- without_ignored(data, plan$history)
  results <- as_tidy(c(front, vec_slice(data, rep(rows$row, length(runs))), back))
  new_results(
    results, "foretide_backtest", new_memory(plan$history, rolling = TRUE),
    level = level, runs = run_log(runs, plan), regressors = run_regressors(runs)
  )
}

run_log <- function(runs, plan) {
  as_tidy(c(for_each_run(data_frame(.origin = plan$labels), runs), stack_runs(runs, "log")))
}

run_regressors <- function(runs) {
  unique(unlist(lapply(runs, `[[`, "regressors")))
}

#' @rdname backtest
#' @export
glance.foretide_backtest <- function(x, ...) {
  check_no_dots(...)
  attr(x, "runs")
}

#' @export
print.foretide_backtest <- function(x, ...) {
  NextMethod()
  print_regressor_note(attr(x, "regressors"))
  invisible(x)
}

print_regressor_note <- function(regressors) {
  if (length(regressors) > 0L) {
    cli::cat_line("# The forecasts used the true future values of ", enumerate(regressors), ".")
  }
}
