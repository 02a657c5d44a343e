# Between panels and the engine in src/mixed/. The engine sees the residuals of least squares,
# scaled to unit variance, so that neither the outcome's units nor its level cost precision.

relative_weights <- function(engine, rows) {
  (rows$weights %||% 1) / engine$mean_weight * !is.na(rows$y)
}

# The rest came by advance(), or are held out for a calibration.
was_trained_on <- function(engine, rows) {
  if (is.null(engine$trained_until)) {
    return(rep(TRUE, nrow(rows)))
  }
  rows$step <= (engine$trained_until[rows$series] %|% -Inf)
}

learn_structure <- function(model, rows) {
  terms <- do.call(c, lapply(model$spec$terms, learn_term, rows$extras))
  filtered <- vapply(terms, function(term) is.null(term$prior), TRUE)
  engine <- list(
    terms = as.list(terms[!filtered]), mean_weight = mean(rows$weights %||% 1),
    state = if (any(filtered)) learn_state(terms[filtered], rows, model$history$index)
  )
  c(engine, learn_fixed(engine, rows))
}

# `owner` gives the smooth that each column belongs to, or 0.
fixed_columns <- function(engine, rows) {
  lines <- lapply(engine$terms, function(term) {
    if (term$kind == "smooth") smooth_lines(term, rows$extras)
  })
  widths <- c(ncol(rows$x), vapply(lines, function(x) ncol(x) %||% 0L, 0L))
  list(x = do.call(cbind, c(list(rows$x), lines)), owner = rep(seq_along(widths) - 1L, widths))
}

learn_fixed <- function(engine, rows) {
  fixed <- fixed_columns(engine, rows)
  weights <- relative_weights(engine, rows)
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

#' Lay out rows for the engine
#'
#' @param engine A mixed model's engine.
#' @param rows A panel of complete rows.
#' @param weights A numeric vector: each row's weight in the estimates of the coefficients.
#' @param only,masked A string and a logical vector: the masked rows keep only the term of this
#'   label, which may be `"fixed"`.
#' @noRd
mixed_problem <- function(engine, rows, weights, only = NULL, masked = FALSE) {
  labels <- term_labels(engine)
  x <- fixed_columns(engine, rows)$x[, engine$kept, drop = FALSE]
  blocks <- lapply(engine$terms, term_block, rows$extras)
  state <- if (!is.null(engine$state)) state_block(engine$state, rows)
  if (!is.null(only)) {
    x[masked, c("fixed", labels)[engine$owner + 1L] != only] <- 0
    for (k in which(labels != only)) blocks[[k]]$level <- (blocks[[k]]$level %||% 1L) * !masked
    if (!is.null(state)) state$loadings <- outer(!masked, engine$state$labels == only, `|`) + 0
  }
  # The intercept, where there is one, is the first column.
  for (j in which(engine$centre != 0)) x[, j] <- x[, j] - engine$centre[[j]] * x[, 1L]
  base <- as.vector(x %*% engine$ols)
  y <- if (engine$scale > 0) ((rows$y - base) / engine$scale) %|% 0 else numeric(nrow(x))
  list(
    terms = c(blocks, list(new_block(x), new_block(matrix(y)))), state = state, weights = weights,
    restricted = engine$restricted, base = base
  )
}

term_labels <- function(engine) {
  vapply(engine$terms, `[[`, "", "label")
}

state_block <- function(state, rows) {
  groups <- group_codes(state, rows$extras)
  list(
    orders = state$orders, group = groups$level, n_groups = groups$n_levels,
    step = state_steps(state, rows), usual_gap = state$usual_gap, loadings = NULL
  )
}

within_limits <- function(result) {
  if (!is.null(result$excess)) {
    fail("too_large", c(
      "The model needs {big_number(result$excess)} effects at once, which is too many.",
      i = "Drop or coarsen a crossed grouping with many levels. See Limits in {.code ?model_mixed}."
    ))
  }
  result
}

# The variance, in the outcome's units, that the engine's are relative to.
unit_variance <- function(engine) {
  engine$variance * engine$scale^2
}

noise_variance <- function(engine) {
  unit_variance(engine) * engine$covariances$noise
}

# Predicts the last `n` rows of a problem.
solve_rows <- function(engine, problem, observed, n, one_step = FALSE, shocks = matrix(0, n, 0L)) {
  place <- c(integer(length(observed) - n), seq_len(n))
  seed <- if (ncol(shocks) > 0L) new_seed() else 0L
  wanted <- list(observed = observed, place = place, one_step = one_step, seed = seed)
  found <- within_limits(
    mixed_predict(problem, engine$parameters, wanted, shocks, new_runtime("Forecasting"))
  )
  in_outcome_units(engine, found, problem$base[place > 0L])
}

in_outcome_units <- function(engine, found, base) {
  unit <- sqrt(unit_variance(engine))
  se <- unit * sqrt(pmax(found$variance, 0))
  list(
    mean = base + engine$scale * found$mean, se = se, sd = sqrt(se^2 + noise_variance(engine)),
    errors = unit * found$errors
  )
}

# Predicts `target` from the observed rows `seen`; or, with `only`, one term's part in that.
predict_mixed <- function(engine, seen, target, only = NULL, shocks = matrix(0, nrow(target), 0L)) {
  n <- nrow(target)
  weights <- relative_weights(engine, seen)
  teaches <- was_trained_on(engine, seen)
  if (!all(teaches)) teaches <- teaches | has_new_level(engine, seen)
  rows <- list(
    x = rbind(seen$x, target$x), y = c(seen$y, rep(NA_real_, n)), step = c(seen$step, target$step),
    extras = bind_tables(seen$extras, target$extras)
  )
  masked <- rep(c(FALSE, TRUE), c(nrow(seen), n))
  problem <- mixed_problem(engine, rows, c(weights * teaches, numeric(n)), only, masked)
  solve_rows(engine, problem, c(weights, numeric(n)), n, shocks = shocks)
}

# Forecasts `windows` of `rows`, with the effects that the rows marked by `teaches` give.
roll_mixed <- function(engine, rows, teaches, windows) {
  weights <- relative_weights(engine, rows)
  if (is.null(engine$state)) {
    targets <- unique(windows$target)
    found <- predict_mixed(engine, vec_slice(rows, teaches & weights > 0), vec_slice(rows, targets))
    return(vec_slice(new_data_frame(found[c("mean", "sd")]), match(windows$target, targets)))
  }
  problem <- mixed_problem(engine, rows, weights * teaches)
  wanted <- c(windows, list(observed = weights))
  found <- within_limits(mixed_roll(problem, engine$parameters, wanted, new_runtime("Forecasting")))
  new_data_frame(in_outcome_units(engine, found, problem$base[windows$target])[c("mean", "sd")])
}

has_new_level <- function(engine, rows) {
  grouped <- Filter(function(term) !is.null(term$keys), engine$terms)
  is_new <- lapply(grouped, function(term) group_codes(term, rows$extras)$level > nrow(term$keys))
  Reduce(`|`, is_new, FALSE)
}
