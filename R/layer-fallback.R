# A baseline stands in for any series that the inner layer can't fit. It is a leaf, `stand_in`, that
# reads the same blueprint, and is NULL if every series was fitted.

#' @export
layer_fit.foretide_fallback_layer <- function(layer, history) {
  with_stand_in(layer_fit(layer$inner, history), history)
}

#' @export
layer_refit.foretide_fallback_layer <- function(layer, history, wanted = TRUE) {
  with_stand_in(layer_refit(layer$inner, history, wanted), history, wanted)
}

with_stand_in <- function(inner, history, wanted = TRUE) {
  status <- layer_status(inner)$status
  failed <- which(status != "ok" & wanted)
  if (length(failed) == 0L) {
    return(new_layer("fallback", inner = inner))
  }
  engine <- new_stand_in(layer_core(inner, history)$layer$engine, failed)
  engine$learnt <- engine_fit(engine, past_panel(engine$blueprint, history))
  new_layer("fallback", inner = inner, stand_in = new_layer("leaf", engine = engine))
}

# The engine is in model-baseline.R.
new_stand_in <- function(engine, series, learnt = NULL) {
  settings <- list(period = seasonal_period(engine), series = series)
  kind <- c("stand_in", "baseline", "per_series")
  new_engine(new_spec(kind, "Baseline", engine$spec$formula, settings), engine$blueprint, learnt)
}

# Runs `ask` on each of the two layers that has targets. Returns their `answers` and `places`.
share_targets <- function(ask, layer, history, targets, ...) {
  failed <- targets$series %in% layer$stand_in$engine$spec$settings$series
  asked <- c(!all(failed) || length(failed) == 0L, any(failed))
  places <- list(which(!failed), which(failed))[asked]
  answers <- Map(list(layer$inner, layer$stand_in)[asked], places, f = function(part, rows) {
    ask(part, history, vec_slice(targets, rows), ...)
  })
  list(answers = answers, places = places)
}

#' @export
layer_predict.foretide_fallback_layer <- function(layer, history, targets, probs = numeric()) {
  if (is.null(layer$stand_in)) {
    return(layer_predict(layer$inner, history, targets, probs))
  }
  spliced_dists(share_targets(layer_predict, layer, history, targets, probs))
}

spliced_dists <- function(parts) {
  dist_splice(parts$answers, parts$places)
}

#' @export
layer_sampler.foretide_fallback_layer <- function(layer, history, targets) {
  if (is.null(layer$stand_in)) {
    return(NextMethod())
  }
  spliced_samplers(share_targets(layer_sampler, layer, history, targets))
}

spliced_samplers <- function(parts) {
  each <- function(name) lapply(parts$answers, `[[`, name)
  draw <- function(nsim) list_unchop(lapply(each("draw"), exec, nsim), indices = parts$places)
  exact <- all(unlist(each("exact")))
  list(dist = dist_splice(each("dist"), parts$places), draw = draw, exact = exact)
}

#' @export
layer_glance.foretide_fallback_layer <- function(layer) {
  table <- NextMethod()
  fits <- layer$stand_in$engine$learnt$fits
  shown <- intersect(c("method", "sigma"), names(table))
  if (!is.null(fits)) table[fits$series, shown] <- fits[shown]
  table
}
