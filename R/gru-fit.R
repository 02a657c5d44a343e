# A GRU's engine is a list of:
#   shape        see gru_shape()
#   scales       of each series' outcome; see series_scales()
#   inputs       of the regressors; see input_scales()
#   cycles       see calendar_cycles()
#   closed_days  see closed_days()
#   weights      for each network, a named list of matrices; empty if no series could be fitted
#   losses       see loss_history()
#   calibration  see calibration.R
#   statistics   for each series, `nobs` and the `sigma` of its one-step errors
#   status, aliased, fallbacks  as in per-series.R

# In the order of `AttentionKind` in src/gru/attention.h.
attention_kinds <- c("multiplicative", "additive", "none")
max_network_megabytes <- 2000

#' @export
seasonal_period.foretide_gru_fit <- function(model) {
  model$engine$period %||% model$spec$settings$period %||% supported_period(model$history)
}

# The index's period, unless most series are too short to show it twice.
supported_period <- function(history) {
  period <- history$calendar$period
  if (stats::median(tabulate(history$series)) >= 2 * period) period else 1
}

#' @export
engine_fit.foretide_gru_fit <- function(model, past) {
  model$engine <- prepare_gru(model, past)
  engine <- model$engine
  settings <- gru_calibration_settings(model)
  # A large panel gives errors enough from a short stretch, and leaves the rest to train on.
  enough <- max(2 * settings$horizon, 1e6 %/% (n_series(model) * settings$horizon))
  since <- training_ends(model, past, min(settings$steps, enough), model$spec$settings$validation)
  runs <- train_gru(model, past, since)
  if (length(runs) == 0L) engine$status[engine$status == "ok"] <- "too short"
  engine$weights <- lapply(runs, `[[`, "weights")
  engine$losses <- loss_history(runs)
  if (any(engine$status != "ok")) engine$fallbacks <- fit_fallbacks(model, past, engine$status)
  model$engine <- engine
  engine$calibration <- new_calibration(model, past, since, settings)
  engine$statistics <- one_step_errors(model, past, since)
  engine
}

# Whoever asks for quantiles expects skew, so each tail is then calibrated apart.
gru_calibration_settings <- function(model) {
  horizon <- max(model$engine$shape$horizon, usual_horizon(model$engine$period))
  symmetric <- if (model$spec$settings$loss == "quantile") FALSE
  calibration_settings(model, horizon, symmetric = symmetric)
}

# All that is settled before training.
prepare_gru <- function(model, past) {
  period <- seasonal_period(model)
  rows <- gru_rows(model, past)
  scales <- series_scales(rows, n_series(model), period)
  status <- screen_series(past, n_series(model))
  status[status == "ok" & scales$n_changes < 4L] <- "too short"
  inputs <- input_scales(rows$x[!is.na(rows$y) | all(is.na(rows$y)), , drop = FALSE])
  span <- max(group_max(past$step, past$series) - group_min(past$step, past$series) + 1)
  cycles <- calendar_cycles(model$history$calendar, span, period)
  list(
    period = period, shape = gru_shape(model, period, span), scales = scales, inputs = inputs,
    cycles = vec_slice(cycles, model$spec$settings$calendar), closed_days = closed_days(model),
    status = status, aliased = inputs$aliased
  )
}

# A list for `as_architecture()` in src/gru.cpp, with the defaults that depend on the data.
gru_shape <- function(model, period, span) {
  settings <- model$spec$settings
  levels <- if (settings$loss == "quantile") sort(unique(c(settings$quantile_levels, 0.5))) else 0.5
  c(settings[c("hidden_units", "layers", "dropout", "teacher_forcing")], list(
    lookback = settings$lookback %||% min(usual_lookback(model$history$calendar, period), span),
    horizon = settings$horizon %||% min(max(period, 7), 48),
    period = if (settings$difference) period else 0, n_series = n_series(model),
    embedding = settings$embedding %||% usual_embedding(model$history),
    attention = match(settings$attention, attention_kinds) - 1L,
    loss = match(settings$loss, regression_losses) - 1L,
    levels = levels, central = match(0.5, levels)
  ))
}

# Four seasons, or a week of data finer than daily, within what trains in reasonable time.
usual_lookback <- function(calendar, period) {
  min(max(4 * period, 12, steps_in(calendar, "week"), na.rm = TRUE), max(period, 168), 1000)
}

# Short series get none, since the network would learn them by heart.
usual_embedding <- function(history) {
  rows <- tabulate(history$series)
  min(ceiling(log2(length(rows))), stats::median(rows) %/% 250, 8)
}

train_gru <- function(model, past, since) {
  engine <- model$engine
  settings <- model$spec$settings
  rows <- gru_rows(model, past)
  last_of <- function(kept) {
    kept <- kept & !is.na(rows$y) & engine$status[rows$series] == "ok"
    group_max(rows$step[kept], rows$series[kept], n_series(model))
  }
  last <- last_of(TRUE)
  if (all(is.na(last))) {
    return(list())
  }
  grid <- gru_grid(model, rows, last)
  check_network_size(engine$shape, ncol(grid$known) + grid$n_regressors)
  windows <- gru_windows(rows, grid, last_of(past$step <= since[past$series]), last, engine$shape)
  if (!any(windows$training)) {
    return(list())
  }
  runs <- gru_train(
    engine$shape, grid, windows, sum(windows$training),
    training_options(settings, settings$epoch_size), new_runtime("Training")
  )
  check_convergence(runs)
  runs
}

# What one thread holds: a shard's values at every step, and the weights with their companions.
check_network_size <- function(shape, n_inputs) {
  units <- shape$hidden_units
  per_step <- 7 * units * shape$layers + 2 * units + n_inputs + shape$embedding
  values <- (shape$lookback + shape$horizon) * per_step + 2 * shape$lookback * shape$horizon
  weights <- 6 * units * (2 * units * shape$layers + n_inputs) + shape$n_series * shape$embedding
  megabytes <- ceiling(4 * (32 * values + 10 * weights) / 2^20)
  if (megabytes > max_network_megabytes) {
    fail("too_large", c(
      "This network needs {big_number(megabytes)} MB; the limit is {max_network_megabytes}.",
      i = "Use a shorter {.arg lookback} or {.arg horizon}, or fewer {.arg hidden_units}."
    ))
  }
}

# One-step errors are from the validation stretch or, in a series without one, the latest rows.
one_step_errors <- function(model, past, since) {
  n <- n_series(model)
  last <- last_steps(past, n)
  windows <- previous_windows(past)
  from <- ifelse(since < last, since, last - 365)
  windows <- vec_slice(windows, (past$step > from[past$series])[windows$target])
  errors <- past$y[windows$target] - engine_roll(model, past, windows, since)$mean
  data_frame(
    sigma = root_mean_squares(errors, past$series[windows$target], n),
    nobs = tabulate(past$series[!is.na(past$y)], n)
  )
}
