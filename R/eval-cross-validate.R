#' Cross-validate models of a table
#'
#' Deals the rows into folds, and predicts each fold from models fitted to the others. All the
#' models get the same folds. Whatever a specification learns, it learns inside them, including
#' [balance_classes()], [calibrate()], [choose_threshold()] and [conformalize()].
#'
#' Only the names of the classes and of the regressors' levels come from the whole table, so a level
#' that falls in one fold alone is no error. If a model fails in a fold, its predictions there are
#' `NA`, and the rest go on. One warning reports the failures, and [glance()] lists them.
#'
#' @section Limits:
#' Random folds flatter a model when rows are related, as the trips of one vehicle are: name such
#' units in `group`. For rows in time, use [backtest()].
#'
#' @inheritParams backtest
#' @inheritParams fit.foretide_spec
#' @param data A data frame, or an rsample object, which brings its own folds.
#' @param folds A whole number of folds; a vector that gives each row's fold; or an rsample object
#'   made from `data`.
#' @param repeats A whole number of times to deal the folds afresh.
#' @param strata <[`tidy-select`][tidyselect::language]> A column whose values, or whose range if it
#'   is numeric, each fold gets its share of. The default is the outcome.
#' @param group <[`tidy-select`][tidyselect::language]> Columns whose groups are each kept in one
#'   fold, and in one part of any rows that a model holds out for itself. A `.` in a formula leaves
#'   them out.
#' @param level A number between 0 and 1: the coverage of intervals and sets.
#' @param x The results of a cross-validation.
#' @return A tibble with a row for each model and held-out row: `.model`, `.repetition`, `.fold`,
#'   `.row` (its place in `data`), the columns of `data`, and the predictions. For a number these
#'   are `.pred`, `.pred_lower` and `.pred_upper`. For classes they are `.pred_class`, a
#'   `.pred_<class>` for each, and `.pred_set` from conformal models. Pass it to [leaderboard()],
#'   [classification_report()], [class_curves()] or the `score_*()` functions.
#'
#'   `glance()` gives a row for each model and fold, with `seconds` and `.status`.
#' @examples
#' specs <- list(
#'   prior = model_baseline(Species ~ 1),
#'   ridge = model_linear(Species ~ ., penalty = 0.01),
#'   neighbours = model_knn(Species ~ .)
#' )
#' results <- cross_validate(specs, iris, repeats = 2)
#' leaderboard(results)
#' score_recall(results, Species, .pred_class, by = .model)
#' @export
cross_validate <- function(specs, data, folds = 5, ..., repeats = 1, strata = NULL, group = NULL,
                           weights = NULL, event = NULL, level = 0.95) {
  check_no_dots(...)
  specs <- named_specs(specs)
  check_probabilities(level, single = TRUE)
  if (inherits(data, "rset")) {
    folds <- data
    data <- folds$splits[[1L]]$data
  }
  data <- as_table(data)
  design <- list(
    repeats = repeats, strata = select_columns(data, enquo(strata), "strata", single = TRUE),
    group = select_columns(data, enquo(group), "group")
  )
  input <- table_input(data, select_columns(data, enquo(weights), "weights", single = TRUE))
  grouping <- c(design$group, if (inherits(folds, "group_rset")) attr(folds, "group"))
  shared_outcome(specs)
  tasks <- lapply(specs, plan_task, c(input, list(event = event, grouping = grouping)))
  outcome <- shared_classes(tasks)
  plan <- plan_folds(folds, data, outcome, design)
  runs <- Map(run_folds, tasks, names(tasks), MoreArgs = list(data, plan, level))
  report_runs(runs, "fold")
  new_cross_validation(runs, data, plan, outcome, level)
}

shared_classes <- function(tasks) {
  outcomes <- lapply(tasks, function(task) outcome_of(task$history))
  classifies <- vapply(outcomes, is_class_outcome, TRUE)
  if (any(classifies) && !all(classifies)) {
    fail("argument", "{.val {names(which(!classifies))}} would predict numbers, not classes.")
  }
  outcomes[[1L]]
}

