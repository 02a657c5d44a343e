# model_custom() for classes.

custom_probabilities <- function(engine, rows) {
  frozen <- engine$spec$functions$predict
  predict <- if (is.null(frozen)) foreign_probabilities else thaw_function(frozen)
  given <- with_failure(
    predict(engine$learnt$objects[[1L]], custom_rows(rows)),
    "custom", "The model failed to predict."
  )
  outcome <- engine$blueprint$outcome
  probabilities <- checked_predictions(
    by_class(given, outcome$levels[outcome$seen]), "probabilities", nrow(rows), n_classes(engine)
  )
  if (any(probabilities < 0, abs(rowSums(probabilities) - 1) > 1e-4, na.rm = TRUE)) {
    fail("custom", c(
      "The model must predict probabilities that add up to 1.",
      i = "To treat 0 and 1 as quantities, write {.code identity({as_code(outcome$name)})}."
    ))
  }
  probabilities
}

foreign_probabilities <- function(object, new_data) {
  if (inherits(object, "ranger")) {
    stats::predict(object, new_data)$predictions
  } else if (inherits(object, c("lm", "merMod", "glmmTMB"))) {
    foreign_predict(object, new_data)
  } else {
    stats::predict(object, new_data, type = "prob")
  }
}

by_class <- function(given, classes) {
  if (is.null(dim(given)) && is.numeric(given)) {
    # Some methods drop the dimensions of a single row.
    given <- if (length(classes) == 2L && !identical(names(given), classes)) {
      cbind(1 - given, given, deparse.level = 0L)
    } else {
      t(given)
    }
  }
  for (names in list(classes, probability_names(classes))) {
    if (all(names %in% colnames(given))) {
      return(given[, names, drop = FALSE])
    }
  }
  given
}
