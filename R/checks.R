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
