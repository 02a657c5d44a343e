# A fit holds a tree of layers, which plan_layers() lays out. A layer holds its `inner` one, or its
# members, and knows nothing of their kind. Layers work on histories (data-history.R), and only a
# leaf makes panels for its engine. By default each generic passes to the inner layer.

new_layer <- function(kind, ...) {
  structure(list(...), class = c(paste0("foretide_", kind, "_layer"), "foretide_layer"))
}

# Returns the layer, fitted to all the rows, whether or not it was fitted before.
layer_fit <- function(layer, history) {
  UseMethod("layer_fit")
}

#' Fit without some rows, and predict those
#'
#' @param layer A layer.
#' @param history A history.
#' @param trial A list. For series: the step of each to fit up to, `until`; the rolling `targets`;
#'   the `horizon` up to which every origin has them; and the `outcomes` from `layer_outcomes()`.
#'   For a table: each row's `fold`, if the caller has dealt them, and any `deadline`.
#' @return A list of the `layer`, ready for `layer_refit()`, and the `dist` of the targets, or of a
#'   table's rows.
#' @noRd
layer_trial <- function(layer, history, trial) {
  UseMethod("layer_trial")
}

#' @export
layer_trial.default <- function(layer, history, trial) {
  if (!has_index(history)) {
    return(list(layer = layer, dist = out_of_fold(layer, history, trial$fold, trial$deadline)$dist))
  }
  layer <- layer_fit(layer, history_until(history, trial$until))
  list(layer = layer, dist = layer_predict(layer, history, trial$targets))
}

# Fits to all the rows, keeping what a trial taught. Only the `wanted` series will be predicted.
layer_refit <- function(layer, history, wanted = TRUE) {
  UseMethod("layer_refit")
}

#' @export
layer_refit.default <- function(layer, history, wanted = TRUE) {
  layer_fit(layer, history)
}

# Returns a dist for `targets` (data-targets.R), which can answer for the quantiles at `probs`.
layer_predict <- function(layer, history, targets, probs = numeric()) {
  UseMethod("layer_predict")
}

# Returns the arguments of dist_paths() for some later targets: `dist`, `draw` and `exact`.
layer_sampler <- function(layer, history, targets) {
  UseMethod("layer_sampler")
}

#' @export
layer_sampler.default <- function(layer, history, targets) {
  layer_sampler(layer$inner, history, targets)
}

# Returns the layer after new rows, which `history` includes. Estimates stay as they are.
layer_advance <- function(layer, history) {
  UseMethod("layer_advance")
}

#' @export
layer_advance.default <- function(layer, history) {
  if (!is.null(layer$inner)) layer$inner <- layer_advance(layer$inner, history)
  layer
}

# Returns a list with any `status` and `aliased`, as in engine-contract.R.
layer_status <- function(layer) {
  UseMethod("layer_status")
}

#' @export
layer_status.default <- function(layer) {
  layer_status(layer$inner)
}

# Returns a table for glance().
layer_glance <- function(layer) {
  UseMethod("layer_glance")
}

#' @export
layer_glance.default <- function(layer) {
  layer_glance(layer$inner)
}

# Returns the `layer` that holds the estimates, a leaf or an ensemble, and the `history` it sees.
layer_core <- function(layer, history) {
  UseMethod("layer_core")
}

#' @export
layer_core.default <- function(layer, history) {
  if (is.null(layer$inner)) {
    return(list(layer = layer, history = history))
  }
  layer_core(layer$inner, history)
}

# The outermost layer of this kind; or NULL.
find_layer <- function(layer, kind) {
  is_found <- is.null(layer) || inherits(layer, paste0("foretide_", kind, "_layer"))
  if (is_found) layer else find_layer(layer$inner, kind)
}

# A list of the blueprints by which a tree reads its history.
layer_blueprints <- function(layer) {
  own <- layer$engine$blueprint %||% layer$blueprint
  if (!is.null(own)) {
    return(list(own))
  }
  held <- layer$candidates %||% layer[names(layer) %in% c("explainer", "inner")]
  do.call(c, unname(lapply(held, layer_blueprints)))
}

# The scale that a tree predicts on: that of its formulas if they agree, or else the outcome's own.
layer_transform <- function(layer) {
  transforms <- unique(vapply(layer_blueprints(layer), function(one) one$outcome$transform, ""))
  if (length(transforms) == 1L) transforms else "identity"
}

# A panel with no regressors, to measure a tree's errors against. `y` is on its scale, includes any
# offset, and is NA in the rows that some part of it can't use. It has the history's `idle`.
layer_outcomes <- function(layer, history) {
  y <- working_outcome(history, c(outcome_of(history), transform = layer_transform(layer)))
  for (blueprint in unique(lapply(layer_blueprints(layer), `[<-`, "outcome", NULL))) {
    if (length(blueprint_code(blueprint)) > 0L) {
      y[!evaluate_blueprint(blueprint, history)$complete] <- NA
    }
  }
  weights <- if (length(history$weights) > 0L) list(weights = history$data[[history$weights]])
  sort_panel(c(list(y = y), weights, history[names(history) == "idle"]), history)
}
