#' Make a specification
#'
#' @param family A character vector of model families, most specific first. `"arima"` gives the
#'   specification the class `foretide_arima` and its fits `foretide_arima_fit`.
#' @param title A string that names the model to users.
#' @param formula A two-sided formula.
#' @param settings A named list of checked settings.
#' @param can A character vector of what the model can do beyond forecasting the series it saw:
#'   `"tabular"` (fit without an index), `"weights"`, `"new_series"` (forecast an unseen key),
#'   `"classes"` (see `engine_classify()`), `"missing"` (use rows with missing regressors),
#'   `"odds"` (add an offset to an event's log odds).
#' @noRd
new_spec <- function(family, title, formula, settings = list(), can = character()) {
  if (!is_formula(formula, lhs = TRUE)) {
    fail_argument(formula, "formula", "a formula with an outcome, such as rides ~ 1")
  }
  parse_outcome(formula)
  structure(
    list(title = title, formula = formula, settings = settings, can = can),
    class = c(paste0("foretide_", family), "foretide_spec")
  )
}

# Lets a model that works one way on a table and another on a series choose, once fit() knows which.
specialise <- function(spec, has_index) {
  UseMethod("specialise")
}

#' @export
specialise.default <- function(spec, has_index) {
  spec
}

# For a model that is being fitted to a table, though it can also forecast.
check_no_series_settings <- function(spec) {
  settings <- spec$settings[c("holidays", "events", "horizon", "period", "gru")]
  idle <- names(Filter(function(x) !is.null(x) && !isFALSE(x), settings))
  if (length(idle) > 0L) {
    fail("no_index", "{.arg {idle}} need{?s/} a time: give {.fn fit} an {.arg index}.")
  }
}

spec_can <- function(spec, ability) {
  ability %in% spec$can
}

#' @export
print.foretide_spec <- function(x, ...) {
  settings <- Filter(Negate(is.null), x$settings)
  cli::cat_line("<", x$title, " specification> ", deparse1(x$formula))
  cli::cat_line(sprintf("  %s = %s", names(settings), vapply(settings, format_setting, "")))
  invisible(x)
}

format_setting <- function(value) {
  if (is_bare_atomic(value)) deparse1(value, control = NULL) else paste0("<", class(value)[1], ">")
}
