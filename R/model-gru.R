#' Recurrent neural networks with attention
#'
#' One sequence-to-sequence network for the whole panel. An encoder of gated recurrent units (GRUs)
#' reads the last `lookback` steps of a series. A decoder then gives the next `horizon` steps one by
#' one, attending to the encoder's states. It is trained in C++, and needs nothing else installed.
#'
#' @section What the network sees:
#' Each series is standardised by its own training rows. By default the network forecasts the change
#' from the latest value at the same point in the season, so it starts out as the seasonal baseline
#' and follows a series to levels that it never saw. The decoder also sees that point in up to 14
#' earlier seasons of the window.
#'
#' Encoder and decoder both get the regressors, a learnt vector for the series, and waves for the
#' day, week and year, each where the data span it twice. Missing steps are flagged as such in the
#' input, and left out of the loss.
#'
#' A forecast past `horizon` rolls forward, with its own values as the next window. The decoder
#' passes through every step, so a step that `new_data` skips is given average regressors, and flags
#' that are off.
#'
#' @section Validation and intervals:
#' The last stretch of each series is held out. Training stops once the loss there has not improved
#' for `patience` epochs, and the best weights are restored. The errors on that stretch give the
#' intervals and the paths of [simulate()][simulate.foretide_fit], as in [model_ensemble()]. Past
#' its length they are extrapolated, and less sure to hold. Under the quantile loss the intervals
#' are conformal: they may be skewed, and follow the width of the network's own.
#'
#' With `validation = 0` there are no unseen errors, so the bounds are infinite, with a
#' warning, until [advance()] has brought enough.
#'
#' If training diverges, the best weights so far are kept, with a warning. If it does so in its
#' first epoch, that is an error.
#'
#' @section Looking inside:
#' `tidy(model)` gives the `training` and `validation` loss of each `network` and `epoch`, on the
#' standardised scale, and marks the epoch that was `kept`. `tidy(model, type = "attention")` gives
#' the `weight` that each `horizon` puts on each `lag` (0 is the latest step), averaged over the
#' latest windows. [autoplot()][autoplot.foretide_gru_fit] draws both. `glance()` gives `method`,
#' `sigma` (the size of the one-step errors), `nobs`, `epochs` and `parameters`. `coef()` gives a
#' list of weight matrices for each network.
#'
#' @section Limits:
#' `lookback` and `horizon` go up to 10,000 steps, and a network may take 2,000 MB for each thread.
#' The steps of all series, past and forecast, times the inputs at each, may come to 300 million.
#' A series that is constant, or has fewer than four pairs of values a season apart, falls back to
#' a baseline. Series that were not in the fit can't be forecast.
#'
#' Results depend on [set.seed()] and not on the number of threads. Arithmetic is in single
#' precision and uses the processor's widest vectors, so another kind of processor trains a
#' slightly different network from the same seed.
#'
#' @param formula A formula, such as `rides ~ temp`. Regressors must be known for the future rows.
#'   See [formulas].
#' @param lookback A whole number of steps for the encoder to read. The default is four seasons, or
#'   a week if that is more, kept between 12 steps and the longer of 168 steps and one season.
#' @param horizon A whole number of steps for the decoder to learn. The default is one season, kept
#'   between 7 and 48 steps.
#' @param hidden_units A whole number of units in each layer. Multiples of 16 run fastest.
#' @param attention A string: `"multiplicative"` (a scaled dot product), `"additive"` (a small
#'   network, and slower) or `"none"`.
#' @param epochs A whole number: the most epochs to train for.
#' @param batch_size A whole number of windows in each step of Adam. Multiples of 32 run fastest,
#'   and threads share a batch in parts of that size.
#' @param learn_rate A positive number: Adam's greatest step size.
#' @param layers A whole number of stacked layers, in both encoder and decoder.
#' @param dropout A number from 0 to 0.9: the share of each layer's output to drop in training.
#' @param teacher_forcing A number from 0 to 1: the chance that a decoder step in training is given
#'   the true previous value in place of its own forecast.
#' @param loss A string. `"squared"` learns the mean, `"absolute"` the median, and `"quantile"` the
#'   median and `quantile_levels`. Under the last two, `.pred` adds the skew of the held-out errors,
#'   and so is still the mean.
#' @param quantile_levels A numeric vector of probabilities, for the quantile loss.
#' @param interval A string: `"conformal"` for intervals from held-out errors, or `"quantile"` for
#'   the uncalibrated quantiles of a
#'   network with that loss. Those do not widen past `horizon`.
#' @param validation A number from 0 to 0.5: the share of each series to hold out. Long series and
#'   very large panels give no more than the intervals need: two years of daily data at most. With
#'   0, training runs for exactly `epochs`.
#' @param patience A whole number of epochs to wait for a better validation loss.
#' @param schedule A string. `"cosine"` warms the rate up briefly and then lowers it to zero over
#'   `epochs`. `"constant"` keeps it at `learn_rate`.
#' @param clip A positive number: the greatest norm of a batch's gradient. `Inf` turns clipping off.
#' @param weight_decay A number: the share of each weight that a step takes away, over its rate.
#' @param epoch_size A whole number: the most windows in an epoch. A larger panel is worked through
#'   over several epochs, so training time stops growing with it.
#' @param networks A whole number of networks to train from different seeds and average.
#' @param embedding A whole number: the length of each series' learnt vector. The default grows with
#'   the number of series, up to 8, and allows one for every 250 rows of a typical series.
#' @param period A whole number of steps in the season, or `NULL` to take it from the index.
#' @param difference A flag: forecast the change from a season earlier, and not the value itself?
#' @param calendar A flag: give the network the time of day, week and year?
#' @return A specification, for [fit()][fit.foretide_spec].
#' @family models
#' @examples
#' recent <- subset(chicago_rides, date >= "2015-08-01" & station %in% c("Austin", "Belmont"))
#' set.seed(1)
#' model <- model_gru(rides ~ 1, hidden_units = 16, epochs = 10) |>
#'   fit(recent, index = date, key = station)
#' forecast(model, horizon = 14, level = 0.8)
#' tail(tidy(model))
#' @export
model_gru <- function(formula, lookback = NULL, horizon = NULL, hidden_units = 32,
                      attention = "multiplicative", epochs = 40, batch_size = 64,
                      learn_rate = 0.005, layers = 1, dropout = 0, teacher_forcing = 0,
                      loss = "squared", quantile_levels = c(0.025, 0.1, 0.25, 0.75, 0.9, 0.975),
                      interval = "conformal", validation = 0.2, patience = 15,
                      schedule = "cosine", clip = 1, weight_decay = 0.1, epoch_size = 16384,
                      networks = 1, embedding = NULL, period = NULL, difference = TRUE,
                      calendar = TRUE) {
  settings <- mget(setdiff(names(formals()), "formula"))
  check_count(lookback, max = 10000, allow_null = TRUE)
  check_count(horizon, max = 10000, allow_null = TRUE)
  check_count(hidden_units, max = 2048)
  check_choice(attention, attention_kinds)
  check_count(layers, max = 16)
  check_between(teacher_forcing, "a number from 0 to 1", 0, 1)
  check_count(epoch_size)
  check_count(embedding, min = 0, max = 256, allow_null = TRUE)
  check_count(period, max = max_horizon, allow_null = TRUE)
  check_flag(difference)
  check_flag(calendar)
  check_training_settings(settings)
  check_gru_loss(loss, quantile_levels, interval)
  if (loss != "quantile") settings["quantile_levels"] <- list(NULL)
  new_spec(c("gru", "global"), "GRU", formula, settings, "validate")
}

check_gru_loss <- function(loss, quantile_levels, interval) {
  check_choice(loss, regression_losses)
  check_choice(interval, c("conformal", "quantile"))
  check_probabilities(quantile_levels)
  if (all(quantile_levels == 0.5) || length(quantile_levels) > 100L) {
    fail_argument(quantile_levels, "quantile_levels", "1 to 100 probabilities besides 0.5")
  }
  if (interval == "quantile" && loss != "quantile") {
    fail("argument", "{.code interval = \"quantile\"} needs {.code loss = \"quantile\"}.")
  }
}

#' @export
engine_tidy.foretide_gru_engine <- function(engine, past, type = "loss", ...) {
  check_no_dots(...)
  check_choice(type, c("loss", "attention"))
  if (type == "loss") engine$learnt$losses else attention_weights(engine, past)
}

#' @export
engine_glance.foretide_gru_engine <- function(engine) {
  learnt <- engine$learnt
  table <- NextMethod()
  table$method[learnt$status == "ok"] <-
    sprintf("GRU(%d in, %d out)", learnt$shape$lookback, learnt$shape$horizon)
  with_learner_statistics(
    table, epochs = max(learnt$losses$epoch, 0L), parameters = sum(rapply(learnt$weights, length))
  )
}
