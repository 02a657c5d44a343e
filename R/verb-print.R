#' Print and summarise a fitted model
#'
#' `print()` says what was fitted, to what, and how each series fared. `summary()` adds the
#' estimates and all the fit statistics.
#'
#' @param x,object A fitted model.
#' @param ... Not used.
#' @return `print()` returns the model, invisibly. `summary()` returns a list with the tibbles
#'   `coefficients` and `statistics`, from [tidy()][tidy.foretide_fit] and `glance()`.
#' @examples
#' clark <- subset(chicago_rides, station == "Clark/Lake" & date >= "2016-01-01")
#' model <- fit(model_arima(rides ~ temp), clark, index = date)
#' model
#' summary(model)
#' @export
print.foretide_fit <- function(x, ...) {
  model <- open_fit(x)
  cli::cat_line(describe_fit(model))
  statistics <- glance(model)
  shown <- c(model$history$key, "method", "sigma", "AICc", ".status")
  print_table(statistics[intersect(shown, names(statistics))])
  invisible(x)
}

#' @rdname print.foretide_fit
#' @export
summary.foretide_fit <- function(object, ...) {
  model <- open_fit(object)
  new_summary(model, coefficients = tidy(model), statistics = glance(model))
}

# Each table in `...` is printed under its name.
new_summary <- function(model, ...) {
  structure(list(...), description = describe_fit(model), class = "foretide_summary")
}

#' @export
print.foretide_summary <- function(x, ...) {
  cli::cat_line(attr(x, "description"))
  for (name in names(Filter(nrow, x))) {
    cli::cat_line("\n", toupper(substr(name, 1L, 1L)), chartr("_", " ", substring(name, 2L)), ":")
    print_table(x[[name]], most = 40L)
  }
  invisible(x)
}

describe_fit <- function(model) {
  history <- model$history
  rows <- paste(big_number(nrow(history$data)), "rows")
  if (has_index(history)) {
    span <- format(range(times_of(history)), trim = TRUE)
    rows <- sprintf(
      "%s series, %s from %s to %s in steps of %s",
      big_number(n_series(model)), rows, span[[1L]], span[[2L]], describe_step(history$calendar)
    )
  }
  classes <- if (n_classes(model) > 0L) describe_classes(model)
  c(paste0("<", model$spec$title, " model> ", deparse1(model$spec$formula)), rows, classes)
}

print_table <- function(table, most = 10L) {
  print(as.data.frame(utils::head(table, most)), digits = 4L, row.names = FALSE)
  if (nrow(table) > most) {
    cli::cat_line("... and ", big_number(nrow(table) - most), " more rows")
  }
}
