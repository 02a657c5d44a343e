# The engine of an ensemble, and of model_auto() on series. It is a list of:
#   members      see ensemble-members.R; only those with some weight
#   anchors      the members as they were estimated, if advance() has changed them
#   bands, weights  see ensemble-weights.R
#   has_sd       the names of the members that give a standard deviation from any origin
#   errors       for each series, the mean absolute error of each member and, last, of them all
#   calibration  see calibration.R
#   status, aliased, nobs

#' @export
engine_fit.foretide_ensemble_fit <- function(model, past) {
  members <- lapply(member_specs(model), prepare_member, model$history)
  engine <- backtest_members(members, model, past)
  weights <- series_weights(engine$weights, n_series(model))
  weights <- weights[, colSums(weights) > 0, drop = FALSE]
  members <- lapply(set_names(colnames(weights)), function(name) {
    fit_member(members[[name]], wanted = weights[, name] > 0)
  })
  status <- member_statuses(members, n_series(model))
  of_leader <- status[cbind(seq_len(nrow(status)), max.col(weights, "first"))]
  engine$members <- without_histories(members)
  engine$status <- ifelse(rowSums(status == "ok") > 0, "ok", of_leader)
  engine$aliased <- aliased_in_all(members, n_series(model))
  engine$nobs <- tabulate(past$series[!is.na(past$y)], n_series(model))
  engine
}

# Fits the members without the last stretch of each series, and forecasts it from every origin. One
# set of errors gives both the weights and the intervals.
backtest_members <- function(members, model, past) {
  n <- n_series(model)
  asked <- model$spec$settings
  settings <- calibration_settings(model, asked$horizon)
  since <- training_ends(model, past, settings$steps)
  members <- lapply(members, fit_member, since)
  windows <- rolling_windows(past, settings$horizon, since)
  rolled <- roll_members(members, model, windows, since)
  engine <- if ((asked$method %||% "weighted") == "weighted") {
    bands <- horizon_bands(settings$horizon, is.null(asked$horizon))
    totals <- error_totals(rolled, past, windows, bands, n) +
      distant_totals(members, model, past, since, settings$horizon, bands)
    weights <- learn_weights(totals, bands, (last_steps(past, n) - since) %|% 0)
    list(bands = bands, weights = prune_weights(weights, member_statuses(members, n) != "ok"))
  } else {
    equal <- matrix(1 / length(members), n, length(members), dimnames = list(NULL, names(members)))
    list(bands = Inf, weights = equal)
  }
  engine$has_sd <- names(Filter(function(prediction) !is.null(prediction$sd), rolled))
  model$engine <- engine
  combined <- combine_windows(rolled, model, past, windows)
  engine$errors <- mean_errors(c(rolled, list(combined = combined)), past, windows, n)
  combined <- less_offset(combined, past$offset[windows$target])
  engine$calibration <- new_calibration(model, past, since, settings, function(...) combined)
  engine$calibration$since <- engine$calibration$last
  engine
}

# The errors beyond `horizon`. There are none if the user gave it, or if a lag of the outcome would
# then see past the origin.
distant_totals <- function(members, model, past, since, horizon, bands) {
  blueprint <- model$blueprint
  if (!is.null(model$spec$settings$horizon) || blueprint$outcome$name %in% blueprint$columns) {
    return(0)
  }
  windows <- distant_windows(past, horizon, since)
  error_totals(roll_members(members, model, windows, since), past, windows, bands, n_series(model))
}

mean_errors <- function(predictions, past, windows, n) {
  totals <- error_totals(predictions, past, windows, Inf, n)
  totals[, -1L, drop = FALSE] / replace(totals[, 1L], totals[, 1L] == 0, NA)
}

# A matrix of series by members.
member_statuses <- function(members, n) {
  do.call(cbind, lapply(members, function(member) rep_len(member$engine$status %||% "ok", n)))
}

# A term is reported as dropped only where no member kept it.
aliased_in_all <- function(members, n) {
  members <- Filter(function(member) !is.null(member$engine$aliased), members)
  terms <- unique(unlist(lapply(members, function(member) colnames(member$engine$aliased))))
  dropped <- kept <- matrix(FALSE, n, length(terms), dimnames = list(NULL, terms))
  for (member in members) {
    own <- colnames(member$engine$aliased)
    aliased <- vec_recycle(member$engine$aliased, n)
    dropped[, own] <- dropped[, own] | aliased
    kept[, own] <- kept[, own] | !aliased & (member$engine$status %||% "ok") == "ok"
  }
  dropped & !kept
}

combine_windows <- function(predictions, model, past, windows) {
  horizon <- past$step[windows$target] - past$step[windows$origin]
  combine_members(predictions, model, past$series[windows$target], horizon)
}

# The members have added their own offsets, and the shared layers will add the ensemble's.
less_offset <- function(prediction, offset) {
  replace(prediction, "mean", list(prediction$mean - (offset %||% 0)))
}

#' @export
engine_roll.foretide_ensemble_fit <- function(model, past, windows, since) {
  rolled <- roll_members(members_of(model), model, windows, since)
  less_offset(combine_windows(rolled, model, past, windows), past$offset[windows$target])
}

combined_forecast <- function(model, future) {
  predictions <- forecast_members(model, future)
  less_offset(combine_members(predictions, model, future$series, future$horizon), future$offset)
}

#' @export
engine_forecast.foretide_ensemble_fit <- function(model, past, future, probs) {
  calibrated_forecast(model$engine$calibration, combined_forecast(model, future), future, probs)
}

#' @export
engine_simulate.foretide_ensemble_fit <- function(model, past, future, nsim) {
  calibrated_paths(model$engine$calibration, combined_forecast(model, future), future, nsim)
}

#' @export
engine_fitted.foretide_ensemble_fit <- function(model, past) {
  model$engine$has_sd <- names(model$engine$members)
  less_offset(combine_members(fitted_members(model), model, past$series, 1), past$offset)
}

#' @export
engine_advance.foretide_ensemble_fit <- function(model, past, is_new) {
  engine <- model$engine
  engine$members <- without_histories(lapply(members_of(model), function(member) {
    replace(member, "engine", list(engine_advance(member, past_panel(member), is_new)))
  }))
  anchors <- model$engine$members <- engine$anchors %||% model$engine$members
  engine$calibration <- advance_calibration(engine$calibration, model, past)
  engine$anchors <- if (!identical(anchors, engine$members)) anchors
  engine
}
