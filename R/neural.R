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

check_between <- function(x, expected, min, max, closed = TRUE, arg = caller_arg(x)) {
  if (!is_number(x) || x < min || x > max || !closed && x %in% c(min, max)) {
    fail_argument(x, arg, expected)
  }
}

# A list for `as_training_options()` in src/neural_bindings.h. Draws a seed for each network.
training_options <- function(settings, epoch_size) {
  c(
    settings[c("epochs", "batch_size", "patience", "learn_rate", "clip", "weight_decay")],
    list(
      epoch_size = min(epoch_size, .Machine$integer.max),
      schedule = match(settings$schedule, schedules) - 1L,
      seeds = sample.int(.Machine$integer.max, settings$networks)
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

summarise_training <- function(model) {
  losses <- tidy(model)
  new_summary(model, kept_epochs = losses[losses$kept, ], statistics = glance(model))
}

# The columns of a design matrix to use, with their `centre` and `spread`, and those `aliased`.
# Flags stay as they are: standardising a rare one would make it huge.
input_scales <- function(x) {
  centre <- colMeans(x)
  centred <- x - rep(centre, each = nrow(x))
  varies <- colSums(x != rep(x[1L, ], each = nrow(x))) > 0
  decomposition <- qr(centred[, varies, drop = FALSE])
  used <- sort(which(varies)[decomposition$pivot[seq_len(decomposition$rank)]])
  is_flag <- colSums(x != 0 & x != 1) == 0
  list(
    used = used, centre = ifelse(is_flag, 0, centre)[used],
    spread = ifelse(is_flag, 1, sqrt(colMeans(centred^2)))[used],
    aliased = matrix(!seq_len(ncol(x)) %in% used, 1L, dimnames = list(NULL, colnames(x)))
  )
}

scale_inputs <- function(x, scales) {
  t((t(x[, scales$used, drop = FALSE]) - scales$centre) / scales$spread)
}
