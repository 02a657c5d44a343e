#' Fit a model
#'
#' Estimates a specification on a table of one or many time series. Rows may come in any order.
#' Absent rows and `NA` outcomes are both treated as missing, never as zero. Rows with nothing in
#' them at all, which spreadsheets leave behind, are dropped.
#'
#' @section Time:
#' The index may hold dates, date-times, numbers or ISO 8601 text. Its step is inferred: any
#' multiple of a second, day or month. The step suggests the seasonal period: a day for data finer
#' than daily, 7 for daily, 52 for weekly, 12 for monthly, 4 for quarterly, and none for plain
#' numbers. Seasons follow the local clock through daylight saving.
#'
#' @section Series that can't be fitted:
#' A series that is constant, too short or otherwise unfit does not stop the others. It is
#' forecast by [model_baseline()] instead: the seasonal method if it has two full periods, and the
#' naive one if not. One warning names such series, and `.status` in [glance()] gives the reason.
#' Regressors that add nothing to the others in a series are dropped there, with one warning.
#'
#' @param object A specification, from a `model_*()` function.
#' @param data A data frame, a tsibble or a `ts`. The last two bring their own index and key; the
#'   index of a `ts` is called `time`.
#' @param index <[`tidy-select`][tidyselect::language]> The column of time stamps. Leave it out for
#'   a plain tabular fit, in the models that allow one.
#' @param key <[`tidy-select`][tidyselect::language]> The columns that tell series apart.
#' @param weights <[`tidy-select`][tidyselect::language]> A numeric column of case weights, in the
#'   models that take them.
#' @param event For an outcome of two [classes], the one of interest: a string, flag or number.
#' @param strict A flag. If `TRUE`, a series that can't be fitted is an error.
#' @param ... Not used.
#' @return A fitted model. It is plain data, and can be saved with [saveRDS()]. It keeps the
#'   columns of `data` that it uses, and no others.
#' @seealso [formulas], [limits], [workers], and [forecast()][forecast.foretide_fit] for the next
#'   step.
#' @examples
#' recent <- subset(chicago_rides, date >= "2016-01-01")
#' model_arima(rides ~ temp, order = c(1, 0, 0), seasonal = c(0, 1, 1)) |>
#'   fit(recent, index = date, key = station)
#' @export
fit.foretide_spec <- function(object, data, index = NULL, key = NULL, weights = NULL, ...,
                              event = NULL, strict = FALSE) {
  check_no_dots(...)
  check_flag(strict)
  input <- unpack_data(data, enquo(index), enquo(key), parse_outcome(object$formula)$name)
  input$weights <- select_columns(input$data, enquo(weights), "weights", single = TRUE)
  input$event <- event
  seal_fit(noting_dropped(fit_input(object, input, strict), input$dropped))
}

# fit(), once the columns are chosen. `input` is from unpack_data(), with `weights` and
# `event` added; and `whole` by fit_part().
fit_input <- function(spec, input, strict = FALSE) {
  UseMethod("fit_input")
}

#' @export
fit_input.default <- function(spec, input, strict = FALSE) {
  model <- prepare_model(spec, input)
  past <- past_panel(model)
  if (all(is.na(past$y))) {
    fail("no_data", c(
      "No row has both its outcome and all its regressors.",
      i = "Look for a regressor that is always missing, or a lag longer than the series."
    ))
  }
  model$engine <- engine_fit(model, past)
  report_fallbacks(model, strict)
  report_aliased(model)
  model
}

# Everything in a fitted model but its engine.
prepare_model <- function(spec, input) {
  spec <- specialise(spec, length(input$index) > 0L)
  check_roles(spec, input)
  outcome <- learn_outcome(spec, input)
  if (is_class_outcome(outcome)) spec <- for_classes(spec)
  roles <- c(input$key, input$index, outcome$name, input$weights)
  spec$formula <- expand_dot(spec$formula, setdiff(names(input$data), roles))
  spec <- freeze_spec(spec, names(input$data))
  blueprint <- draft_blueprint(spec, names(input$data), input$weights)
  blueprint$outcome <- outcome
  check_class_offset(spec, blueprint)
  data <- take_columns(input$data, union(roles, blueprint$columns), "data")
  history <- new_history(data, input$index, input$key)
  history$data <- with_checked_numbers(history$data, blueprint)
  if (all(is.na(history$data[[outcome$name]]))) {
    fail("no_data", "{.field {outcome$name}} is missing in every row.")
  }
  if (!is.null(input$period)) history$calendar$period <- input$period
  if (is_class_outcome(outcome)) blueprint$outcome <- with_seen_classes(outcome, history$data)
  blueprint <- train_blueprint(blueprint, history, spec$bindings)
  new_fit(spec, with_levels_of(blueprint, input$whole), history)
}

check_roles <- function(spec, input) {
  if (nrow(input$data) == 0L) {
    fail("no_data", "{.arg data} has no rows.")
  }
  if (length(input$index) == 0L && (!spec_can(spec, "tabular") || length(input$key) > 0L)) {
    fail("no_index", c(
      "{.arg index} is needed to place the rows in time.",
      i = "Name the column of time stamps, as in {.code fit(spec, data, index = date)}."
    ))
  }
  if (length(input$weights) > 0L && !spec_can(spec, "weights")) {
    fail("unsupported", "This {spec$title} model takes no {.arg weights}.")
  }
  roles <- c(input$index, input$key, parse_outcome(spec$formula)$name, input$weights)
  twice <- unique(roles[duplicated(roles)])
  if (length(twice) > 0L) {
    fail("column", "{.field {twice}} can be only one of the outcome, index, key and weights.")
  }
}

with_checked_numbers <- function(data, blueprint) {
  if (!is_class_outcome(blueprint$outcome)) {
    data[[blueprint$outcome$name]] <- checked_outcome(data, blueprint$outcome)
  }
  for (name in blueprint$weights) {
    data[[name]] <- as_number(data[[name]], name)
    rows <- which(is.na(data[[name]]) | data[[name]] < 0)
    if (length(rows) > 0L) {
      fail("weights", "{.field {name}} is missing or negative in {name_rows(rows)}.", rows = rows)
    }
  }
  data
}

report_aliased <- function(model) {
  aliased <- model$engine$aliased
  if (!any(aliased)) {
    return(invisible())
  }
  terms <- colnames(aliased)[colSums(aliased) > 0]
  series <- which(rowSums(aliased) > 0)
  caution("aliased", terms = terms, c(
    "Dropped {.field {terms}}, which add{?s/} nothing to the other terms.",
    i = if (length(series) < nrow(aliased)) "Only in {name_series(model$history$keys, series)}."
  ))
}
