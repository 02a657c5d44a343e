# What the neural models share above src/neural/: the training settings and the record of a run.

# In the order of `Schedule` in src/neural/optimiser.h, and of `Kind` in src/neural/loss.h.
schedules <- c("cosine", "constant", "cycles")
regression_losses <- c("squared", "absolute", "quantile")

check_training_settings <- function(settings) {
  check_count(settings$epochs, max = 1e6, arg = "epochs")
  check_count(settings$batch_size, arg = "batch_size")
  check_count(settings$patience, arg = "patience")
  check_count(settings$networks, max = 100, arg = "networks")
  check_choice(settings$schedule, schedules[1:2], arg = "schedule")
  check_between(settings$learn_rate, "a positive number", 0, Inf, FALSE, arg = "learn_rate")
  check_between(settings$weight_decay, "a number from 0 to 10", 0, 10, arg = "weight_decay")
  check_between(settings$dropout, "a number from 0 to 0.9", 0, 0.9, arg = "dropout")
  check_between(settings$validation, "a number from 0 to 0.5", 0, 0.5, arg = "validation")
  if (!identical(settings$clip, Inf)) {
    check_between(settings$clip, "a positive number", 0, Inf, FALSE, arg = "clip")
  }
}

# A list for `as_training_options()` in src/neural_bindings.h. Draws a seed for each network.
training_options <- function(settings, epoch_size) {
  c(
    settings[c("epochs", "batch_size", "patience", "learn_rate", "clip", "weight_decay")],
    list(
      epoch_size = min(epoch_size, .Machine$integer.max),
      schedule = match(settings$schedule, schedules) - 1L,
      seeds = new_seed(settings$networks)
    )
  )
}

# `runs` has an element for each network, from `to_r()` in src/neural_bindings.h.
check_convergence <- function(runs) {
  diverged <- vapply(runs, `[[`, TRUE, "diverged")
  kept <- vapply(runs, `[[`, 0L, "kept_epoch")[diverged]
  hint <- "Use a lower {.arg learn_rate}."
  if (any(kept == 0L)) {
    fail("diverged", c("Training diverged in its first epoch.", i = hint))
  }
  if (any(diverged)) {
    caution("diverged", c("Training diverged. The best weights until then are kept.", i = hint))
  }
}

loss_history <- function(runs) {
  none <- data_frame(network = 0L, epoch = 0L, training = 0, validation = 0, kept = NA)[0L, ]
  vec_rbind(none, !!!Map(function(run, network) {
    epoch <- seq_along(run$training_loss)
    data_frame(
      network = network, epoch = epoch, training = run$training_loss,
      validation = run$validation_loss[epoch], kept = epoch == run$kept_epoch
    )
  }, runs, seq_along(runs)))
}

max_network_megabytes <- 2000

check_network_floats <- function(floats, hint) {
  megabytes <- ceiling(4 * floats / 2^20)
  if (megabytes > max_network_megabytes) {
    fail("too_large", c(
      "This network needs {big_number(megabytes)} MB; the limit is {max_network_megabytes}.",
      i = hint
    ))
  }
}
