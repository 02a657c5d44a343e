# A leaf holds an `engine` (engine-contract.R), and makes the panels that it sees.

new_leaf <- function(spec, history) {
  types <- if (spec_can(spec, "events")) c("window", "step")
  spec$events <- place_events(spec$events, history, types)
  if (!spec_can(spec, "holidays")) spec$holidays <- NULL
  spec$conformal <- NULL
  new_layer("leaf", engine = new_engine(spec, train_blueprint(spec$draft, history)))
}

#' @export
layer_fit.foretide_leaf_layer <- function(layer, history) {
  layer <- estimate_leaf(layer, history)
  layer$engine$learnt$held_out <- NULL
  layer
}

# `until` is for an engine of series that can "validate".
estimate_leaf <- function(layer, history, until = NULL) {
  spec <- layer$engine$spec
  engine <- new_engine(spec, retrain_blueprint(spec$draft, layer$engine$blueprint, history))
  past <- past_panel(engine$blueprint, history)
  if (all(is.na(past$y))) {
    fail("no_data", c(
      "No row has both its outcome and all its regressors.",
      i = "Look for a regressor that is always missing, or a lag longer than the series."
    ))
  }
  if (!is.null(until)) past$held_out <- past$step > until[past$series]
  engine$learnt <- engine_fit(engine, past)
  new_layer("leaf", engine = with_ranges(engine, past))
}

#' @export
layer_trial.foretide_leaf_layer <- function(layer, history, trial) {
  spec <- layer$engine$spec
  if (is.null(trial$fold) && vec_unique_count(history$group %||% 1) > 1L) {
    # The part that an engine holds out for itself would have too few groups to measure errors on.
    trial$fold <- deal_rows(history$data, numeric(length(history$group)), 5L, history$group)
  }
  if (!spec_can(spec, "validate") || !is.null(trial$fold) && !spec_can(spec, "bags")) {
    return(layer_trial.default(layer, history, trial))
  }
  if (has_index(history)) {
    layer <- estimate_leaf(layer, history, trial$until)
    return(list(layer = layer, dist = layer_predict(layer, history, trial$targets)))
  }
  if (is.finite(trial$deadline %||% Inf)) {
    # Networks can suit their schedule to the time that is left.
    check_deadline(seconds_now(), trial$deadline)
    layer$engine$spec$settings$time_limit <- max(0.9 * (trial$deadline - seconds_now()), 1e-3)
  }
  layer <- estimate_leaf(layer, history)
  dist <- dist_of_matrix(layer$engine$learnt$held_out)
  layer$engine$learnt$held_out <- NULL
  blueprint <- layer$engine$blueprint
  list(layer = layer, dist = as_outcome_dist(dist, blueprint, offset_of(blueprint, history)))
}

#' @export
layer_refit.foretide_leaf_layer <- function(layer, history, wanted = TRUE) {
  engine <- layer$engine
  if (is.null(engine$learnt)) {
    return(layer_fit(layer, history))
  }
  # On a table, an engine that made its own trial has seen every row.
  if (has_index(history)) {
    past <- past_panel(engine$blueprint, history)
    engine$learnt <- engine_refit(engine, past, wanted)
    layer$engine <- with_ranges(engine, past)
  }
  layer
}

# Takes a dist from the scale of a panel's `y` to that of the formula's left side, or to all the
# outcome's classes.
as_outcome_dist <- function(dist, blueprint, offset) {
  outcome <- blueprint$outcome
  if (!is_class_outcome(outcome)) {
    return(dist_affine(dist, offset, transform = outcome$transform))
  }
  seen <- dist_chances(dist)
  chances <- matrix(0 * seen[, 1L], nrow(seen), length(outcome$levels))
  chances[, outcome$seen] <- seen
  dist_with(dist, chances = chances)
}

#' @export
layer_predict.foretide_leaf_layer <- function(layer, history, targets, probs = numeric()) {
  ask_engine(layer$engine, held_past(layer$engine, history), history, targets, probs)$dist
}

held_past <- function(engine, history) {
  within_ranges(engine, past_panel(engine$blueprint, history))$panel
}

