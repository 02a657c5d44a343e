# To the parts in global.R, a GRU's engine adds:
#   shape        see gru_shape()
#   inputs       of the regressors; see input_scales()
#   cycles       see calendar_cycles()
#   closed_days  see closed_days()
#   weights      for each network, a named list of matrices; empty if no series could be fitted
#   losses       see loss_history()
#   aliased      see engine.R

# In the order of `AttentionKind` in src/gru/attention.h.
attention_kinds <- c("multiplicative", "additive", "none")

#' @export
engine_fit.foretide_gru_fit <- function(model, past) {
  model$engine <- prepare_gru(model, past)
  settings <- gru_calibration_settings(model)
  # A large panel gives errors enough from a short stretch, and leaves the rest to train on.
  enough <- max(2 * settings$horizon, 1e6 %/% (n_series(model) * settings$horizon))
  since <- training_ends(model, past, min(settings$steps, enough), model$spec$settings$validation)
  runs <- train_gru(model, past, since)
  model$engine$weights <- lapply(runs, `[[`, "weights")
  model$engine$losses <- loss_history(runs)
  assess_global(model, past, since, settings, trained = length(runs) > 0L)
}

# Whoever asks for quantiles expects skew, so each tail is then calibrated apart.
gru_calibration_settings <- function(model) {
  horizon <- max(model$engine$shape$horizon, usual_horizon(model$engine$period))
  symmetric <- if (model$spec$settings$loss == "quantile") FALSE
  calibration_settings(model, horizon, symmetric = symmetric)
}

prepare_gru <- function(model, past) {
  engine <- prepare_global(model, past)
  rows <- series_rows(model, past)
  inputs <- input_scales(rows$x[!is.na(rows$y) | all(is.na(rows$y)), , drop = FALSE])
  span <- max(series_spans(past), na.rm = TRUE)
  cycles <- calendar_cycles(model$history$calendar, span, engine$period)
  c(engine, list(
    shape = gru_shape(model, engine$period, span), inputs = inputs, aliased = inputs$aliased,
    cycles = vec_slice(cycles, model$spec$settings$calendar), closed_days = closed_days(model)
  ))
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
  rows <- series_rows(model, past)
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
  check_network_floats(
    32 * values + 10 * weights,
    "Use a shorter {.arg lookback} or {.arg horizon}, or fewer {.arg hidden_units}."
  )
}
