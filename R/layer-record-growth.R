# How the errors in a record (layer-record.R) grow with the horizon.

# How large an error is expected to be, before anything is learnt from recent ones.
spread <- function(record, dist, targets) {
  unit <- record$unit[targets$series] %|% mean(record$unit)
  sd <- dist_sd(dist)
  horizon <- targets$horizon
  if (isTRUE(record$uses_sd) && !is.null(sd)) {
    known <- which(sd > 0 & sd < Inf)
    unit[known] <- sd[known]
  }
  steps <- seq_len(max(horizon, 1))
  near <- pmin(steps, record$settings$horizon)
  # Errors that lagged behind the model's own spread are not trusted to go on doing so.
  far_power <- max(record$growth, 0) + record$far_growth
  unit * (near^record$growth * (steps / near)^far_power)[horizon]
}

# Takes the trend over horizons out of the errors, so that neighbouring horizons can be pooled and
# longer ones extrapolated.
with_growth <- function(record) {
  # Each series has an equal say, however wild its errors are.
  sizes <- abs(record$errors)
  sizes <- colMeans(sizes / rowMeans(sizes, na.rm = TRUE), na.rm = TRUE, dims = 2L)
  counts <- colSums(!is.na(record$errors), dims = 2L)
  used <- which(sizes > 0)
  if (length(used) < 3L) {
    return(record)
  }
  slope <- stats::lm.wfit(cbind(1, log(used)), log(sizes[used]), counts[used])$coefficients[[2L]]
  record$growth <- min(max(slope, -0.25), 1)
  record$errors <- record$errors /
    rep(seq_along(sizes)^record$growth, each = prod(dim(record$errors)[1:2]))
  record
}

# Errors that are flat over the first weeks can still grow over months, as levels drift. A few long
# forecasts of the held-out stretch measure that. Being few, they may only widen the intervals.
# `roll` is a function that predicts targets.
with_far_growth <- function(record, outcomes, roll) {
  settings <- record$settings
  targets <- distant_targets(outcomes, settings$horizon, record$since, settings$steps / 6)
  dist <- try_fetch(roll(targets), foretide_error_diverged = function(cause) dist_normal(NA_real_))
  usual <- rowMeans(abs(record$errors), na.rm = TRUE)[targets$series]
  errors <- outcomes$y[targets$row] - dist_centre(dist)
  sizes <- abs(errors) / (usual * spread(record, dist, targets))
  used <- is.finite(sizes)
  room <- 1 - max(record$growth, 0)
  if (any(used) && room > 0) {
    reach <- log(targets$horizon[used] / settings$horizon)
    # The negative log-likelihood of Laplace errors.
    misfit <- function(power) mean(sizes[used] * exp(-power * reach) + power * reach)
    record$far_growth <- round(stats::optimize(misfit, c(0, room))$minimum, 3L)
  }
  record
}