# Returns the `dist` of all the targets; the engine's `own` for the `usable` ones, as `targets`;
# and a function to `move` paths from the engine's scale to the dist's.
ask_engine <- function(engine, past, history, targets, probs) {
  later <- later_of(targets)
  held <- if (!is.null(later)) within_ranges(engine, later_panel(engine$blueprint, history, later))
  panel <- held$panel %||% past
  reason <- if (!is.null(later)) unusable_reasons(engine, past, panel, targets)
  usable <- if (is.null(later)) panel$complete[targets$row] else is.na(reason)
  offset <- panel$offset[targets$row]
  asked <- if (all(usable)) targets else vec_slice(targets, usable)
  if (!is.null(later)) attr(asked, "later") <- panel
  own <- if (any(usable)) engine_predict(engine, past, asked, probs) else empty_dist(engine)
  dist <- as_outcome_dist(dist_expand(own, usable), engine$blueprint, offset)
  dist <- dist_with(dist, reason = if (!all(usable)) reason, held = held$term[targets$row])
  bounded <- if (!is.null(later) && has_index(history)) {
    excess <- if (is_stated(engine$spec) || !is.null(offset)) Inf else held$excess[targets$row]
    within_reach(dist, past, targets, excess, held$stretch[targets$row])
  }
  move <- bounded$move %||% identity
  list(
    dist = bounded$dist %||% dist, own = own, usable = usable, targets = asked,
    move = function(paths) move(if (is.null(offset)) paths else paths + offset)
  )
}

empty_dist <- function(engine) {
  if (n_classes(engine) > 0L) {
    return(dist_classes(matrix(0, 0L, n_classes(engine))))
  }
  dist_normal(numeric(), if (!spec_can(engine$spec, "validate")) numeric(), numeric())
}

unusable_reasons <- function(engine, past, panel, targets) {
  reason <- targets$reason %||% rep(NA_character_, nrow(targets))
  if (!spec_can(engine$spec, "new_series")) {
    unseen <- has_unseen_category(past, panel)[targets$row] & is.na(reason)
    reason[unseen] <- "their series never had that kind of day or level"
  }
  incomplete <- !panel$complete[targets$row]
  replace(reason, incomplete, "a regressor, or an earlier row that a lag needs, is missing")
}

# A model fitted series by series knows only the levels that each series had. A flag that was never
# set is different: it is an all-zero column, dropped as aliased.
has_unseen_category <- function(past, panel) {
  is_flag <- vapply(panel$categories, function(x) identical(levels(x), c("FALSE", "TRUE")), TRUE)
  if (all(is_flag) || n_series(panel) == 1L) {
    return(logical(nrow(panel)))
  }
  past <- vec_slice(past, !is.na(past$y))
  pairs <- function(rows, name) data_frame(series = rows$series, level = rows$categories[[name]])
  unseen <- lapply(names(which(!is_flag)), function(name) {
    !vec_in(pairs(panel, name), pairs(past, name))
  })
  Reduce(`|`, unseen)
}

#' @export
layer_sampler.foretide_leaf_layer <- function(layer, history, targets) {
  engine <- layer$engine
  delayedAssign("past", held_past(engine, history))
  answer <- ask_engine(engine, past, history, targets, numeric())
  usable <- answer$usable
  own <- if (any(usable)) {
    engine_sampler(engine, past, target_rows(past, answer$targets), answer$own)
  }
  draw <- function(nsim) {
    paths <- if (is.null(own)) matrix(0, 0L, nsim) else own(nsim)
    if (!all(usable)) paths <- vec_slice(paths, replace(cumsum(usable), !usable, NA))
    answer$move(paths)
  }
  list(dist = answer$dist, draw = draw, exact = dist_is_drawn_exactly(answer$dist))
}

#' @export
layer_status.foretide_leaf_layer <- function(layer) {
  list(status = layer$engine$learnt[["status"]], aliased = layer$engine$learnt[["aliased"]])
}

#' @export
layer_glance.foretide_leaf_layer <- function(layer) {
  engine_glance(layer$engine)
}
