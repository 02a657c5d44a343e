# Weights for a mixture of models, by greedy selection with replacement: each round adds the member
# that most lowers the loss of the mean so far, and the best round is kept.

selection_rounds <- 50L

#' @param held_out A named list of matrices, as for `held_out_scores()`.
#' @param rows A data frame of `y` and any `weights`.
#' @return A list of each member's `weights` and own `losses`, and the mixture's `loss`: the root
#'   mean squared error, or the log loss.
#' @noRd
select_members <- function(held_out, rows) {
  shares <- proportions(weights_of(rows))
  # Either loss depends on one number a row, which mixes as the predictions do.
  if (ncol(held_out[[1L]]) == 1L) {
    values <- lapply(held_out, function(prediction) rows$y - prediction[, 1L])
    loss <- function(value) sqrt(sum(shares * value^2))
  } else {
    values <- lapply(held_out, of_observed_class, rows$y)
    loss <- function(value) -sum(shares * log(value))
  }
  picks <- integer(selection_rounds)
  losses <- numeric(selection_rounds)
  total <- 0
  for (round in seq_along(picks)) {
    trials <- vapply(values, function(value) loss((total + value) / round), 0)
    picks[[round]] <- which.min(trials)
    losses[[round]] <- min(trials)
    total <- total + values[[picks[[round]]]]
  }
  best <- which.min(losses)
  list(
    weights = set_names(tabulate(picks[seq_len(best)], length(values)) / best, names(values)),
    losses = vapply(values, loss, 0), loss = losses[[best]]
  )
}
