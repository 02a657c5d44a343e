# The rows that a user gives a fitted model to calibrate on.

check_calibration_rows <- function(calibration) {
  if (!is.data.frame(calibration) || nrow(calibration) == 0L) {
    fail_argument(
      calibration, "calibration", "a data frame of rows that the model has not seen",
      hint = "To have rows held out for you, give the specification before fitting it."
    )
  }
}

# Errors on training rows are too small, and would give intervals that look right and are not.
check_unseen <- function(seen, rows) {
  shared <- intersect(names(seen), names(rows))
  if (length(shared) == 0L || length(shared) < length(seen)) {
    return(invisible())
  }
  # Where rows repeat by chance, a match proves nothing.
  seen <- as_table(seen[shared])
  sample <- vec_slice(as_table(rows)[shared], unique(round(seq(1, nrow(rows), length.out = 1000L))))
  matches <- tryCatch(mean(vec_in(sample, seen)), vctrs_error = function(cause) 0)
  if (matches > 0.5 && vec_unique_count(seen) > 0.9 * nrow(seen)) {
    fail("seen_rows", c(
      "Most rows of {.arg calibration} are ones that the model was fitted to.",
      i = "Its errors on those are too small. Calibrate on other rows."
    ))
  }
}

check_one_model <- function(results, arg) {
  if (inherits(results, "foretide_cv") && vec_unique_count(results[[".model"]] %||% 1) > 1L) {
    fail("argument", c(
      "{.arg {arg}} holds the predictions of several models.",
      i = "Keep one, as in {.code subset(results, .model == {quote_text(results$.model[[1]])})}."
    ))
  }
}

check_no_rows_yet <- function(calibration) {
  if (!is.null(calibration)) {
    fail("argument", c(
      "{.arg calibration} is for fitted models.",
      i = "A specification holds rows out for itself when it is fitted. See {.arg folds}."
    ))
  }
}

# `calibration` is rows that `model` has not seen, or the results of cross-validating its like.
held_out_from <- function(model, calibration) {
  history <- model$history
  if (inherits(calibration, "foretide_cv")) {
    check_one_model(calibration, "calibration")
    columns <- take_columns(calibration, probability_names(history$classes$levels), "calibration")
    return(new_held_out(history, calibration, unname(as.matrix(columns))))
  }
  check_calibration_rows(calibration)
  check_unseen(history$data, calibration)
  rows <- as_table(calibration)
  new_held_out(history, rows, class_probabilities(model, rows))
}
