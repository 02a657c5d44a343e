# Weights for the members of a table's ensemble, by greedy selection with replacement: each round
# adds the member that most lowers the loss of the mean so far, and the best round is kept.
# `outcomes` are the rows of layer_outcomes() to score.

selection_rounds <- 50L

# The root mean squared error, or the log loss. Either depends on one number a row, which mixes as
# the predictions do. Returns those `values` for each of `dists`, and the `loss` of any such.
table_loss <- function(dists, outcomes) {
  shares <- proportions(weights_of(outcomes))
  dists <- lapply(dists, dist_slice, outcomes$row)
  if (is.null(dist_chances(dists[[1L]]))) {
    values <- lapply(dists, function(dist) outcomes$y - dist_centre(dist))
    return(list(values = values, loss = function(value) sqrt(sum(shares * value^2))))
  }
  values <- lapply(dists, function(dist) of_observed_class(dist_chances(dist), outcomes$y))
  list(values = values, loss = function(value) -sum(shares * log(value)))
}

table_losses <- function(dists, outcomes) {
  task <- table_loss(dists, outcomes)
  vapply(task$values, task$loss, 0)
}

greedy_weights <- function(dists, outcomes) {
  task <- table_loss(dists, outcomes)
  picks <- integer(selection_rounds)
  losses <- numeric(selection_rounds)
  total <- 0
  for (round in seq_along(picks)) {
    trials <- vapply(task$values, function(value) task$loss((total + value) / round) %|% Inf, 0)
    picks[[round]] <- which.min(trials)
    losses[[round]] <- min(trials)
    total <- total + task$values[[picks[[round]]]]
  }
  best <- which.min(losses)
  tabulate(picks[seq_len(best)], length(dists)) / best
}
