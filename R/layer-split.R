# A conformal table model is one of our fits, or a list that holds another package's as `model`,
# with `conformal` added: the user's options, and
#   by, groups  the grouping columns, and a data frame of their values
#   scores      for each group, a list of `both`, or of `upper` and `lower`: how far each outcome
#               fell beyond the model's band on that side, over the size expected of it
#   sizes       what predicts that size, if anything does
# and for CV+ and jackknife+ the parts in conformal-plus.R.

fit_conformal_table <- function(spec, input, options, strict) {
  plus <- is_plus(options)
  check_table_options(options, if (!plus) "calibration")
  if (plus) {
    return(conformalize_plus(fit_input(spec, input, strict), input$data, options))
  }
  candidates <- rows_to_hold_out(prepare_model(spec, input))
  size <- options$calibration %||% 0.25
  n <- if (size < 1) ceiling(size * length(candidates)) else size
  if (n >= length(candidates)) {
    fail("no_data", "Can't hold out {n} of {length(candidates)} row{?s} and still fit.")
  }
  held_out <- candidates[seq_len(n)]
  rows <- vec_slice(input$data, held_out)
  input$data <- vec_slice(input$data, -held_out)
  conformalize_split(fit_input(spec, input, strict), rows, options)
}

# The complete rows in a random order, less one of each level, which the fit must have seen.
rows_to_hold_out <- function(model) {
  past <- past_panel(model)
  # Sorted first, so that the order of the user's rows does not change the draw.
  regressors <- past$x %||% data.matrix(past$variables)
  rows <- order(past$y, rowSums(regressors, na.rm = TRUE), na.last = NA, method = "radix")
  rows <- rows[sample.int(length(rows))]
  categories <- c(past$categories, if (n_classes(model) > 0L) list(past$y))
  firsts <- unlist(lapply(categories, function(level) rows[!duplicated(level[rows])]))
  setdiff(rows, firsts)
}

check_table_options <- function(options, allowed = NULL) {
  method <- options$method %||% "split"
  own <- switch(method,
    split = "normalise",
    cqr = c("normalise", "band"),
    cv_plus = "folds"
  )
  subject <- if (method %in% table_methods) sprintf("a table with method \"%s\"", method)
  check_options_apply(options, table_methods, c("by", own, allowed), subject %||% "a table")
}

check_calibration_rows <- function(calibration) {
  if (!is.data.frame(calibration) || nrow(calibration) == 0L) {
    fail_argument(
      calibration, "calibration", "a data frame of rows that the model has not seen",
      hint = "To have rows held out for you, conformalize the specification before fitting it."
    )
  }
}

conformalize_table <- function(model, calibration, options) {
  ours <- inherits(model, "foretide_fit")
  check_table_options(options, if (!ours) c("outcome", "predict"))
  if (is_plus(options)) {
    if (!ours || !is.null(calibration)) {
      fail("unsupported", c(
        "{.val {options$method}} fits the model again on its own rows.",
        i = "Give a foretide model and no {.arg calibration}. {.fn model_custom} wraps any other."
      ))
    }
    return(conformalize_plus(model, model$history$data, options))
  }
  check_calibration_rows(calibration)
  check_unseen(model, calibration)
  conformalize_split(model, as_table(calibration), options)
}

