#' Fitted values and residuals
#'
#' A fitted value is the forecast of a row from the rows before it, with the parameters as
#' estimated. It is `NA` where there is nothing yet to forecast from, such as the first period of a
#' seasonally differenced series.
#'
#' @param x,object A fitted model.
#' @param new_data A data frame of later rows, or `NULL` for the rows seen so far.
#' @param type A string. `"response"` is the outcome less the fitted value. `"standardised"` is the
#'   error on the model's own scale over its predicted standard deviation.
#' @param ... Not used.
#' @return `augment()` gives a tibble of the rows seen so far, in the order they were given, with
#'   the columns that the model uses, `.fitted` and `.resid`. With `new_data` it gives those rows
#'   with `.pred`, and `.resid` if they hold the outcome. `fitted()` and `residuals()` give numeric
#'   vectors over the rows seen so far.
#' @examples
#' clark <- subset(chicago_rides, station == "Clark/Lake")
#' model <- fit(model_baseline(rides ~ 1), clark, index = date)
#' tail(augment(model))
#' tail(residuals(model, type = "standardised"))
#' @export
augment.foretide_fit <- function(x, new_data = NULL, ...) {
  check_no_dots(...)
  model <- open_fit(x)
  if (!is.null(new_data)) {
    return(augment_new_rows(model, as_table(new_data)))
  }
  data <- model$history$data
  for (index in model$history$index) {
    data[[index]] <- restore_index(data[[index]], model$history$calendar)
  }
  fitted <- stats::fitted(model)
  add_columns(data, list(.fitted = fitted, .resid = outcome_values(model) - fitted))
}

augment_new_rows <- function(model, data) {
  added <- stats::predict(model, data)
  outcome <- model$blueprint$outcome$name
  if (outcome %in% names(data)) {
    added$.resid <- as_number(data[[outcome]], outcome) - added$.pred
  }
  add_columns(data, added)
}

#' @rdname augment.foretide_fit
#' @importFrom stats fitted
#' @export
fitted.foretide_fit <- function(object, ...) {
  check_no_dots(...)
  model <- open_fit(object)
  past <- past_panel(model)
  unsort(outcome_mean(engine_fitted(model, past), model$blueprint$outcome, past$offset), past)
}

#' @rdname augment.foretide_fit
#' @importFrom stats residuals
#' @export
residuals.foretide_fit <- function(object, type = "response", ...) {
  check_no_dots(...)
  model <- open_fit(object)
  check_choice(type, c("response", "standardised"))
  if (type == "response") {
    return(outcome_values(model) - stats::fitted(model))
  }
  past <- past_panel(model)
  unsort(standardised_errors(model, past), past)
}

standardised_errors <- function(model, past) {
  fitted <- engine_fitted(model, past)
  errors <- past$y - fitted$mean
  ifelse(errors == 0, 0, errors / fitted$sd)
}
