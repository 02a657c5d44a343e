# model_mlp() as the learner of the direct forecaster (engine-direct.R). The learner is a bag
# (model-mlp-fit.R), with the `codes` that each of its categorical columns held.

#' @export
learner_fit.foretide_mlp_engine <- function(engine, training, validation) {
  parts <- c("x", "y", "weights")
  rows <- replace(training, parts, Map(vec_c, training[parts], validation[parts]))
  fold <- rep(0:1, c(length(training$y), length(validation$y)))
  fit_series_mlp(rows, replace(engine$spec$settings, "networks", 1), fold)
}

# The same cycles, over as many epochs as it took to do best on the validation rows.
#' @export
learner_refit.foretide_mlp_engine <- function(engine, learner, rows) {
  settings <- engine$spec$settings
  settings$epochs <- learner$losses$epoch[learner$losses$kept]
  settings$networks <- settings$networks %||% 2
  refitted <- fit_series_mlp(rows, settings, integer(length(rows$y)))
  replace(refitted, "losses", learner["losses"])
}

#' @export
learner_predict.foretide_mlp_engine <- function(engine, learner, x) {
  predict_mlp(learner, series_features(x, learner$codes))[, 1L]
}

fit_series_mlp <- function(rows, settings, fold) {
  if (!is.null(settings$time_limit)) settings$time_limit <- settings$time_limit / 2
  codes <- lapply(set_names(rows$categorical), function(j) sort(unique(rows$x[, j])))
  bag <- fit_mlp(series_features(rows$x, codes), rows$y, rows$weights, 0L, settings, fold = fold)
  c(bag[names(bag) != "held_out"], list(codes = codes))
}

# A code that training never met counts as missing.
series_features <- function(x, codes) {
  columns <- lapply(seq_len(ncol(x)), function(j) {
    known <- codes[[as.character(j)]]
    if (is.null(known)) x[, j] else numbered_factor(match(x[, j], known), length(known))
  })
  new_data_frame(set_names(columns, sprintf("x%05d", seq_along(columns))), n = nrow(x))
}
