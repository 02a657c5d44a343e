# Between panels and the core in src/mixed/. The core sees the residuals of least squares,
# scaled to unit variance, so that neither the outcome's units nor its level cost precision.

relative_weights <- function(learnt, rows) {
  (rows$weights %||% 1) / learnt$mean_weight * !is.na(rows$y)
}

# The rest came by advance(), or are held out for a trial.
was_trained_on <- function(learnt, rows) {
  if (is.null(learnt$trained_until)) {
    return(rep(TRUE, nrow(rows)))
  }
  rows$step <= (learnt$trained_until[rows$series] %|% -Inf)
}

learn_structure <- function(engine, rows) {
  terms <- do.call(c, lapply(engine$spec$terms, learn_term, rows$extras))
  filtered <- vapply(terms, function(term) is.null(term$prior), TRUE)
  learnt <- list(
    terms = as.list(terms[!filtered]), mean_weight = mean(rows$weights %||% 1),
    state = if (any(filtered)) learn_state(terms[filtered], rows, attr(rows, "index"))
  )
  c(learnt, learn_fixed(learnt, rows))
}

# `owner` gives the smooth that each column belongs to, or 0.
fixed_columns <- function(learnt, rows) {
  lines <- lapply(learnt$terms, function(term) {
    if (term$kind == "smooth") smooth_lines(term, rows$extras)
  })
  widths <- c(ncol(rows$x), vapply(lines, function(x) ncol(x) %||% 0L, 0L))
  list(x = do.call(cbind, c(list(rows$x), lines)), owner = rep(seq_along(widths) - 1L, widths))
}

learn_fixed <- function(learnt, rows) {
  fixed <- fixed_columns(learnt, rows)
  weights <- relative_weights(learnt, rows)
  intercept <- seq_along(fixed$owner) %in% which(colnames(rows$x) == "(Intercept)")
  # Columns that are mostly zero stay so, for speed.
  centre <- unname(colMeans(fixed$x))
  centre[!any(intercept) | intercept | abs(centre) < 0.5] <- 0
  level <- if (any(intercept)) mean(rows$y) else 0
  x <- centred(fixed$x, centre)
  gram <- matrix(mixed_gram(cbind(x, rows$y - level), weights), ncol(x) + 1L)
  size <- pmax(sqrt(diag(gram)[seq_len(ncol(x))]), 1e-150)
  scaled <- gram[seq_along(size), seq_along(size), drop = FALSE] / tcrossprod(size)
  kept <- utils::head(independent_columns(scaled), max(1L, nrow(x) - 1L))
  ols <- if (length(kept) > 0L) {
    solve(scaled[kept, kept], gram[kept, ncol(gram)] / size[kept], tol = 0) / size[kept]
  }
  ols <- as.double(ols) + level * intercept[kept]
  scale <- sqrt(mean(weights * (rows$y - x[, kept, drop = FALSE] %*% ols)^2))
  regressors <- seq_len(ncol(rows$x))
  list(
    kept = kept, centre = centre[kept], owner = fixed$owner[kept], all_owners = fixed$owner,
    ols = ols, scale = if (scale > 1e-12 * max(abs(rows$y))) scale else 0,
    aliased = matrix(!regressors %in% kept, 1L, dimnames = list(NULL, colnames(rows$x)))
  )
}

#' Lay out rows for the core
#'
#' @param learnt What a mixed model has learnt.
#' @param rows A panel of complete rows.
#' @param weights A numeric vector: each row's weight in the estimates of the coefficients.
#' @param only,masked A string and a logical vector: the masked rows keep only the term of this
#'   label, which may be `"fixed"`.
#' @noRd
mixed_problem <- function(learnt, rows, weights, only = NULL, masked = FALSE) {
  labels <- term_labels(learnt)
  x <- fixed_columns(learnt, rows)$x[, learnt$kept, drop = FALSE]
  blocks <- lapply(learnt$terms, term_block, rows$extras)
  state <- if (!is.null(learnt$state)) state_block(learnt$state, rows)
  if (!is.null(only)) {
    x[masked, c("fixed", labels)[learnt$owner + 1L] != only] <- 0
    for (k in which(labels != only)) blocks[[k]]$level <- (blocks[[k]]$level %||% 1L) * !masked
    if (!is.null(state)) state$loadings <- outer(!masked, learnt$state$labels == only, `|`) + 0
  }
  # The intercept, where there is one, is the first column.
  for (j in which(learnt$centre != 0)) x[, j] <- x[, j] - learnt$centre[[j]] * x[, 1L]
  base <- as.vector(x %*% learnt$ols)
  y <- if (learnt$scale > 0) ((rows$y - base) / learnt$scale) %|% 0 else numeric(nrow(x))
  list(
    terms = c(blocks, list(new_block(x), new_block(matrix(y)))), state = state, weights = weights,
    restricted = learnt$restricted, base = base
  )
}

