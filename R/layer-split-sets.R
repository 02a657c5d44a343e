# Conformal sets of classes. A row's score is minus the probability given to its true class. The
# model gains `conformal` as in conformal-table.R, where `by` may include the outcome.

conformalize_classes <- function(model, rows, options) {
  check_options_apply(options, "split", c("by", "calibration"), "classes")
  if (!is.null(options$symmetric)) {
    fail("argument", "{.arg symmetric} does not apply to classes.")
  }
  outcome <- model$blueprint$outcome
  conformal <- table_settings(options, rows)[c("method", "by")]
  truth <- outcome_codes(outcome, rows, "calibration")
  own <- class_probabilities(model, rows)[cbind(seq_along(truth), truth)]
  rows[[outcome$name]] <- outcome$levels[truth]
  model$conformal <- with_scores(conformal, rows, list(both = -own))
  model
}

class_sets <- function(model, probabilities, rows, level) {
  if (is.null(model$conformal)) {
    fail("unsupported", c("This model has no sets yet.", i = "Use {.fn conformalize} to add them."))
  }
  outcome <- model$blueprint$outcome
  n <- nrow(rows)
  # Each row is tried as each class, whose own scores it then meets if they are kept by class.
  labels <- take_columns(rows, setdiff(model$conformal$by, outcome$name), "new_data")
  tried <- vec_rep(labels, length(outcome$levels))
  tried[[outcome$name]] <- rep(outcome$levels, each = n)
  groups <- calibration_groups(model$conformal, tried, level, "no class can be ruled out")
  inside <- -probabilities <= group_margins(groups, "both", level)
  by_unique(inside, function(patterns) {
    lapply(vec_seq_along(patterns), function(i) {
      if (anyNA(patterns[i, ])) NA_character_ else outcome$levels[patterns[i, ]]
    })
  })
}
