# Class outcomes. To `name` and `transform`, the blueprint's outcome adds
#   levels  the label of every class, as predictions show them
#   seen    which of them have rows to learn from. Engines know only these, numbered from 1
#   event   with two levels, the number of the one that is of interest

max_classes <- 100L

# The outcome, with its classes if the model is to classify. `input$event` is the user's choice.
learn_outcome <- function(spec, input) {
  outcome <- parse_outcome(spec$formula)
  if (!is.null(input$whole)) {
    whole <- input$whole$outcome
    return(c(outcome, whole[intersect(c("levels", "event"), names(whole))]))
  }
  y <- take_columns(input$data, outcome$name, "data")[[1L]]
  if (!should_classify(spec, input, y)) {
    return(outcome)
  }
  if (outcome$transform != "identity") {
    fail("formula", "Can't take {.fn {outcome$transform}} of classes.")
  }
  levels <- class_levels(y, outcome$name)
  c(outcome, list(levels = levels, event = event_number(input$event, levels, y)))
}

should_classify <- function(spec, input, y) {
  left <- spec$formula[[2L]]
  able <- spec_can(spec, "classes") && length(input$index) == 0L
  asked <- is_call(left, "factor") || !is.null(input$event)
  if (asked && !able) {
    fail("unsupported", c(
      "This {spec$title} model takes no classes here.",
      i = "They need a model of tables, and no {.arg index}. See {.code ?classes}."
    ))
  }
  asked || able && is_symbol(left) && holds_classes(y)
}

holds_classes <- function(y) {
  if (!is.numeric(y)) {
    return(is.factor(y) || is.character(y) || is.logical(y))
  }
  ends <- suppressWarnings(range(y, na.rm = TRUE))
  all(ends == 0:1) && all(y == 0 | y == 1, na.rm = TRUE)
}

class_levels <- function(y, name) {
  check_not_text_numbers(if (is.factor(y)) factor(levels(y)) else y, name)
  if (!is.atomic(y) || NCOL(y) != 1L) {
    fail("column_type", "{.field {name}} must hold classes, not {.cls {class(y)}}.")
  }
  distinct <- if (is.logical(y)) c(FALSE, TRUE) else levels(y) %||% sort(unique(y))
  # read.csv() leaves an empty cell of text as "".
  levels <- setdiff(as.character(distinct), c("", NA))
  if ("class" %in% levels) {
    fail("column", "Rename {.val class} in {.field {name}}: it clashes with {.field .pred_class}.")
  }
  if (length(levels) > max_classes) {
    fail("too_many_levels", c(
      "{.field {name}} has {big_number(length(levels))} classes; the limit is {max_classes}.",
      i = "If it is a quantity, make it numeric. If not, merge its rarest classes."
    ))
  }
  levels
}

# A factor's event is its first level, as in yardstick. That of flags is TRUE, or 1.
event_number <- function(event, levels, y) {
  if (is.null(event)) {
    return(if (length(levels) == 2L) 1L + (!is.factor(y) && (is.logical(y) || all(levels == 0:1))))
  }
  if (length(levels) != 2L) {
    fail("argument", "{.arg event} is for two classes, and there {?is/are} {length(levels)}.")
  }
  if (!is_scalar_atomic(event) || !as.character(event) %in% levels) {
    fail_argument(event, "event", paste(quote_text(levels), collapse = " or "))
  }
  match(as.character(event), levels)
}

event_label <- function(outcome) {
  if (!is.null(outcome$event)) outcome$levels[[outcome$event]]
}

# The number of each value's class among `levels`.
class_codes <- function(y, levels, name) {
  codes <- if (is.factor(y)) {
    match(levels(y), levels)[y]
  } else {
    by_unique(y, function(distinct) match(as.character(distinct), levels))
  }
  new <- if (anyNA(codes)) setdiff(as.character(unique(y[is.na(codes)])), c("", NA, "NaN"))
  if (length(new) > 0L) {
    fail("new_level", c(
      "{.field {name}} has unknown classes: {enumerate(quote_text(new))}.",
      i = "The classes are {enumerate(quote_text(levels))}."
    ))
  }
  codes
}

outcome_codes <- function(outcome, data, arg = "data") {
  class_codes(take_columns(data, outcome$name, arg)[[1L]], outcome$levels, outcome$name)
}

with_seen_classes <- function(outcome, data) {
  outcome$seen <- which(tabulate(outcome_codes(outcome, data), length(outcome$levels)) > 0L)
  if (length(outcome$seen) < 2L) {
    fail("no_data", c(
      "{.field {outcome$name}} must have rows of two classes or more.",
      x = "It has only {.val {outcome$levels[outcome$seen]}}."
    ))
  }
  outcome
}

check_class_offset <- function(spec, blueprint) {
  n <- length(blueprint$outcome$levels)
  allowed <- n == 0L || n == 2L && spec_can(spec, "odds")
  if (!allowed && length(attr(blueprint$terms, "offset")) > 0L) {
    fail("formula", "With classes, an offset is only for a logistic regression on two of them.")
  }
}

is_class_outcome <- function(outcome) {
  !is.null(outcome$levels)
}

# The number of classes that the engine sees: 0 for a numeric outcome.
n_classes <- function(model) {
  length(model$blueprint$outcome$seen)
}

# Lets a model that classifies with another engine swap its specification for that one's.
for_classes <- function(spec) {
  UseMethod("for_classes")
}

#' @export
for_classes.default <- function(spec) {
  spec
}

# The total weight of each class among the rows of a panel.
class_totals <- function(past, n) {
  weights <- weights_of(past)
  vapply(seq_len(n), function(class) sum(weights[which(past$y == class)]), 0)
}

as_classes <- function(codes, levels) {
  structure(as.integer(codes), levels = levels, class = "factor")
}

probability_names <- function(levels) {
  paste0(".pred_", levels)
}
