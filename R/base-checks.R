max_horizon <- 100000

fail_argument <- function(x, arg, expected, hint = NULL) {
  shown <- if (is_bare_atomic(x) && length(x) <= 5L) deparse1(x) else paste0("<", class(x)[1], ">")
  fail("argument", c("{.arg {arg}} must be {expected}, not {shown}.", i = hint))
}

is_number <- function(x) {
  is.numeric(x) && length(x) == 1L && !is.na(x)
}

is_count <- function(x, min, max) {
  is_number(x) && x == trunc(x) && x >= min && x <= max
}

check_count <- function(x, min = 1, max = .Machine$integer.max, allow_null = FALSE,
                        arg = caller_arg(x)) {
  if (!is_count(x, min, max) && !(allow_null && is.null(x))) {
    most <- if (missing(max)) "up" else paste("to", big_number(max))
    fail_argument(x, arg, paste("a whole number from", min, most))
  }
}

check_flag <- function(x, allow_null = FALSE, arg = caller_arg(x)) {
  if (!is_bool(x) && !(allow_null && is.null(x))) {
    fail_argument(x, arg, "TRUE or FALSE")
  }
}

check_choice <- function(x, choices, arg = caller_arg(x)) {
  if (!is_string(x, choices)) {
    fail_argument(x, arg, paste("one of", toString(quote_text(choices))))
  }
}

check_probabilities <- function(x, single = FALSE, arg = caller_arg(x)) {
  if (!is.numeric(x) || anyNA(x) || any(x <= 0 | x >= 1) || single && length(x) != 1L) {
    expected <- paste(if (single) "a number" else "numbers", "between 0 and 1")
    fail_argument(x, arg, expected, hint = "Write 90% as 0.9.")
  }
}

# A misspelt argument would otherwise vanish into the generic's dots.
check_no_dots <- function(...) {
  if (...length() > 0L) {
    labels <- names(enquos(..., .named = TRUE))
    fail("argument", "{cli::qty(labels)}Unknown argument{?s}: {.arg {labels}}.")
  }
}

check_package <- function(package, purpose) {
  if (!requireNamespace(package, quietly = TRUE)) {
    fail("missing_package", c(
      "The {.pkg {package}} package is needed {purpose}.",
      i = "Install it with {.code install.packages(\"{package}\")}."
    ))
  }
}

check_between <- function(x, expected, min, max, closed = TRUE, arg = caller_arg(x)) {
  if (!is_number(x) || x < min || x > max || !closed && x %in% c(min, max)) {
    fail_argument(x, arg, expected)
  }
}

check_positive_number <- function(x, arg = caller_arg(x)) {
  if (!is.null(x) && !(is_number(x) && x > 0 && is.finite(x))) {
    fail_argument(x, arg, "a positive number")
  }
}

check_share <- function(x, arg = caller_arg(x)) {
  if (!is_number(x) || x <= 0 || x > 1) {
    fail_argument(x, arg, "a number above 0 and at most 1")
  }
}

check_named_amounts <- function(x, arg = caller_arg(x)) {
  if (!is.numeric(x) || !is_named(x) || anyDuplicated(names(x)) || !all(is.finite(x) & x >= 0)) {
    fail_argument(x, arg, "a named vector of numbers that are not negative")
  }
}

check_periods <- function(period) {
  in_range <- is.numeric(period) && isTRUE(all(period >= 1 & period <= max_horizon))
  if (!is.null(period) && !(in_range && length(period) %in% 1:5)) {
    expected <- paste("up to five numbers of steps from 1 to", big_number(max_horizon))
    fail_argument(period, "period", expected)
  }
}

check_spec <- function(x, arg = caller_arg(x)) {
  if (!inherits(x, "foretide_spec")) {
    fail_argument(x, arg, "a specification from a model_*() function")
  }
}

is_spec_list <- function(x) {
  is_bare_list(x) && all(vapply(x, inherits, TRUE, "foretide_spec"))
}

# For the package's own structures, which a user can break only by editing a fit.
check_same_size <- function(parts) {
  sizes <- list_sizes(parts)
  if (any(sizes != sizes[1L])) stop("Its parts have different numbers of rows.")
}
