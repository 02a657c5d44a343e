# Ways into a fit, for the tests that check an engine against its definition.

engine_of <- function(model) {
  open_core(model)$engine
}

# A fit whose engine has learnt what `edit()` makes of that.
with_learnt <- function(model, edit) {
  descend <- function(layer) {
    if (is.null(layer$engine)) {
      layer$inner <- descend(layer$inner)
    } else {
      layer$engine$learnt <- edit(layer$engine$learnt)
    }
    layer
  }
  replace(model, "tree", list(descend(model$tree)))
}

# An engine's forecasts from many origins in one pass must equal those made from each in turn.
expect_rolls_as_it_forecasts <- function(model, horizon, since) {
  engine <- engine_of(model)
  past <- open_core(model)$past()
  targets <- rolling_targets(past, horizon, rep_len(since, n_series(past)))
  rolled <- engine_predict(engine, past, targets, numeric())
  in_turn <- origin_by_origin(past, targets, function(past, later) {
    ahead <- new_targets(seq_len(nrow(later)), later$series, later$horizon, later = later)
    engine_predict(engine, past, ahead, numeric())
  })
  testthat::expect_gt(nrow(targets), 0)
  testthat::expect_equal(dist_centre(rolled), dist_centre(in_turn))
  testthat::expect_equal(dist_sd(rolled), dist_sd(in_turn))
}
