# model_boost() without an index. It learns a `learner` and `nobs`.

boost_inputs <- function(panel) {
  x <- without_intercept(panel$x)
  if (ncol(x) == 0L) {
    fail("formula", "Without an {.arg index}, boosting needs at least one regressor.")
  }
  x
}

#' @export
engine_fit.foretide_boost_table_engine <- function(engine, past) {
  used <- vec_slice(past, counted_rows(past))
  if (nrow(used) < 2L) {
    fail("no_data", "Boosting needs two rows with an outcome and a weight above zero.")
  }
  rows <- list(x = boost_inputs(used), y = used$y)
  if (!is.null(used$weights)) rows$weights <- used$weights / mean(used$weights)
  # Sorted first, so that the order of the user's rows changes nothing.
  sorted <- vec_order(new_data_frame(rows))
  rows <- learner_rows(rows, sorted)
  held <- fifth_of(rows$y, used$group[sorted])
  validation <- learner_rows(rows, held)
  learner <- learner_fit(engine, learner_rows(rows, !held), validation)
  predicted <- cbind(learner_predict(engine, learner, validation$x))
  list(
    learner = learner_refit(engine, learner, rows), nobs = nrow(used),
    held_out = vec_slice(predicted, match(past$row, used$row[sorted][held]))
  )
}

# Classes each give up a fifth of their rows, rounded down, so all remain in the rest.
fifth_of <- function(y, group) {
  if (vec_unique_count(group %||% 1) > 1L) {
    return(deal_folds(y, 5L, group) == 2L)
  }
  strata <- if (is.integer(y)) split(seq_along(y), y) else list(seq_along(y))
  draw <- function(rows) rows[sample.int(length(rows), length(rows) %/% 5L)]
  seq_along(y) %in% unlist(lapply(strata, draw))
}

#' @export
engine_predict.foretide_boost_table_engine <- function(engine, past, targets, probs) {
  x <- boost_inputs(target_rows(past, targets))
  dist_of_matrix(cbind(learner_predict(engine, engine$learnt$learner, x)))
}

#' @export
for_classes.foretide_boost_table <- function(spec) {
  if (!is.null(spec$settings$loss)) {
    fail("argument", "{.arg loss} is for numeric outcomes. Classes are learnt by their log loss.")
  }
  spec
}
