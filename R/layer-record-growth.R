# How the errors in a record (layer-record.R) grow with the horizon.

# No standard deviation counts as less than this share of the series' usual change.
least_sd <- 0.01

# Errors that are flat over the first weeks still grow over months, as levels drift.
least_growth <- 0.2

# How large an error is expected to be, before anything is learnt from recent ones.
spread <- function(record, dist, targets) {
  unit <- record$unit[targets$series] %|% mean(record$unit)
  sd <- dist_own_sd(dist)
  horizon <- targets$horizon
  if (isTRUE(record$uses_sd) && !is.null(sd)) {
    known <- which(sd >= 0 & sd < Inf)
    unit[known] <- pmax(sd[known], least_sd * unit[known])
  }
  steps <- seq_len(max(horizon, 1))
  near <- pmin(steps, record$settings$horizon)
  unit * (near^record$growth * (steps / near)^record$far_growth)[horizon]
}

# Takes the trend over horizons out of the errors, so that neighbouring horizons can be pooled and
# longer ones extrapolated.
with_growth <- function(record) {
  # Further on, a model's own spread is trusted to grow as it should.
  far_growth <- function(near) if (isTRUE(record$uses_sd)) 0 else min(max(near, least_growth), 0.5)
  record$far_growth <- far_growth(0)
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
  record$far_growth <- far_growth(record$growth)
  record$errors <- record$errors /
    rep(seq_along(sizes)^record$growth, each = prod(dim(record$errors)[1:2]))
  record
}
