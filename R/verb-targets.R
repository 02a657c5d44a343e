# The rows to forecast: built or checked, placed in time, and made into a panel.

max_horizon <- 100000
max_future_rows <- 5e7

#' @param model A fitted model.
#' @param new_data A data frame, or `NULL` if `horizon` is given.
#' @param horizon A count of steps, or `NULL`.
#' @return A list of `data`, the user's rows; `panel`, all of them; and `usable`, which of the
#'   panel's rows an engine can predict.
#' @noRd
prepare_future <- function(model, new_data, horizon = NULL) {
  if (is.null(new_data) == is.null(horizon)) {
    fail("argument", "Give either {.arg new_data} or {.arg horizon}.")
  }
  if (is_number(new_data)) {
    fail_argument(new_data, "new_data", "a data frame", "For steps ahead, name {.arg horizon}.")
  }
  data <- if (is.null(horizon)) as_table(new_data) else build_future_rows(model, horizon)
  history <- model$history
  outcome <- model$blueprint$outcome$name
  known <- setdiff(intersect(model$blueprint$columns, names(data)), outcome)
  unknown <- setdiff(model$blueprint$columns, known)
  reach <- check_unknown_columns(model, unknown, built = !is.null(horizon))
  columns <- take_columns(data, union(c(history$key, history$index), known), "new_data")
  later <- locate_rows(history, columns, spec_can(model$spec, "new_series"))
  steps_ahead <- if (has_index(history)) checked_horizons(model, later, reach)
  panel <- future_panel(model, later)
  panel$horizon <- steps_ahead[panel$row]
  list(data = data, panel = panel, usable = usable_rows(model, panel))
}

build_future_rows <- function(model, horizon) {
  history <- model$history
  if (!has_index(history)) {
    fail("no_index", "A model fitted without an {.arg index} has no {.arg horizon}.")
  }
  check_count(horizon, max = min(max_horizon, max_future_rows %/% n_series(model)))
  series <- rep(seq_len(n_series(model)), each = horizon)
  time <- time_at(history$calendar, series, origin_steps(model)[series] + seq_len(horizon))
  rows <- vec_slice(history$keys, series)
  rows[[history$index]] <- restore_index(time, history$calendar)
  vec_slice(rows, !on_closed_day(model, series, time))
}

# Returns how far ahead each column that the future rows lack still allows a forecast.
check_unknown_columns <- function(model, unknown, built) {
  if (length(unknown) == 0L) {
    return(numeric())
  }
  mask <- formula_mask(model$history, model$spec$bindings)
  reach <- vapply(unknown, column_reach, 0, blueprint = model$blueprint, mask = mask)
  absent <- unknown[reach == 0]
  if (length(absent) > 0L) {
    fail("column", c(
      "The model needs future values of {.field {absent}}.",
      i = if (built) "Give them in {.arg new_data}, in place of {.arg horizon}.",
      i = if (!built) "{.arg new_data} has no such {cli::qty(absent)}column{?s}."
    ))
  }
  reach
}

checked_horizons <- function(model, later, reach) {
  horizon <- steps_after_origin(model, later, "For rows already seen, use {.fn augment}.")
  rows <- which(horizon > max_horizon)
  if (length(rows) > 0L) {
    fail("horizon", rows = rows, c(
      "Can't forecast more than {big_number(max_horizon)} steps ahead.",
      i = "Check {.field {later$index}} in {name_rows(rows)}."
    ))
  }
  if (length(reach) > 0L && any(horizon > min(reach))) {
    column <- names(which.min(reach))
    fail("horizon", c(
      "The lag of {.field {column}} allows forecasts up to {min(reach)} step{?s} ahead.",
      x = "These rows go {max(horizon)} steps ahead.",
      i = if (column == model$blueprint$outcome$name) {
        "Use a longer lag or autoregressive terms, or {.fn advance} the model as values arrive."
      } else {
        "Give its future values in {.arg new_data}."
      }
    ))
  }
  as.integer(horizon)
}

