# A panel is what engines see: a data frame sorted by series and step, with the columns
#   row          the row in the history that it came from
#   series       an integer
#   step, time   absent for a tabular model
#   y            the outcome, transformed and less any offset. NA where it, or anything that
#                predicts it, is missing; and always in future rows. Classes are integers from 1
#   x            the design matrix, with an "(Intercept)" column unless the formula drops it
#   variables    in place of `x`, for a model that can take "variables": a data frame of them
#   complete     whether the row has all its regressors. A model that can take "missing" ones needs
#                only its offsets, and finds NA in `x`, `categories` and `extras`
#   categories   a data frame of the factors behind `x`
#   extras       a data frame of the values of `formula_parts()$extras`
#   offset, weights  absent unless used

past_panel <- function(model) {
  history <- model$history
  panel <- replay_blueprint(model, history)
  outcome <- model$blueprint$outcome
  y <- if (is_class_outcome(outcome)) {
    match(outcome_codes(outcome, history$data), outcome$seen)
  } else {
    transform_of(outcome)$forward(history$data[[outcome$name]]) - (panel$offset %||% 0)
  }
  panel$y <- replace(y, !panel$complete, NA)
  if (length(model$blueprint$weights) > 0L) {
    panel$weights <- history$data[[model$blueprint$weights]]
  }
  sort_panel(panel, history)
}

# `later` is a history of the future rows, without their outcome.
future_panel <- function(model, later) {
  UseMethod("future_panel")
}

#' @export
future_panel.default <- function(model, later) {
  n <- length(later$series)
  lagged <- "lag" %in% unlist(lapply(blueprint_code(model$blueprint), called_functions))
  context <- if (lagged) append_history(model$history, later) else later
  panel <- replay_blueprint(model, context, length(context$series) - n + seq_len(n))
  panel$y <- rep(NA_real_, n)
  sort_panel(panel, later)
}

sort_panel <- function(panel, history) {
  time <- if (has_index(history)) list(step = history$step, time = times_of(history))
  columns <- c(list(row = seq_along(history$series), series = history$series), time, panel)
  panel <- new_data_frame(columns)
  sorted <- in_time_order(history)
  if (is.unsorted(sorted)) vec_slice(panel, sorted) else panel
}

# Puts values that follow a panel's rows back in the order of the user's rows.
unsort <- function(values, panel) {
  if (is.unsorted(panel$row)) vec_slice(values, order(panel$row, method = "radix")) else values
}

# Evaluates the formula on `history`, and keeps `rows` (NULL for all).
replay_blueprint <- function(model, history, rows = NULL) {
  blueprint <- model$blueprint
  mask <- formula_mask(history, model$spec$bindings)
  n <- length(rows %||% history$series)
  evaluate <- function(code, label) {
    value <- evaluate_term(code, label, mask)
    if (!is.null(rows)) value <- vec_slice(value, rows)
    if (is.double(value)) check_finite(value, label)
    value
  }
  frame <- new_data_frame(n = n, Map(function(variable, label) {
    conform_variable(evaluate(variable$code, label), variable, label)
  }, blueprint$variables, names(blueprint$variables)))
  extras <- new_data_frame(Map(evaluate, blueprint$extras, names(blueprint$extras)), n = n)
  offsets <- .subset(frame, attr(blueprint$terms, "offset"))
  # A missing key names a series like any other.
  inputs <- c(frame, extras[!names(extras) %in% history$key])
  needed <- if (spec_can(model$spec, "missing")) offsets else inputs
  regressors <- if (spec_can(model$spec, "variables")) {
    list(variables = frame[setdiff(names(frame), names(offsets))])
  } else {
    list(x = design_matrix(blueprint$terms, frame))
  }
  c(
    regressors,
    list(
      complete = vec_detect_complete(new_data_frame(needed, n = n)),
      categories = frame[vapply(frame, is.factor, TRUE)], extras = extras
    ),
    if (length(offsets) > 0L) list(offset = as.vector(Reduce(`+`, offsets)))
  )
}

