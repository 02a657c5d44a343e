# A conformal series model is the model itself, with the class "foretide_conformal_fit" in front and
# `engine$conformal` added: a list of its `calibration` and, for a model whose engine changes as it
# advances, the `anchor`: that engine as it was estimated.

#' @export
engine_fit.foretide_conformal_fit <- function(model, past) {
  options <- model$spec$conformal
  model <- without_conformal(model)
  size <- options$calibration
  is_share <- isTRUE(size < 1)
  settings <- series_settings(model, options, steps = if (!is_share) size)
  since <- if (is_share) {
    training_ends(model, past, Inf, share = size)
  } else {
    training_ends(model, past, settings$steps, share = if (is.null(size)) 1 / 3 else 3 / 4)
  }
  held_out <- past$step > since[past$series]
  earlier <- cut_back(model, past, !held_out)
  model$engine <- engine_fit(earlier$model, earlier$past)
  calibration <- new_calibration(model, past, since, settings)
  if (isFALSE(options$refit)) {
    return(with_calibration(engine_advance(model, past, held_out), calibration, model$engine))
  }
  calibration$since <- calibration$last
  model$engine <- NULL
  with_calibration(engine_fit(model, past), calibration)
}

series_settings <- function(model, options, steps) {
  chosen <- options[setdiff(names(options), c("calibration", "refit"))]
  inject(calibration_settings(model, steps = steps, !!!chosen))
}

with_calibration <- function(engine, calibration, anchor = engine) {
  anchor <- if (!identical(anchor, engine)) anchor
  engine$conformal <- list(calibration = calibration, anchor = anchor)
  engine
}

conformalize_series <- function(model, rows, options) {
  allowed <- c("horizon", "half_life", "rate")
  check_options_apply(options, series_methods, allowed, "a fitted series model")
  check_calibration_rows(rows)
  moved <- advance(model, rows)
  since <- last_steps(past_panel(model), n_series(model))
  as_estimated <- replace(moved, "engine", list(model$engine))
  settings <- series_settings(moved, options, steps = NULL)
  calibration <- new_calibration(as_estimated, past_panel(moved), since, settings)
  moved$engine <- with_calibration(moved$engine, calibration, model$engine)
  moved$spec <- conformal_spec(moved$spec, NULL, options)
  structure(moved, class = c("foretide_conformal_fit", class(moved)))
}

#' @export
engine_advance.foretide_conformal_fit <- function(model, past, is_new) {
  conformal <- model$engine$conformal
  model <- without_conformal(model)
  advanced <- engine_advance(model, past, is_new)
  model$engine <- conformal$anchor %||% model$engine
  with_calibration(advanced, advance_calibration(conformal$calibration, model, past), model$engine)
}

#' @export
engine_forecast.foretide_conformal_fit <- function(model, past, future, probs) {
  prediction <- engine_forecast(without_conformal(model), past, future, numeric())
  calibrated_forecast(model$engine$conformal$calibration, prediction, future, probs)
}

#' @export
engine_simulate.foretide_conformal_fit <- function(model, past, future, nsim) {
  prediction <- engine_forecast(without_conformal(model), past, future, numeric())
  calibrated_paths(model$engine$conformal$calibration, prediction, future, nsim)
}

# The model's own methods may call other generics, which must not find the calibration.
#' @export
engine_fitted.foretide_conformal_fit <- function(model, past) {
  engine_fitted(without_conformal(model), past)
}

#' @export
engine_roll.foretide_conformal_fit <- function(model, past, windows, since) {
  engine_roll(without_conformal(model), past, windows, since)
}

#' @export
print.foretide_conformal_fit <- function(x, ...) {
  print(without_conformal(x))
  calibration <- x$engine$conformal$calibration
  cli::cat_line(sprintf(
    "Conformal intervals (%s) from %s errors, up to %s steps ahead", calibration$settings$method,
    big_number(sum(!is.na(calibration$errors))), calibration$settings$horizon
  ))
  invisible(x)
}
