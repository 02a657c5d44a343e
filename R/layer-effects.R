# Events and holidays, for a model that can't read them. A calendar model, the `explainer`,
# estimates their effects on each series. The inner layer sees the outcome without them, and they
# are put back in what it predicts. `parts` says which of the two are taken out.

with_effects <- function(layer, spec, history, reads = spec$can) {
  has_events <- any(unlist(lapply(spec$events, `[[`, "type")) != "ignore")
  parts <- setdiff(c("events", "holidays")[c(has_events, !is.null(spec$holidays))], reads)
  if (length(parts) == 0L) {
    return(layer)
  }
  explainer <- new_spec(
    c("calendar", "per_series"), "Calendar", replace(spec$formula, 3L, list(1)),
    can = c("events", "holidays"), terms = list(), events = spec$events, holidays = spec$holidays
  )
  explainer$draft <- draft_blueprint(explainer, names(history$data))
  new_layer("effects", inner = layer, explainer = new_leaf(explainer, history), parts = parts)
}

# Returns a data frame with a row for each row of `panel`: the `parts` take its `y` from
# what it would have been to `shift + factor * y`.
engine_effects <- function(engine, panel, parts) {
  UseMethod("engine_effects")
}

# For the rows of a history, in time order.
effects_on <- function(layer, history) {
  engine <- layer$explainer$engine
  engine_effects(engine, later_panel(engine$blueprint, NULL, history), layer$parts)
}

without_effects <- function(layer, history) {
  effects <- unsort(effects_on(layer, history), in_time_order(history))
  transform <- transform_of(layer$explainer$engine$blueprint$outcome)
  y <- outcome_values(history)
  moved <- which(effects$shift != 0 | effects$factor != 1)
  y[moved] <- transform$inverse(((transform$forward(y) - effects$shift) / effects$factor)[moved])
  history$data[[history$outcome]] <- y
  history
}

target_effects <- function(layer, history, targets) {
  vec_slice(effects_on(layer, later_of(targets) %||% history), targets$row)
}

#' @export
layer_fit.foretide_effects_layer <- function(layer, history) {
  layer$explainer <- layer_fit(layer$explainer, history)
  layer$inner <- layer_fit(layer$inner, without_effects(layer, history))
  layer
}

#' @export
layer_trial.foretide_effects_layer <- function(layer, history, trial) {
  layer$explainer <- layer_fit(layer$explainer, history_until(history, trial$until))
  rest <- without_effects(layer, history)
  trial$outcomes <- layer_outcomes(layer, rest)
  tried <- layer_trial(layer$inner, rest, trial)
  layer$inner <- tried$layer
  effects <- target_effects(layer, history, trial$targets)
  list(layer = layer, dist = dist_affine(tried$dist, effects$shift, effects$factor))
}

#' @export
layer_refit.foretide_effects_layer <- function(layer, history, wanted = TRUE) {
  layer$explainer <- layer_fit(layer$explainer, history)
  layer$inner <- layer_refit(layer$inner, without_effects(layer, history), wanted)
  layer
}

#' @export
layer_predict.foretide_effects_layer <- function(layer, history, targets, probs = numeric()) {
  effects <- target_effects(layer, history, targets)
  dist <- layer_predict(layer$inner, without_effects(layer, history), targets, probs)
  dist_affine(dist, effects$shift, effects$factor)
}

#' @export
layer_sampler.foretide_effects_layer <- function(layer, history, targets) {
  effects <- target_effects(layer, history, targets)
  inner <- layer_sampler(layer$inner, without_effects(layer, history), targets)
  list(
    dist = dist_affine(inner$dist, effects$shift, effects$factor), exact = inner$exact,
    draw = function(nsim) effects$shift + effects$factor * inner$draw(nsim)
  )
}

#' @export
layer_advance.foretide_effects_layer <- function(layer, history) {
  layer$inner <- layer_advance(layer$inner, without_effects(layer, history))
  layer
}

#' @export
layer_core.foretide_effects_layer <- function(layer, history) {
  layer_core(layer$inner, without_effects(layer, history))
}
