# Predictions for the rows of a table from fits that have not seen them.

#' @param layer A layer, which need not be fitted.
#' @param history The history of a table.
#' @param fold An integer vector: each row's fold, or `NA` to keep it in every fit.
#' @param deadline A number of `seconds_now()`, or `NULL`.
#' @param keep A flag: return the `fits`, each a list of a `tree` and the `history` that it saw?
#' @return A list of the `dist` of every row, and the `fits`.
#' @noRd
out_of_fold <- function(layer, history, fold, deadline = NULL, keep = FALSE) {
  folds <- unname(split(seq_along(fold), fold))
  start <- seconds_now()
  parts <- lapply(cli::cli_progress_along(folds, "Fitting folds"), function(i) {
    # The fits so far show how long the rest will take, with one more to all the rows.
    each <- (seconds_now() - start) / max(i - 1L, 1L)
    check_deadline(start + each * (length(folds) + !keep), deadline %||% Inf)
    seen <- slice_history(history, -folds[[i]])
    part <- suppressWarnings(layer_fit(layer, seen), classes = "foretide_warning_separation")
    dist <- layer_predict(part, seen, later_targets(slice_history(history, folds[[i]])))
    seen$source <- seen$group <- NULL
    list(dist = dist, fit = if (keep) list(tree = part, history = seen))
  })
  dist <- dist_splice(lapply(parts, `[[`, "dist"), folds)
  list(dist = dist_expand(dist, !is.na(fold)), fits = lapply(parts, `[[`, "fit"))
}

seconds_now <- function() {
  proc.time()[["elapsed"]]
}

check_deadline <- function(finish, deadline) {
  if (finish >= deadline) fail("out_of_time", "The time limit has been reached.")
}

# A bag stands for a model by the mean of its fits to the folds of a trial.

#' @export
layer_trial.foretide_bag_layer <- function(layer, history, trial) {
  folded <- out_of_fold(layer$inner, history, trial$fold, trial$deadline, keep = TRUE)
  layer$fits <- lapply(folded$fits, `[[`, "tree")
  list(layer = layer, dist = folded$dist)
}

#' @export
layer_refit.foretide_bag_layer <- function(layer, history, wanted = TRUE) {
  layer
}

#' @export
layer_predict.foretide_bag_layer <- function(layer, history, targets, probs = numeric()) {
  dists <- lapply(set_names(layer$fits, seq_along(layer$fits)), layer_predict, history, targets)
  dist_combine(dists, lapply(dists, function(dist) 1))
}
