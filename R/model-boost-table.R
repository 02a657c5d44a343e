# model_boost() without an index. Its engine is a list of the `learner`, `nobs`, and its
# held_out_scores().

boost_inputs <- function(panel) {
  x <- without_intercept(panel$x)
  if (ncol(x) == 0L) {
    fail("formula", "Without an {.arg index}, boosting needs at least one regressor.")
  }
  x
}

#' @export
engine_fit.foretide_boost_table_fit <- function(model, past) {
  past <- observed_rows(past)
  n <- nrow(past)
  if (n < 2L) {
    fail("no_data", "Boosting needs two rows with an outcome and a weight above zero.")
  }
  x <- boost_inputs(past)
  rows <- list(x = x, y = past$y)
  if (!is.null(past$weights)) rows$weights <- past$weights / mean(past$weights)
  # Sorted first, so that the order of the user's rows changes nothing.
  rows <- learner_rows(rows, vec_order(new_data_frame(rows)))
  held_out <- fifth_of(rows$y)
  validation <- learner_rows(rows, held_out)
  learner <- learner_fit(model, learner_rows(rows, !held_out), validation)
  predicted <- cbind(learner_predict(model, learner, validation$x))
  c(
    list(learner = learner_refit(model, learner, rows), nobs = n),
    held_out_scores(predicted, new_data_frame(validation))
  )
}

# Classes each give up a fifth of their rows, rounded down, so all remain in the rest.
fifth_of <- function(y) {
  strata <- if (is.integer(y)) split(seq_along(y), y) else list(seq_along(y))
  draw <- function(rows) rows[sample.int(length(rows), length(rows) %/% 5L)]
  seq_along(y) %in% unlist(lapply(strata, draw))
}

#' @export
engine_fitted.foretide_boost_table_fit <- function(model, past) {
  with_sigma(learner_predict(model, model$engine$learner, boost_inputs(past)), model)
}

#' @export
engine_classify.foretide_boost_table_fit <- function(model, future) {
  learner_predict(model, model$engine$learner, boost_inputs(future))
}

#' @export
for_classes.foretide_boost_table <- function(spec) {
  if (!is.null(spec$settings$loss)) {
    fail("argument", "{.arg loss} is for numeric outcomes. Classes are learnt by their log loss.")
  }
  spec
}
