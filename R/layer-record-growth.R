# How the errors in a calibration (calibration.R) grow with the horizon.

# How large an error is expected to be, before anything is learnt from recent ones.
spread <- function(calibration, sd, series, horizon) {
  unit <- calibration$unit[series] %|% mean(calibration$unit)
  if (calibration$uses_sd && !is.null(sd)) {
    known <- which(sd > 0 & sd < Inf)
    unit[known] <- sd[known]
  }
  steps <- seq_len(max(horizon, 1))
  near <- pmin(steps, calibration$settings$horizon)
  # Errors that lagged behind the model's own spread are not trusted to go on doing so.
  far_power <- max(calibration$growth, 0) + calibration$far_growth
  unit * (near^calibration$growth * (steps / near)^far_power)[horizon]
}

# Takes the trend over horizons out of the errors, so that neighbouring horizons can be pooled and
# longer ones extrapolated.
with_growth <- function(calibration) {
  # Each series has an equal say, however wild its errors are.
  sizes <- abs(calibration$errors)
  sizes <- colMeans(sizes / rowMeans(sizes, na.rm = TRUE), na.rm = TRUE, dims = 2L)
  counts <- colSums(!is.na(calibration$errors), dims = 2L)
  used <- which(sizes > 0)
  if (length(used) < 3L) {
    return(calibration)
  }
  slope <- stats::lm.wfit(cbind(1, log(used)), log(sizes[used]), counts[used])$coefficients[[2L]]
  calibration$growth <- min(max(slope, -0.25), 1)
  calibration$errors <- calibration$errors /
    rep(seq_along(sizes)^calibration$growth, each = prod(dim(calibration$errors)[1:2]))
  calibration
}

# Errors that are flat over the first weeks can still grow over months, as levels drift. A few long
# forecasts of the held-out stretch measure that. Being few, they may only widen the intervals.
with_far_growth <- function(calibration, model, past) {
  settings <- calibration$settings
  windows <- distant_windows(past, settings$horizon, calibration$since, settings$steps / 6)
  prediction <- try_fetch(
    engine_roll(model, past, windows, calibration$since),
    foretide_error_diverged = function(cause) list(mean = NA)
  )
  series <- past$series[windows$target]
  horizon <- past$step[windows$target] - past$step[windows$origin]
  usual <- rowMeans(abs(calibration$errors), na.rm = TRUE)[series]
  sizes <- abs(past$y[windows$target] - prediction$mean) /
    (usual * spread(calibration, prediction$sd, series, horizon))
  used <- is.finite(sizes)
  room <- 1 - max(calibration$growth, 0)
  if (any(used) && room > 0) {
    reach <- log(horizon[used] / settings$horizon)
    # The negative log-likelihood of Laplace errors.
    misfit <- function(power) mean(sizes[used] * exp(-power * reach) + power * reach)
    calibration$far_growth <- round(stats::optimize(misfit, c(0, room))$minimum, 3L)
  }
  calibration
}
