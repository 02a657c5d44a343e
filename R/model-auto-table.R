# model_auto() without an index. Members are fitted over folds, and mixed by greedy selection on
# their held-out predictions. The engine is a list of:
#   members  a data frame of each `.model`, its held-out `loss`, its `weight` and its `.status`
#   fits     for each member with some weight, the fitted models to average
#   fillers  see learn_fillers()
#   nobs, and those of held_out_scores()

# The most multiplications for a fit that reads a whole design matrix.
max_member_work <- 1e10

as_auto_table <- function(spec) {
  check_no_series_settings(spec)
  if (spec$settings$boost) check_package("lightgbm", "for boosting")
  spec$formula[[3L]] <- without_smooths(spec$formula[[3L]])
  spec$can <- c("tabular", "weights", "classes", "missing", "variables")
  class(spec) <- union(c("foretide_auto_table", "foretide_held_out"), class(spec))
  spec
}

#' @export
engine_fit.foretide_auto_table_fit <- function(model, past) {
  settings <- model$spec$settings
  deadline <- seconds_now() + (settings$time_limit %||% Inf)
  task <- auto_task(model, past)
  results <- lapply(table_members(task, settings), try_member, task, deadline)
  done <- Filter(function(result) result$status == "ok", results)
  held_out <- lapply(done, `[[`, "held_out")
  selection <- select_members(held_out, task$rows)
  weights <- selection$weights[selection$weights > 0]
  c(
    list(
      members = member_table(results, selection), fillers = task$fillers, nobs = nrow(task$rows),
      fits = lapply(done[names(weights)], `[[`, "fits")
    ),
    held_out_scores(mix(held_out[names(weights)], weights), task$rows)
  )
}

seconds_now <- function() {
  proc.time()[["elapsed"]]
}

# What every member learns from: `features` and `rows`, which holds `y`, any `weights`, and `fold`.
# They are sorted, so that the order of the user's rows changes nothing.
auto_task <- function(model, past) {
  features <- member_features(past$variables)
  rows <- data_frame(y = past$y, weights = past$weights)
  kept <- order_by_value(c(rows, features))
  kept <- kept[kept %in% counted_rows(past)]
  if (length(kept) < 2L) {
    fail("no_data", "{.fn model_auto} needs two rows with an outcome and a weight above zero.")
  }
  features <- vec_slice(features, kept)
  rows <- vec_slice(rows, kept)
  rows$fold <- deal_folds(rows$y, min(model$spec$settings$folds, nrow(rows)))
  fillers <- learn_fillers(features)
  list(features = features, rows = rows, classes = n_classes(model), fillers = fillers)
}

# Quick members come first, since a time limit cuts the list short. `bagged` ones average their fits
# to the folds. The others gain nothing from that, and are fitted again to all the rows.
table_members <- function(task, settings) {
  formula <- if (task$classes > 0L) y ~ . else identity(y) ~ .
  rows <- as.double(nrow(task$rows))
  columns <- sum(pmax(vapply(task$features, nlevels, 0L), 1))
  coefficients <- columns * max(task$classes - 1, 1)
  member <- function(spec, work = 0, bagged = FALSE) list(spec = spec, work = work, bagged = bagged)
  members <- list(
    baseline = member(model_baseline(replace(formula, 3L, list(1)))),
    linear = member(model_linear(formula, penalty = 1 / rows), rows * coefficients^2),
    knn_10 = member(model_knn(formula, 10, vote = "distance"), rows^2 * columns),
    knn_100 = member(model_knn(formula, 100, vote = "distance"), rows^2 * columns),
    boost = if (settings$boost) member(model_boost(formula), bagged = TRUE),
    mlp = member(model_mlp(formula, folds = max(task$rows$fold)), bagged = TRUE)
  )
  if (columns == 0) members["baseline"] else Filter(Negate(is.null), members)
}

# A list of `status` and, if that is "ok", `fits` and `held_out`. The baseline is always fitted.
try_member <- function(member, task, deadline) {
  if (member$work > max_member_work) {
    return(list(status = "too large"))
  }
  if (inherits(member$spec, "foretide_baseline")) deadline <- Inf
  tryCatch(
    c(list(status = "ok"), cross_fit(member$spec, member$bagged, task, deadline)),
    foretide_error_out_of_time = function(cause) list(status = "out of time"),
    foretide_error_too_large = function(cause) list(status = "too large"),
    foretide_error_no_data = function(cause) list(status = "too few rows")
  )
}

cross_fit <- function(spec, bagged, task, deadline) {
  UseMethod("cross_fit")
}

