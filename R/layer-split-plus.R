# CV+ and jackknife+. To the parts in conformal-table.R they add a column `fold` to the scores, and
# either `fits`, the model for each fold, or `loadings`, a row of coefficients for each.

max_folds <- 1000L

is_plus <- function(options) {
  isTRUE(options$method %in% c("cv_plus", "jackknife_plus"))
}

# `rows` are those that `model` was fitted to, with any grouping columns.
conformalize_plus <- function(model, rows, options) {
  if (n_classes(model) > 0L) {
    fail_argument(options$method, "method", "\"split\" for classes")
  }
  conformal <- table_settings(options, rows)
  is_least_squares <- inherits(model, "foretide_linear_fit") && is.null(model$engine$prior_scale)
  held_out <- if (options$method == "jackknife_plus" && is_least_squares) {
    leave_each_out(model)
  } else {
    leave_folds_out(model, if (options$method == "cv_plus") options$folds %||% 10L)
  }
  scores <- c(side_scores(conformal, held_out$errors), held_out["fold"])
  conformal <- c(conformal, held_out[setdiff(names(held_out), c("errors", "fold"))])
  as_conformal_table(model, with_scores(conformal, rows, scores))
}

# Least squares without row i moves the coefficients by its influence times its held-out error.
leave_each_out <- function(model) {
  past <- past_panel(model)
  rows <- regression_rows(past)
  parts <- row_influence(model$engine, rows)
  # A row that alone fixes a coefficient has no prediction without itself.
  errors <- ifelse(parts$leverage < 1 - 1e-8, parts$residuals / (1 - parts$leverage), NA)
  changes <- t(parts$influence) * errors
  unknown <- rep(NA, nrow(past))
  list(
    loadings = rep(model$engine$coefficients, each = nrow(changes)) - changes,
    errors = replace(unknown, rows$used, errors / rows$root_weight),
    fold = replace(unknown, rows$used, seq_along(errors))
  )
}

# `folds` is NULL for one fold a row.
leave_folds_out <- function(model, folds) {
  candidates <- rows_to_hold_out(model)
  folds <- min(folds, length(candidates))
  if (folds > max_folds || folds < 2L) {
    fail("too_large", c(
      "The jackknife+ fits once for each row, and takes from 2 to {max_folds}, not {folds}.",
      i = if (folds > max_folds) "Use {.code method = \"cv_plus\"}."
    ))
  }
  data <- model$history$data
  fold <- replace(rep(NA, nrow(data)), candidates, rep_len(seq_len(folds), length(candidates)))
  errors <- model_truth(model, data)
  input <- list(index = character(), key = character(), weights = model$blueprint$weights)
  fits <- vector("list", folds)
  for (k in cli::cli_progress_along(fits, "Fitting folds")) {
    input$data <- vec_slice(data, !fold %in% k)
    fits[[k]] <- suppressWarnings(fit_input(model$spec, input), "foretide_warning_aliased")
    rows <- which(fold == k)
    errors[rows] <- errors[rows] - fold_centre(fits[[k]], vec_slice(data, rows))
  }
  list(fits = fits, errors = replace(errors, is.na(fold), NA), fold = fold)
}

fold_centre <- function(fit, rows) {
  future <- suppressWarnings(prepare_future(fit, rows), classes = "foretide_warning_no_forecast")
  own_band(fit, future, numeric())$centre
}

plus_bounds <- function(model, conformal, rows, groups, p) {
  panel <- prepare_future(model, rows)$panel
  features <- if (is.null(conformal$fits)) {
    panel$x[, model$engine$kept, drop = FALSE]
  } else {
    do.call(cbind, lapply(conformal$fits, fold_centre, rows)) - (panel$offset %||% 0)
  }
  loadings <- conformal$loadings %||% matrix(0, 0L, 0L)
  runtime <- new_runtime("Calibrating")
  Map(c("lower", "upper"), c(-1, 1), f = function(side, sign) {
    bounds <- Map(groups$loc, groups$scores, f = function(loc, scores) {
      own <- sign * vec_slice(features, loc)
      fold <- as.integer(scores$fold)
      sign * conformal_plus(own, loadings, fold, side_of(scores, side), p, runtime)
    })
    bounds <- list_unchop(bounds, indices = groups$loc, ptype = double()) + (panel$offset %||% 0)
    replace(bounds, is.nan(bounds), NA)
  })
}
