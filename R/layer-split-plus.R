# CV+ and jackknife+. To the record in layer-split.R they add a column `fold` to the scores, and
# either `fits`, from out_of_fold(), or `loadings`: for each row, the coefficients of the design's
# `kept` columns without it.

is_plus <- function(options) {
  isTRUE(options$method %in% c("cv_plus", "jackknife_plus"))
}

# Returns `kept`, `loadings`, and each row's `errors` and `fold`; or NULL without a closed form.
engine_leave_each_out <- function(engine, past) {
  UseMethod("engine_leave_each_out")
}

#' @export
engine_leave_each_out.default <- function(engine, past) {
  NULL
}

# `inner` was fitted to `history`.
split_by_folds <- function(inner, history, options) {
  if (!is.null(history$classes)) {
    fail_argument(options$method, "method", "\"split\" for classes")
  }
  rows <- history$source %||% history$data
  record <- table_settings(options, rows)
  is_jackknife <- options$method == "jackknife_plus"
  held_out <- if (is_jackknife && is.null(history$group)) {
    engine_leave_each_out(inner$engine, past_panel(inner$engine$blueprint, history))
  }
  folds <- if (!is_jackknife) options$folds %||% 10L
  held_out <- held_out %||% leave_folds_out(inner, history, folds)
  scores <- c(side_scores(record, held_out$errors), held_out["fold"])
  record <- c(record, held_out[setdiff(names(held_out), c("errors", "fold"))])
  new_layer("split", inner = inner, record = with_scores(record, rows, scores))
}

# `folds` is NULL for one fold a row, or a group.
leave_folds_out <- function(inner, history, folds) {
  candidates <- rows_to_hold_out(inner, history)
  unit <- vec_group_id(history$group[candidates] %||% candidates)
  folds <- min(folds, attr(unit, "n"))
  if (folds > max_folds || folds < 2L) {
    fail("too_large", c(
      "The jackknife+ fits once for each row, and takes from 2 to {max_folds}, not {folds}.",
      i = if (folds > max_folds) "Use {.code method = \"cv_plus\"}."
    ))
  }
  fold <- replace(rep(NA, length(history$series)), candidates, (unit - 1L) %% folds + 1L)
  folded <- out_of_fold(inner, history, fold, keep = TRUE)
  errors <- layer_outcomes(inner, history)$y - dist_centre(folded$dist)
  n_groups <- if (!is.null(history$group)) attr(unit, "n")
  list(fits = folded$fits, errors = errors, fold = fold, n_groups = n_groups)
}

plus_bounds <- function(layer, history, targets, band, groups, p) {
  record <- layer$record
  offset <- 0
  if (is.null(record$fits)) {
    panel <- later_panel(layer$inner$engine$blueprint, history, later_of(targets))
    features <- panel$x[, record$kept, drop = FALSE]
    offset <- panel$offset %||% 0
  } else {
    centre <- function(fit) dist_centre(layer_predict(fit$tree, fit$history, targets))
    features <- do.call(cbind, lapply(record$fits, centre))
  }
  loadings <- record$loadings %||% matrix(0, 0L, 0L)
  runtime <- new_runtime("Calibrating")
  Map(c("lower", "upper"), c(-1, 1), f = function(side, sign) {
    bounds <- Map(groups$loc, groups$scores, f = function(loc, scores) {
      own <- sign * vec_slice(features, loc)
      level <- level_for_groups(p, NROW(scores), record$n_groups)
      fold <- as.integer(scores$fold)
      sign * conformal_plus(own, loadings, fold, side_of(scores, side), level, runtime)
    })
    bounds <- list_unchop(bounds, indices = groups$loc, ptype = double()) + offset
    replace(bounds, is.nan(bounds), NA)
  })
}