#' @export
cross_fit.default <- function(spec, bagged, task, deadline) {
  input <- member_input(spec, task)
  whole <- prepare_model(spec, input)
  folds <- split(seq_len(nrow(task$rows)), task$rows$fold)
  held_out <- matrix(NA_real_, nrow(task$rows), max(task$classes, 1L))
  fits <- list()
  start <- seconds_now()
  for (rows in folds) {
    # The fits so far show how long the rest will take.
    each <- (seconds_now() - start) / max(length(fits), 1L)
    check_deadline(start + each * (length(folds) + !bagged), deadline)
    fit <- fit_member_part(spec, input, -rows, whole)
    held_out[rows, ] <- member_prediction(fit, vec_slice(input$data, rows))
    fits <- c(fits, list(if (bagged) fit))
  }
  if (!bagged) fits <- list(fit_member_part(spec, input, TRUE, whole))
  list(fits = fits, held_out = held_out)
}

# Networks bag themselves, in parallel, and can suit their schedule to the time that is left.
#' @export
cross_fit.foretide_mlp <- function(spec, bagged, task, deadline) {
  input <- member_input(spec, task)
  check_deadline(seconds_now(), deadline)
  if (is.finite(deadline)) spec$settings$time_limit <- max(0.9 * (deadline - seconds_now()), 1e-3)
  fit <- fit_member_part(spec, input, TRUE, prepare_model(spec, input))
  list(fits = list(fit), held_out = fit$engine$learner$held_out)
}

check_deadline <- function(finish, deadline) {
  if (finish >= deadline) fail("out_of_time", "The time limit has been reached.")
}

# What a member warns of, such as separated classes, is judged by its held-out loss instead.
fit_member_part <- function(spec, input, rows, whole) {
  fit <- suppressWarnings(fit_part(spec, input, rows, whole), classes = "foretide_warning")
  fit$history <- slice_history(fit$history, 0L)
  fit
}

member_prediction <- function(fit, data) {
  type <- if (n_classes(fit) > 0L) "prob" else "numeric"
  do.call(cbind, unname(as.list(stats::predict(fit, data, type = type))))
}

mix <- function(predictions, weights = rep(1 / length(predictions), length(predictions))) {
  Reduce(`+`, Map(`*`, predictions, weights))
}

auto_prediction <- function(model, panel) {
  engine <- model$engine
  features <- member_features(panel$variables)
  predictions <- lapply(engine$fits, function(fits) {
    data <- features_for(fits[[1L]]$spec, features, engine$fillers)
    mix(lapply(fits, member_prediction, data))
  })
  mix(predictions, engine$members$weight[match(names(predictions), engine$members$.model)])
}

#' @export
engine_fitted.foretide_auto_table_fit <- function(model, past) {
  with_sigma(auto_prediction(model, past)[, 1L], model)
}

#' @export
engine_classify.foretide_auto_table_fit <- function(model, future) {
  auto_prediction(model, future)
}

member_table <- function(results, selection) {
  labels <- names(results)
  data_frame(
    .model = c(labels, "combined"), loss = unname(c(selection$losses[labels], selection$loss)),
    weight = c(unname(selection$weights[labels]) %|% 0, NA),
    .status = c(unname(vapply(results, `[[`, "", "status")), "ok")
  )
}

#' @export
engine_tidy.foretide_auto_table_fit <- function(model, type = "weights", ...) {
  check_no_dots(...)
  check_choice(type, c("weights", "leaderboard"))
  members <- model$engine$members
  if (type == "weights") {
    members <- utils::head(members, -1L)
    return(data_frame(term = members$.model, estimate = members$weight, std.error = NA_real_))
  }
  names(members)[[2L]] <- if (n_classes(model) > 0L) "log_loss" else "rmse"
  vec_slice(members, order(members[[2L]]))
}

#' @export
engine_glance.foretide_auto_table_fit <- function(model) {
  weights <- sort(stats::coef(model), decreasing = TRUE)
  replace(NextMethod(), "method", paste(names(weights)[weights > 0], collapse = " + "))
}

#' @export
print.foretide_auto_table_fit <- function(x, ...) {
  model <- open_fit(x)
  cli::cat_line(c(describe_fit(model), "On held-out rows:"))
  print_table(engine_tidy(model, "leaderboard"))
  invisible(x)
}

#' @export
summary.foretide_auto_table_fit <- function(object, ...) {
  model <- open_fit(object)
  new_summary(model, leaderboard = tidy(model, type = "leaderboard"), statistics = glance(model))
}