# A data frame with a row for each fit: `.repetition`, `.fold`, its `test` rows, its `train` rows
# where they are not simply the others, and a `seed`.
plan_folds <- function(folds, data, outcome, design) {
  check_count(design$repeats, max = 1000, arg = "repeats")
  if (!is_number(folds) && (design$repeats > 1 || length(c(design$strata, design$group)) > 0L)) {
    fail(
      "argument", "{.arg repeats}, {.arg strata} and {.arg group} need a number of {.arg folds}."
    )
  }
  plan <- if (inherits(folds, "rset")) {
    resampled_folds(folds, data)
  } else if (is_number(folds)) {
    deal <- function(repetition) labelled_folds(random_folds(folds, data, outcome, design))
    vec_rbind(!!!lapply(seq_len(design$repeats), deal), .names_to = ".repetition")
  } else {
    check_fold_labels(folds, nrow(data))
    data_frame(.repetition = 1L, labelled_folds(folds))
  }
  plan$seed <- new_seed(nrow(plan))
  plan
}

random_folds <- function(folds, data, outcome, design) {
  group <- if (length(design$group) > 0L) take_columns(data, design$group, "data")
  units <- if (is.null(group)) nrow(data) else vec_unique_count(group)
  if (units < 2L) {
    fail("no_data", "Folds need two {if (is.null(group)) 'rows' else 'groups'} or more.")
  }
  check_count(folds, min = 2, max = min(units, max_folds))
  strata <- take_columns(data, c(design$strata, outcome$name)[[1L]], "data")[[1L]]
  is_quantity <- is.numeric(strata) && (length(design$strata) > 0L || !is_class_outcome(outcome))
  deal_rows(data, if (is_quantity) as.double(strata) else as.factor(strata), folds, group)
}

check_fold_labels <- function(folds, n) {
  if (!is.atomic(folds) || length(folds) != n || anyNA(folds) || vec_unique_count(folds) < 2L) {
    fail_argument(folds, "folds", "a number, a vector with each row's fold, or an rsample object")
  }
}

labelled_folds <- function(labels) {
  groups <- vec_sort(vec_group_loc(labels))
  data_frame(.fold = groups$key, test = groups$loc)
}

resampled_folds <- function(resamples, data) {
  check_package("rsample", "to read its folds")
  source <- resamples$splits[[1L]]$data
  shared <- intersect(names(source), names(data))
  if (nrow(source) != nrow(data) || !identical(.subset(source, shared), .subset(data, shared))) {
    fail("argument", "{.arg folds} was made from other rows than {.arg data}.")
  }
  repeated <- "id2" %in% names(resamples)
  plan <- data_frame(
    .repetition = if (repeated) as.vector(vec_group_id(resamples$id)) else 1L,
    .fold = resamples[[if (repeated) "id2" else "id"]],
    test = lapply(resamples$splits, rsample::complement),
    train = lapply(resamples$splits, `[[`, "in_id")
  )
  # The "apparent" split tests a model on its own training rows.
  vec_slice(plan, plan$.fold != "Apparent")
}

run_folds <- function(task, name, data, plan, level) {
  task$history$negative_from <- NULL
  run_trials(paste("Cross-validating", name), plan$seed, lengths(plan$test), function(i, previous) {
    seen <- with_signs(slice_history(task$history, plan[["train"]][[i]] %||% -plan$test[[i]]))
    model <- suppressWarnings(fit_task(task, seen), classes = "foretide_warning_aliased")
    list(predictions = held_out_columns(model, vec_slice(data, plan$test[[i]]), level))
  })
}

held_out_columns <- function(model, rows, level) {
  if (!is.null(model$history$classes)) {
    sets <- if (!is.null(find_layer(model$tree, "split"))) stats::predict(model, rows, "set", level)
    return(new_data_frame(c(class_columns(model, rows), sets)))
  }
  suppressWarnings(
    prediction_columns(model, prepare_targets(model, rows), interval_probs(level)),
    classes = "foretide_warning_no_interval"
  )
}

new_cross_validation <- function(runs, data, plan, outcome, level) {
  splits <- plan[c(".repetition", ".fold")]
  rows <- data_frame(vec_rep_each(splits, lengths(plan$test)), .row = unlist(plan$test))
  front <- for_each_run(rows, runs)
  back <- stack_runs(runs, "predictions")
  data <- vec_slice(data[!names(data) %in% c(names(front), names(back))], front$.row)
  results <- as_tidy(c(front, data, back))
  structure(
    results,
    level = level, outcome = outcome, event = event_label(outcome),
    runs = as_tidy(c(for_each_run(splits, runs), stack_runs(runs, "log"))),
    class = c("foretide_cv", class(results))
  )
}

#' @rdname cross_validate
#' @export
glance.foretide_cv <- function(x, ...) {
  glance.foretide_backtest(x, ...)
}