design_matrix <- function(terms, frame) {
  attr(frame, "terms") <- terms
  x <- stats::model.matrix(terms, frame)
  dimnames(x) <- list(NULL, colnames(x))
  attr(x, "assign") <- attr(x, "contrasts") <- NULL
  x
}

evaluate_term <- function(code, label, mask) {
  value <- if (is.symbol(code)) {
    eval(code, mask)
  } else {
    evaluating(eval(code, mask), label, code, mask)
  }
  if (!is.atomic(value) || NROW(value) != NROW(mask[[names(mask)[[1L]]]])) {
    fail("formula", "{.code {label}} must give one value for each row.")
  }
  if (is.matrix(value)) array(value, dim(value), list(NULL, colnames(value))) else value
}

# Text where numbers belong is the usual reason that a term fails, and has a clearer message. A
# NaN from log() or sqrt() would pass for a missing value, so it is an error too.
evaluating <- function(expr, label, code, mask) {
  withCallingHandlers(
    with_failure(expr, "formula", "Can't evaluate {.code {label}}."),
    error = function(cause) check_columns_behind(code, mask),
    warning = function(cause) {
      if (conditionMessage(cause) == gettext("NaNs produced", domain = "R")) {
        rows <- which(rowSums(as.matrix(is.nan(suppressWarnings(eval(code, mask))))) > 0)
        if (length(rows) > 0L) {
          fail("infinite", "{.code {label}} is not a number in {name_rows(rows)}.", rows = rows)
        }
      }
    }
  )
}

check_columns_behind <- function(code, mask) {
  for (name in intersect(all.vars(code), names(mask))) {
    check_not_text_numbers(mask[[name]], name)
  }
}

conform_variable <- function(value, variable, label) {
  if (!is.null(variable$levels)) {
    return(conform_category(value, variable, label))
  }
  if (is.character(value) || is.factor(value)) {
    check_not_text_numbers(value, label)
    fail("column_type", "{.field {label}} must be numeric, as it was in the fit.")
  }
  if (is.matrix(value)) value + 0 else as.double(unclass(value))
}

conform_category <- function(value, variable, label) {
  levels <- variable$levels
  if (is.numeric(value) && identical(levels, c("FALSE", "TRUE")) && all(value %in% c(0, 1, NA))) {
    value <- as.logical(value)
  }
  codes <- by_unique(value, function(distinct) match(as.character(distinct), levels))
  new <- unique(value[is.na(codes) & !is.na(value)])
  if (length(new) > 0L) {
    fail("new_level", c(
      "{.field {label}} has levels that the fit did not: {enumerate(quote_text(new))}.",
      i = "It had {enumerate(quote_text(levels))}. Recode the new ones, or fit again with them."
    ))
  }
  structure(codes, levels = levels, class = "factor", contrasts = variable$contrasts)
}

without_intercept <- function(x) {
  x[, colnames(x) != "(Intercept)", drop = FALSE]
}

weights_of <- function(rows) {
  rows$weights %||% rep(1, length(rows$y))
}

counted_rows <- function(past) {
  used <- which(!is.na(past$y) & (past$weights %||% 1) > 0)
  if (length(used) == 0L) {
    fail("no_data", "No row has an outcome, all its regressors and a weight above zero.")
  }
  used
}

# The steps from each series' first row to its last.
series_spans <- function(rows) {
  group_max(rows$step, rows$series) - group_min(rows$step, rows$series) + 1
}

# The step of each series' last usable outcome; -Inf for a series with none.
last_steps <- function(past, n) {
  seen <- !is.na(past$y)
  replace(rep(-Inf, n), past$series[seen], past$step[seen])
}

latest_rows <- function(past, n) {
  seen <- which(!is.na(past$y))
  replace(rep(NA_integer_, n), past$series[seen], seen)
}

observed_rows <- function(past) {
  used <- counted_rows(past)
  if (length(used) == nrow(past)) past else vec_slice(past, used)
}