steps_after_origin <- function(model, later, hint) {
  origin <- origin_steps(model, nrow(later$keys))[later$series]
  rows <- which(later$step <= origin & later$series <= n_series(model))
  if (length(rows) > 0L) {
    first <- rows[[1L]]
    series <- later$series[[first]]
    fail("not_future", rows = rows, c(
      "{.arg new_data} must come after what the model has seen, unlike {name_rows(rows)}.",
      x = paste(
        "Row {first} is for {format(times_of(later)[first])},",
        "and {name_series(later$keys, series)}",
        "was observed until {format(time_at(later$calendar, series, origin[[first]]))}."
      ),
      i = hint
    ))
  }
  later$step - origin
}

usable_rows <- function(model, panel) {
  reason <- rep(NA_character_, nrow(panel))
  if (!spec_can(model$spec, "new_series")) {
    reason[has_unseen_category(model, panel)] <- "their series never had that kind of day or level"
  }
  if (has_index(model$history)) {
    closed <- on_closed_day(model, panel$series, panel$time)
    reason[closed] <- "their series was never observed on that day of the week"
  }
  if (!all(panel$complete)) {
    reason[!panel$complete] <- "a regressor, or an earlier row that a lag needs, is missing"
  }
  warn_no_forecast(panel$row, reason)
  is.na(reason)
}

warn_no_forecast <- function(rows, reason) {
  if (all(is.na(reason))) {
    return(invisible())
  }
  by_reason <- split(rows, reason)
  lines <- paste0("In ", vapply(by_reason, name_rows, ""), ", ", names(by_reason), ".")
  rows <- sort(rows[!is.na(reason)])
  caution("no_forecast", rows = rows, c(
    "{length(rows)} row{?s} can't be forecast, and {?is/are} {.code NA}.",
    as_bullets(lines, "x")
  ))
}

# A weekday that a series has passed at least twice without an observation is one it does not run.
on_closed_day <- function(model, series, time) {
  history <- model$history
  if (!isTRUE(steps_in(history$calendar, "day") >= 1)) {
    return(logical(length(series)))
  }
  # Rows without an outcome go in no series.
  past_series <- history$series * !is.na(outcome_values(model))
  n <- max(series, n_series(model))
  slot <- function(series, time) series * 7L - as.integer(local_weekday(time))
  open <- tabulate(slot(past_series, times_of(history)), 7L * n) > 0L
  closed <- !open[slot(series, time)]
  if (!any(closed)) {
    return(closed)
  }
  days <- local_days(times_of(history))
  span <- group_max(days, past_series, n) - group_min(days, past_series, n)
  closed & (span %|% 0)[series] >= 14
}

# A model fitted series by series knows only the levels that each series had. A flag that was never
# set is different: it is an all-zero column, dropped as aliased.
has_unseen_category <- function(model, panel) {
  is_flag <- vapply(panel$categories, function(x) identical(levels(x), c("FALSE", "TRUE")), TRUE)
  if (all(is_flag) || n_series(model) == 1L) {
    return(logical(nrow(panel)))
  }
  past <- past_panel(model)
  past <- vec_slice(past, !is.na(past$y))
  pairs <- function(rows, name) data_frame(series = rows$series, level = rows$categories[[name]])
  unseen <- lapply(names(which(!is_flag)), function(name) {
    !vec_in(pairs(panel, name), pairs(past, name))
  })
  Reduce(`|`, unseen)
}

# Runs `predict` on the usable rows, and returns its vectors and matrices with NA for the others.
predict_usable <- function(future, predict) {
  if (all(future$usable)) {
    return(predict(future$panel))
  }
  source <- replace(cumsum(future$usable), !future$usable, NA)
  lapply(predict(vec_slice(future$panel, future$usable)), vec_slice, source)
}
