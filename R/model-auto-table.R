# model_auto() without an index. Its plain layer turns the formula's variables into a table of plain
# columns, and chooses an ensemble to suit that. It holds the `spec`, the `blueprint` and `fillers`.

#' @export
plan_model.foretide_auto_table <- function(spec, history) {
  spec$conformal <- NULL
  plain <- new_layer("plain", spec = spec, blueprint = train_blueprint(spec$draft, history))
  new_layer("errors", inner = plain)
}

#' @export
layer_trial.foretide_plain_layer <- function(layer, history, trial) {
  layer$blueprint <- retrain_blueprint(layer$spec$draft, layer$blueprint, history)
  past <- past_panel(layer$blueprint, history)
  counted <- counted_rows(past)
  layer$fillers <- learn_fillers(member_features(vec_slice(past$variables, counted)))
  plain <- sorted_history(plain_history(layer, past))
  trial$fold <- trial$fold[plain$rows]
  ensemble <- plan_table_ensemble(layer$spec$settings, plain, length(counted))
  # What a member warns of, such as separated classes, is judged by its held-out loss instead.
  tried <- suppressWarnings(layer_trial(ensemble, plain, trial), classes = "foretide_warning")
  layer$inner <- tried$layer
  dist <- dist_slice(tried$dist, order(plain$rows))
  list(layer = layer, dist = as_outcome_dist(dist, layer$blueprint, past$offset))
}

# So that the order of the user's `rows` does not change even the rounding.
sorted_history <- function(history) {
  rows <- order_by_value(history$data)
  c(slice_history(history, rows), list(rows = rows))
}

#' @export
layer_refit.foretide_plain_layer <- function(layer, history, wanted = TRUE) {
  plain <- sorted_history(plain_history(layer, past_panel(layer$blueprint, history)))
  layer$inner <- suppressWarnings(layer_refit(layer$inner, plain), classes = "foretide_warning")
  layer
}

#' @export
layer_predict.foretide_plain_layer <- function(layer, history, targets, probs = numeric()) {
  panel <- later_panel(layer$blueprint, history, later_of(targets) %||% history)
  plain <- plain_history(layer, vec_slice(panel, targets$row))
  dist <- layer_predict(layer$inner, NULL, later_targets(plain))
  as_outcome_dist(dist, layer$blueprint, panel$offset[targets$row])
}

# Its members' terms are not the user's.
#' @export
layer_status.foretide_plain_layer <- function(layer) {
  list()
}

# The formula's variables as plain columns, sorted and under names that can't clash.
member_features <- function(variables) {
  columns <- flat_columns(variables)
  columns <- lapply(columns, function(x) if (is.factor(x)) numbered_factor(x, nlevels(x)) else x)
  new_data_frame(set_names(columns, sprintf("x%05d", seq_along(columns))), n = nrow(variables))
}

# Stand-ins for missing values, for members that take none: the `typical` value of each column, and
# which columns have `gaps` to flag.
learn_fillers <- function(features) {
  typical <- function(x) {
    if (is.factor(x)) levels(x)[which.max(tabulate(x))] else stats::median(x, na.rm = TRUE) %|% 0
  }
  list(typical = lapply(features, typical), gaps = names(Filter(anyNA, features)))
}

# A history of `y`, any `weights`, the features, and as `z` columns the same without missing values.
plain_history <- function(layer, panel) {
  features <- member_features(panel$variables)
  filled <- Map(function(x, typical) {
    if (anyNA(x)) replace(x, is.na(x), typical) else x
  }, features, layer$fillers$typical)
  flags <- lapply(features[layer$fillers$gaps], function(x) as.double(is.na(x)))
  names(flags) <- sprintf("%s_gap", names(flags))
  n <- length(layer$blueprint$outcome$seen)
  y <- if (n > 0L) numbered_factor(panel$y, n) else panel$y
  filled <- set_names(c(filled, flags), filled_names)
  data <- c(features, filled, list(y = y, weights = panel$weights))
  list(
    data = new_data_frame(without_nulls(data)), outcome = "y", index = character(),
    key = character(), weights = intersect("weights", names(panel)), group = panel$group,
    classes = if (n > 0L) list(levels = levels(y), event = if (n == 2L) 1L),
    keys = new_data_frame(n = 1L), series = panel$series
  )
}

filled_names <- function(names) {
  sub("^x", "z", names)
}

# The most multiplications for a fit that reads a whole design matrix.
max_member_work <- 1e10

# Quick members come first, since a time limit cuts the list short.
plan_table_ensemble <- function(settings, plain, n_rows) {
  reading <- function(prefix) {
    terms <- syms(grep(paste0("^", prefix), names(plain$data), value = TRUE))
    new_formula(quote(y), Reduce(function(a, b) call("+", a, b), terms) %||% 1, baseenv())
  }
  columns <- sum(pmax(vapply(plain$data[startsWith(names(plain$data), "x")], nlevels, 0L), 1))
  specs <- list(
    baseline = model_baseline(reading("none")),
    linear = model_linear(reading("z"), penalty = 1 / n_rows),
    knn_10 = model_knn(reading("z"), 10, vote = "distance"),
    knn_100 = model_knn(reading("z"), 100, vote = "distance"),
    boost = if (settings$boost) model_boost(reading("x")),
    mlp = model_mlp(reading("x"), folds = min(settings$folds, max(n_rows, 2)))
  )
  specs <- without_nulls(if (columns == 0) specs["baseline"] else specs)
  candidates <- lapply(specs, function(spec) {
    new_leaf(settle_spec(specialise(spec, FALSE), plain, plain$classes), plain)
  })
  # Trees gain from averaging their fits to the folds, and the others from one fit to all the rows.
  if (!is.null(candidates$boost)) candidates$boost <- new_layer("bag", inner = candidates$boost)
  coefficients <- columns * max(length(plain$classes$levels) - 1, 1)
  work <- n_rows * c(linear = coefficients^2, knn_10 = n_rows * columns, knn_100 = n_rows * columns)
  new_ensemble(candidates, settings, too_large = names(which(work > max_member_work)))
}