# Errors on training rows are too small, and would give intervals that look right and are not.
check_unseen <- function(model, rows) {
  seen <- if (inherits(model, "foretide_fit")) model$history$data else foreign_rows(model, rows)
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

conformalize_split <- function(model, rows, options) {
  if (inherits(model, "foretide_classifier")) {
    return(conformalize_classes(model, rows, options))
  }
  conformal <- table_settings(options, rows)
  band <- model_band(model, rows, conformal)
  truth <- model_truth(model, rows, options$outcome)
  upper <- truth - band$upper
  lower <- if (conformal$method == "cqr") band$lower - truth
  if (!is.null(options$normalise)) {
    rows$.pred <- band$.pred
    learnt <- learn_sizes(options$normalise, rows, abs(truth - band$centre))
    conformal$sizes <- learnt$sizes
    size <- replace(expected_sizes(learnt$sizes, rows), learnt$spent, NA)
    upper <- upper / size
    if (!is.null(lower)) lower <- lower / size
  }
  as_conformal_table(model, with_scores(conformal, rows, side_scores(conformal, upper, lower)))
}

table_settings <- function(options, rows) {
  selection <- options$by
  by <- if (!is.null(selection)) {
    select_columns(rows, new_quosure(selection$code, thaw_bindings(selection$bindings)), "by")
  }
  list(
    method = options$method %||% "split", symmetric = options$symmetric %||% TRUE,
    band = options$band %||% 0.9, predict = options$predict, by = as.character(by)
  )
}

# `lower` is NULL where the band is a point, and so would be the negative of `upper`.
side_scores <- function(conformal, upper, lower = NULL) {
  if (!conformal$symmetric) {
    return(list(upper = upper, lower = lower %||% -upper))
  }
  list(both = if (is.null(lower)) abs(upper) else pmax(upper, lower))
}

with_scores <- function(conformal, rows, scores) {
  scores <- new_data_frame(scores)
  labels <- take_columns(rows, conformal$by, "calibration")
  if (anyNA(scores[[1L]])) {
    labels <- vec_slice(labels, !is.na(scores[[1L]]))
    scores <- vec_slice(scores, !is.na(scores[[1L]]))
  }
  if (nrow(scores) == 0L) {
    fail("no_data", "No calibration row has both an outcome and a prediction.")
  }
  if (ncol(labels) == 0L) {
    return(c(conformal, list(groups = new_data_frame(n = 1L), scores = list(scores))))
  }
  groups <- vec_split(scores, labels)
  c(conformal, list(groups = groups$key, scores = groups$val))
}

as_conformal_table <- function(model, conformal) {
  if (!inherits(model, "foretide_fit")) {
    model <- list(format = fit_format, model = model)
    class(model) <- "foretide_conformal_foreign"
  }
  model$conformal <- conformal
  structure(model, class = c("foretide_conformal_table", class(model)))
}

#' What a model says of some rows, on the scale where it is calibrated
#'
#' @return A list of `centre`; `lower` and `upper`, which are the centre unless the method is CQR;
#'   and `.pred`, on the outcome's own scale.
#' @noRd
model_band <- function(model, rows, conformal) {
  probs <- if (conformal$method == "cqr") unname(interval_probs(conformal$band)) else numeric()
  if (inherits(model, "foretide_fit")) {
    return(own_band(model, prepare_future(model, rows), probs))
  }
  offered <- list(quantile_levels = if (length(probs) > 0L) probs else 0.5)
  given <- call_predict(conformal$predict, model, rows, offered)
  if (length(probs) > 0L && is.null(given$quantiles) && is.null(given$sd)) {
    given$quantiles <- with_failure(
      foreign_quantiles(model, rows, probs), "custom", "The model failed to predict quantiles."
    )
  }
  as_band(given, given$mean, probs)
}

own_band <- function(model, future, probs) {
  panel <- future$panel
  given <- predict_usable(future, function(rows) {
    engine_forecast(model, past_panel(model), rows, probs)
  })
  band <- as_band(given, outcome_mean(given, model$blueprint$outcome, panel$offset), probs)
  band[-1L] <- lapply(band[-1L], `+`, panel$offset %||% 0)
  band
}

as_band <- function(prediction, mean, probs) {
  centre <- prediction$mean
  if (length(probs) == 0L) {
    return(list(.pred = mean, centre = centre, lower = centre, upper = centre))
  }
  ends <- unname(prediction$quantiles %||% normal_quantiles(centre, prediction$sd, probs))
  list(.pred = mean, centre = centre, lower = ends[, 1L], upper = ends[, 2L])
}

model_truth <- function(model, rows, outcome) {
  if (inherits(model, "foretide_fit")) {
    outcome <- model$blueprint$outcome
    values <- checked_outcome(take_columns(rows, outcome$name, "calibration"), outcome)
    return(transform_of(outcome)$forward(values))
  }
  code <- outcome %||% foreign_outcome(model)
  label <- as_label(code)
  values <- with_failure(
    eval_tidy(code, rows, baseenv()), "column", "Can't find {.code {label}} in {.arg calibration}."
  )
  if (is_string(values, names(rows))) values <- rows[[values]]
  if (length(values) != nrow(rows)) {
    fail("column", "{.code {label}} must give one value for each row of {.arg calibration}.")
  }
  as_number(values, label)
}

frozen_normaliser <- function(normalise) {
  if (is.null(normalise) || isFALSE(normalise)) {
    return(NULL)
  }
  if (is.function(normalise)) {
    return(list(given = freeze_function(normalise)))
  }
  if (isTRUE(normalise)) normalise <- new_formula(NULL, quote(.pred + I(.pred^2)), baseenv())
  if (!is_formula(normalise, lhs = FALSE)) {
    fail_argument(normalise, "normalise", "TRUE, a one-sided formula or a function")
  }
  # The root of an error's size is near enough normal for least squares.
  list(spec = model_linear(new_formula(quote(sqrt(.size)), f_rhs(normalise), f_env(normalise))))
}

# The rows that teach the sizes are `spent`: their scores would be too small to calibrate on.
learn_sizes <- function(normaliser, rows, errors) {
  if (is.null(normaliser$spec)) {
    return(list(sizes = normaliser))
  }
  rows$.size <- errors
  input <- list(data = rows, index = character(), key = character(), weights = character())
  candidates <- rows_to_hold_out(prepare_model(normaliser$spec, input))
  spent <- setdiff(seq_along(errors), candidates[seq_len(2 * length(candidates) %/% 3)])
  input$data <- vec_slice(rows, spent)
  model <- suppressWarnings(fit_input(normaliser$spec, input), classes = "foretide_warning_aliased")
  least <- max(mean(errors[spent], na.rm = TRUE) / 10, .Machine$double.xmin)
  list(sizes = list(model = model, least = least), spent = spent)
}

expected_sizes <- function(sizes, rows) {
  if (!is.null(sizes$model)) {
    predicted <- suppressWarnings(stats::predict(sizes$model, rows), "foretide_warning_no_forecast")
    return(pmax(predicted$.pred, sizes$least))
  }
  size <- with_failure(thaw_function(sizes$given)(rows), "custom", "{.arg normalise} failed.")
  valid <- is.numeric(size) && all(size > 0 & size < Inf, na.rm = TRUE)
  if (!valid || length(size) != nrow(rows)) {
    fail("argument", "{.arg normalise} must give a positive number for each row.")
  }
  as.double(size)
}