term_labels <- function(learnt) {
  vapply(learnt$terms, `[[`, "", "label")
}

state_block <- function(state, rows) {
  groups <- group_codes(state, rows$extras)
  list(
    orders = state$orders, group = groups$level, n_groups = groups$n_levels,
    step = state_steps(state, rows), usual_gap = state$usual_gap, loadings = NULL
  )
}

fail_redundant <- function() {
  fail("convergence", c(
    "The likelihood can't be computed, because some terms are nearly redundant.",
    i = "Remove or rescale regressors that nearly repeat others."
  ))
}

# `result` is a call to the core. Rows that come after the fit can take away its likelihood too.
within_limits <- function(result) {
  withCallingHandlers(result, "C++Error" = function(cause) {
    if (conditionMessage(cause) == "likelihood") fail_redundant()
  })
  if (!is.null(result$excess)) {
    fail("too_large", c(
      "The model needs {big_number(result$excess)} effects at once, which is too many.",
      i = "Drop or coarsen a crossed grouping with many levels. See Limits in {.code ?model_mixed}."
    ))
  }
  result
}

# The variance, in the outcome's units, that the core's are relative to.
unit_variance <- function(learnt) {
  learnt$variance * learnt$scale^2
}

noise_variance <- function(learnt) {
  unit_variance(learnt) * learnt$covariances$noise
}

# Predicts the last `n` rows of a problem.
solve_rows <- function(learnt, problem, observed, n, one_step = FALSE, shocks = matrix(0, n, 0L)) {
  place <- c(integer(length(observed) - n), seq_len(n))
  seed <- if (ncol(shocks) > 0L) new_seed() else 0L
  wanted <- list(observed = observed, place = place, one_step = one_step, seed = seed)
  found <- within_limits(
    mixed_predict(problem, learnt$parameters, wanted, shocks, new_runtime("Forecasting"))
  )
  in_outcome_units(learnt, found, problem$base[place > 0L])
}

in_outcome_units <- function(learnt, found, base) {
  unit <- sqrt(unit_variance(learnt))
  se <- unit * sqrt(pmax(found$variance, 0))
  list(
    mean = base + learnt$scale * found$mean, se = se, sd = sqrt(se^2 + noise_variance(learnt)),
    errors = unit * found$errors
  )
}

# Predicts `target` from the observed rows `seen`; or, with `only`, one term's part in that.
predict_mixed <- function(learnt, seen, target, only = NULL, shocks = matrix(0, nrow(target), 0L)) {
  n <- nrow(target)
  weights <- relative_weights(learnt, seen)
  teaches <- was_trained_on(learnt, seen)
  if (!all(teaches)) teaches <- teaches | has_new_level(learnt, seen)
  rows <- list(
    x = rbind(seen$x, target$x), y = c(seen$y, rep(NA_real_, n)), step = c(seen$step, target$step),
    extras = bind_tables(seen$extras, target$extras)
  )
  masked <- rep(c(FALSE, TRUE), c(nrow(seen), n))
  problem <- mixed_problem(learnt, rows, c(weights * teaches, numeric(n)), only, masked)
  solve_rows(learnt, problem, c(weights, numeric(n)), n, shocks = shocks)
}

# Forecasts `windows` of `rows`, with the effects that the rows marked by `teaches` give.
roll_mixed <- function(learnt, rows, teaches, windows) {
  weights <- relative_weights(learnt, rows)
  if (is.null(learnt$state)) {
    targets <- unique(windows$target)
    found <- predict_mixed(learnt, vec_slice(rows, teaches & weights > 0), vec_slice(rows, targets))
    return(vec_slice(new_data_frame(found[c("mean", "sd")]), match(windows$target, targets)))
  }
  problem <- mixed_problem(learnt, rows, weights * teaches)
  wanted <- c(windows, list(observed = weights))
  found <- within_limits(mixed_roll(problem, learnt$parameters, wanted, new_runtime("Forecasting")))
  new_data_frame(in_outcome_units(learnt, found, problem$base[windows$target])[c("mean", "sd")])
}

has_new_level <- function(learnt, rows) {
  grouped <- Filter(function(term) !is.null(term$keys), learnt$terms)
  is_new <- lapply(grouped, function(term) group_codes(term, rows$extras)$level > nrow(term$keys))
  Reduce(`|`, is_new, FALSE)
}
