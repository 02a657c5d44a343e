# A map from a model's probabilities to calibrated ones. ?calibrate has the methods.

# Probabilities are kept this far from 0 and 1, so that a model's few certainties do not outweigh
# all its other rows on the log scale.
log_margin <- function(probabilities) {
  min(probabilities[probabilities > 1e-12], 0.5) / 2
}

learn_map <- function(held_out, method) {
  map <- list(
    method = method, event = held_out$event, margin = log_margin(held_out$probabilities)
  )
  if (method == "temperature") {
    return(c(map, list(temperature = learn_temperature(held_out, map$margin))))
  }
  classes <- held_out$event %||% seq_len(ncol(held_out$probabilities))
  map$curves <- lapply(classes, function(class) {
    steps <- softened_steps(held_out, class)
    if (method == "platt") learn_platt(steps, map$margin) else learn_isotonic(steps)
  })
  map
}

# Each distinct probability of `class`, lowest first, with its `weight` and the `share` of that
# which is the class. A row of the class counts as (n + 1) / (n + 2) of one, and likewise for the
# others.
softened_steps <- function(held_out, class) {
  sweep <- sweep_held_out(held_out, class)
  hits <- rev(diff(c(0, sweep$tp)))
  others <- rev(diff(c(0, sweep$fp)))
  n <- sum(held_out$truth == class)
  softened <- hits * (n + 1) / (n + 2) + others / (length(held_out$truth) - n + 2)
  steps <- data_frame(
    p = rev(sweep$threshold), weight = hits + others, share = softened / (hits + others)
  )
  vec_slice(steps, steps$weight > 0)
}

sweep_held_out <- function(held_out, class) {
  group <- rep(1L, length(held_out$truth))
  sweep_by_group(
    held_out$probabilities[, class], held_out$truth, class, group, 1L, held_out$weights, FALSE
  )
}

learn_platt <- function(steps, margin) {
  x <- cbind("(Intercept)" = 1, slope = stats::qlogis(off_the_ends(steps$p, margin)))
  weights <- steps$weight * c(steps$share, 1 - steps$share)
  fit <- logistic_regression(rbind(x, x), rep(1:0, each = nrow(x)), 1L, weights)
  replace(c(0, 0), fit$kept, fit$coefficients)
}

learn_isotonic <- function(steps) {
  block <- rising_blocks(steps$share, steps$weight)
  lapply(steps[c("p", "share")], mean_by_group, block, max(block), steps$weight)
}

learn_temperature <- function(held_out, margin) {
  logs <- log(pmax(held_out$probabilities, margin))
  logs <- logs - row_max(logs)
  own <- logs[cbind(seq_along(held_out$truth), held_out$truth)]
  loss <- function(log_temperature) {
    cooling <- exp(-log_temperature)
    sum(held_out$weights * (log(rowSums(exp(cooling * logs))) - cooling * own))
  }
  exp(stats::optimize(loss, c(-4, 6), tol = 1e-8)$minimum)
}

apply_map <- function(map, probabilities) {
  if (is.null(map)) {
    return(probabilities)
  }
  if (map$method == "temperature") {
    return(softmax(log(pmax(probabilities, map$margin)) / map$temperature))
  }
  classes <- map$event %||% seq_len(ncol(probabilities))
  for (i in seq_along(classes)) {
    class <- classes[[i]]
    probabilities[, class] <- apply_curve(map, map$curves[[i]], probabilities[, class])
  }
  if (!is.null(map$event)) probabilities[, -classes] <- 1 - probabilities[, classes]
  as_shares(probabilities)
}

apply_curve <- function(map, curve, p) {
  if (map$method == "isotonic") {
    return(interpolate(curve$p, curve$share, p))
  }
  stats::plogis(curve[[1L]] + curve[[2L]] * stats::qlogis(off_the_ends(p, map$margin)))
}
