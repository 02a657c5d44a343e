# To the parts in engine-global.R, a GRU adds:
#   shape        see gru_shape()
#   inputs       of the regressors; see input_scales()
#   cycles       see timeline_cycles()
#   unserved     see unserved_points()
#   weights      for each network, a named list of matrices; empty if no series could be fitted
#   losses       see loss_history()
#   aliased      see engine-contract.R

# In the order of `AttentionKind` in src/gru/attention.h.
attention_kinds <- c("multiplicative", "additive", "none")

#' @export
validation_options.foretide_gru <- function(spec, history) {
  settings <- spec$settings
  period <- global_period(spec, history$timeline, history$series)
  list(
    horizon = max(decoder_steps(settings, period), usual_horizon(period)), refit = FALSE,
    share = settings$validation, most_errors = 1e6,
    # Whoever asks for quantiles expects skew, so each tail is then calibrated apart.
    symmetric = settings$loss != "quantile", own_quantiles = settings$interval == "quantile"
  )
}

decoder_steps <- function(settings, period) {
  settings$horizon %||% min(max(period, 7), 48)
}

#' @export
engine_fit.foretide_gru_engine <- function(engine, past) {
  engine$learnt <- prepare_gru(engine, past)
  runs <- train_gru(engine, past)
  engine$learnt$weights <- lapply(runs, `[[`, "weights")
  engine$learnt$losses <- loss_history(runs)
  assess_global(engine, past, trained = length(runs) > 0L, engine$spec$settings$loss)
}

prepare_gru <- function(engine, past) {
  learnt <- prepare_global(engine, past)
  rows <- series_rows(past, learnt$period)
  inputs <- input_scales(rows$x[!is.na(rows$y) | all(is.na(rows$y)), , drop = FALSE])
  span <- max(series_spans(past), na.rm = TRUE)
  cycles <- timeline_cycles(timeline_of(past), span, learnt$period)
  c(learnt, list(
    shape = gru_shape(engine, past, learnt$period, span), inputs = inputs,
    aliased = inputs$aliased,
    cycles = vec_slice(cycles, engine$spec$settings$calendar), unserved = unserved_points(past)
  ))
}

# A list for `as_architecture()` in src/gru.cpp, with the defaults that depend on the data.
gru_shape <- function(engine, past, period, span) {
  settings <- engine$spec$settings
  levels <- if (settings$loss == "quantile") sort(unique(c(settings$quantile_levels, 0.5))) else 0.5
  c(settings[c("hidden_units", "layers", "dropout", "teacher_forcing")], list(
    lookback = settings$lookback %||% min(usual_lookback(timeline_of(past), period), span),
    horizon = decoder_steps(settings, period),
    period = if (settings$difference) period else 0, n_series = n_series(past),
    embedding = settings$embedding %||% usual_embedding(past),
    attention = match(settings$attention, attention_kinds) - 1L,
    loss = match(settings$loss, regression_losses) - 1L,
    levels = levels, central = match(0.5, levels)
  ))
}

# Four seasons, or a week of data finer than daily, within what trains in reasonable time.
usual_lookback <- function(timeline, period) {
  min(max(4 * period, 12, steps_in(timeline, "week"), na.rm = TRUE), max(period, 168), 1000)
}

# Short series get none, since the network would learn them by heart.
usual_embedding <- function(past) {
  rows <- tabulate(past$series)
  min(ceiling(log2(length(rows))), stats::median(rows) %/% 250, 8)
}

train_gru <- function(engine, past) {
  learnt <- engine$learnt
  settings <- engine$spec$settings
  rows <- series_rows(past, learnt$period)
  last_of <- function(kept) {
    kept <- kept & !is.na(rows$y) & learnt$status[rows$series] == "ok"
    group_max(rows$step[kept], rows$series[kept], n_series(past))
  }
  last <- last_of(TRUE)
  if (all(is.na(last))) {
    return(list())
  }
  grid <- gru_grid(engine, rows, last)
  check_network_size(learnt$shape, ncol(grid$known) + grid$n_regressors)
  windows <- gru_windows(rows, grid, last_of(!past$held_out), last, learnt$shape)
  if (!any(windows$training)) {
    return(list())
  }
  runs <- gru_train(
    learnt$shape, grid, windows, sum(windows$training),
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
