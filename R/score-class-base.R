# What the scores of classes share: their levels, the event, and averages over classes.

#' Gather rows whose truth is a class
#'
#' @param estimate A quosure that chooses the predicted classes, or `NULL`.
#' @param probabilities A quosure that chooses columns of probabilities, or `NULL`.
#' @param event_level `"first"`, `"second"`, a class, or `NULL`.
#' @return The list from `score_rows()`, in which `truth` and `estimate` are numbers of `levels`.
#'   With two classes it has `event`. `chances` has the probabilities of each class, or of the event
#'   alone with `NULL` for the other.
#' @noRd
class_rows <- function(data, truth, estimate = NULL, probabilities = NULL, event_level = NULL,
                       na_rm = TRUE, case_weights = quo(NULL), by = quo(NULL)) {
  table <- as_table(data)
  choose <- function(column, arg) if (!is.null(column)) select_columns(table, column, arg, TRUE)
  labelled <- c(truth = choose(truth, "truth"), estimate = choose(estimate, "estimate"))
  if (!"truth" %in% names(labelled)) {
    fail("column", "{.arg truth} must name one column.")
  }
  chosen <- select_columns(table, probabilities %||% quo(NULL), "...")
  for (name in intersect(chosen, labelled)) {
    fail("column", "{.field {name}} can't be both classes and their probabilities.")
  }
  levels <- scored_levels(table[labelled], chosen)
  event <- scored_event(event_level, levels, table[[labelled[[1L]]]], chosen, attr(data, "event"))
  slots <- if (!is.null(probabilities)) probability_slots(chosen, levels, event)
  read <- function(x, name) {
    if (name %in% labelled) class_codes(x, levels, name) else read_numbers(x, name)
  }
  columns <- lapply(c(labelled, set_names(chosen, sprintf("p%d", slots))), new_quosure)
  rows <- score_rows(data, columns, na_rm, case_weights, by, read)
  chances <- lapply(sprintf("p%d", seq_along(levels)), function(name) rows[[name]])
  c(rows, list(levels = levels, event = event, chances = chances))
}

scored_levels <- function(columns, probabilities) {
  own <- Map(class_levels, columns, names(columns))
  levels <- if (is.factor(columns[[1L]])) {
    unique(unlist(own))
  } else {
    implied_levels(columns, unique(unlist(rev(own))), probabilities)
  }
  if (length(own) > 1L && all(lengths(own) > 1L) && !any(own[[1L]] %in% own[[2L]])) {
    fail("column_type", "{.field {names(columns)}} have no class in common.")
  }
  if (length(levels) < 2L) {
    fail("no_data", c(
      "{.field {names(columns)[[1]]}} must have two classes or more.",
      i = "If these rows lack some, make it a factor with every class as a level."
    ))
  }
  levels
}

# The truth is not a factor, and may lack a class that the predictions know of.
implied_levels <- function(columns, found, probabilities) {
  named <- sub("^\\.pred_", "", grep("^\\.pred_", probabilities, value = TRUE))
  if (is.numeric(columns[[1L]]) && all(found %in% 0:1) && length(named) <= 2L) {
    return(c("0", "1"))
  }
  if (length(named) > 1L && all(found %in% named)) found <- named
  if (any(vapply(columns, is.factor, TRUE)) || is.numeric(columns[[1L]])) found else sort(found)
}

scored_event <- function(event_level, levels, truth, probabilities, recorded) {
  if (length(levels) != 2L) {
    return(NULL)
  }
  named <- if (length(probabilities) == 1L) which(probability_names(levels) == probabilities)
  if (is.null(event_level)) {
    return(c(named, which(levels %in% recorded), event_number(NULL, levels, truth))[[1L]])
  }
  choices <- c("first", "second", levels)
  check_choice(as.character(event_level), choices, arg = "event_level")
  event <- 2L - match(as.character(event_level), choices) %% 2L
  if (any(named != event)) {
    caution("event", c(
      "{.field {probabilities}} is scored as the probability of {.val {levels[[event]]}}.",
      i = "Change the column or {.arg event_level}."
    ))
  }
  event
}

# The class of each column: by name where the names tell, and otherwise by position.
probability_slots <- function(columns, levels, event) {
  if (length(columns) == 1L && !is.null(event)) {
    return(event)
  }
  if (length(columns) != length(levels)) {
    fail("column", c(
      "{length(levels)} classes need as many columns of probabilities, not {length(columns)}.",
      i = if (!is.null(event)) "The event's column alone will do."
    ))
  }
  by_name <- match(columns, probability_names(levels))
  if (anyNA(by_name)) seq_along(levels) else by_name
}

choose_estimator <- function(estimator, rows, choices) {
  binary <- if (!is.null(rows$event)) "binary"
  estimator <- estimator %||% binary %||% choices[[1L]]
  check_choice(estimator, c(binary, choices))
  estimator
}

# The weight of the rows `among` with each of `codes`: a matrix of groups by classes.
class_counts <- function(rows, codes, among = TRUE) {
  n <- nrow(rows$keys)
  counted <- which(rows$group > 0L & among)
  cells <- rows$group[counted] + n * (codes[counted] - 1L)
  counts <- matrix(as.double(tabulate(cells, n * length(rows$levels))), n, length(rows$levels))
  if (length(rows$weights) > 0L) counts[counts > 0] <- sum_by(rows$weights[counted], cells)
  counts
}

# `values` and `support` are matrices of groups by classes. Undefined values are left out.
average_classes <- function(values, support, estimator, metric, levels) {
  undefined <- is.na(values) & rowSums(support) > 0
  if (any(undefined)) {
    caution("undefined_score", c(
      "{.fn {metric}} is undefined for {.val {levels[colSums(undefined) > 0]}}.",
      i = "It needs rows of a class, or predictions of one, that are not there.",
      i = if (ncol(values) > 1L) "The average is over the other classes."
    ))
  }
  weights <- (if (estimator == "macro_weighted") support else 1) * !is.na(values)
  rowSums(values * weights, na.rm = TRUE) / rowSums(weights)
}
