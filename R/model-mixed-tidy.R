#' @export
engine_tidy.foretide_mixed_engine <- function(engine, past, effects = "fixed", ...) {
  check_no_dots(...)
  check_choice(effects, c("fixed", "ran_pars", "ran_vals", "smooths"))
  switch(effects,
    fixed = fixed_table(engine$learnt),
    ran_pars = variance_table(engine, past)[1:5],
    ran_vals = effect_table(engine$learnt),
    smooths = smooth_table(engine$learnt)
  )
}

#' @export
engine_glance.foretide_mixed_engine <- function(engine) {
  learnt <- engine$learnt
  n <- learnt$n_trained
  p <- length(learnt$ols)
  log_likelihood <- -learnt$deviance / 2 - (n - learnt$restricted * p) * log(learnt$scale)
  if (learnt$scale == 0) log_likelihood <- NA_real_
  data_frame(
    method = engine$spec$settings$method, sigma = sqrt(noise_variance(learnt) * learnt$mean_weight),
    information_criteria(log_likelihood, p + length(learnt$parameters) + 1L, n),
    iterations = as.integer(learnt$iterations), .status = learnt$verdict
  )
}

fixed_table <- function(learnt) {
  p <- length(learnt$ols)
  uncentre <- diag(p)
  if (p > 0L) uncentre[1L, ] <- uncentre[1L, ] - learnt$centre
  estimate <- uncentre %*% (learnt$ols + learnt$scale * learnt$means[[length(learnt$terms) + 1L]])
  variance <- unit_variance(learnt) * rowSums((uncentre %*% matrix(learnt$vcov, p)) * uncentre)
  shown <- learnt$owner == 0L
  with_wald_tests(data_frame(
    term = as.character(colnames(learnt$aliased)[learnt$kept[shown]]), estimate = estimate[shown],
    std.error = sqrt(variance[shown])
  ))
}

terms_of_kind <- function(learnt, kinds) {
  which(vapply(learnt$terms, `[[`, "", "kind") %in% kinds)
}

group_label <- function(term) {
  if (length(term$groups) == 0L) "all" else paste(term$groups, collapse = ":")
}

effect_table <- function(learnt) {
  tables <- lapply(terms_of_kind(learnt, c("random", "ar")), function(k) {
    term <- learnt$terms[[k]]
    width <- length(term$names)
    rotation <- term$rotation %||% diag(width)
    # Each row of this picks one effect's variance out of a level's flattened covariance.
    picks <- rotation[, rep(seq_len(width), width), drop = FALSE] *
      rotation[, rep(seq_len(width), each = width), drop = FALSE]
    levels <- if (ncol(term$keys) > 0L) do.call(paste, c(unname(term$keys), sep = ":")) else "all"
    variances <- picks %*% matrix(learnt$variances[[k]], width^2)
    data_frame(
      effect = "ran_vals", group = group_label(term), level = rep(levels, width),
      term = rep(term$names, each = length(levels)),
      estimate = learnt$scale * as.vector(t(rotation %*% matrix(learnt$means[[k]], width))),
      std.error = sqrt(unit_variance(learnt) * as.vector(t(variances)))
    )
  })
  text <- character()
  vec_rbind(!!!tables, .ptype = data_frame(
    effect = text, group = text, level = text, term = text, estimate = 0[0], std.error = 0[0]
  ))
}

smooth_table <- function(learnt) {
  tables <- lapply(terms_of_kind(learnt, "smooth"), function(k) {
    term <- learnt$terms[[k]]
    wiggles <- colSums(matrix(learnt$degrees[[k]], ncol(term$heights)))
    lines <- colSums(matrix(which(learnt$all_owners == k) %in% learnt$kept, ncol = length(wiggles)))
    data_frame(
      term = paste0(term$label, term$categories$levels), edf = pmax(wiggles, 0) + lines,
      max_df = ncol(term$heights) + lines
    )
  })
  vec_rbind(!!!tables, .ptype = data_frame(term = character(), edf = 0[0], max_df = 0[0]))
}

# Standard deviations and correlations at one point of the search. `share` is the variance that a
# term adds to an average row.
variance_parameters <- function(learnt, covariances, variance) {
  variance <- variance * learnt$scale^2
  rows <- function(group, term, estimate, share) {
    data_frame(group = group, term = term, estimate = estimate, share = share[seq_along(term)])
  }
  random <- lapply(terms_of_kind(learnt, c("random", "ar")), function(k) {
    term <- learnt$terms[[k]]
    prior <- variance * matrix(covariances$priors[[k]], length(term$names))
    if (term$kind == "ar") {
      estimate <- c(sqrt(prior[[1L]]), prior[[2L]] / prior[[1L]])
      return(rows(group_label(term), paste0(c("sd__", "rho__"), term$time), estimate, prior[[1L]]))
    }
    covariance <- term$rotation %*% prior %*% t(term$rotation)
    sd <- sqrt(diag(covariance))
    pairs <- which(upper.tri(covariance), arr.ind = TRUE)
    labels <- c(
      paste0("sd__", term$names),
      sprintf("cor__%s.%s", term$names[pairs[, 1L]], term$names[pairs[, 2L]])
    )
    rows(group_label(term), labels, c(sd, (covariance / tcrossprod(sd))[pairs]), sum(diag(prior)))
  })
  states <- Map(function(ar, size) {
    if (length(ar) == 1L && isTRUE(learnt$state$clock$rounds)) ar <- ar^learnt$state$usual_gap
    labels <- c("sd", if (length(ar) == 1L) "rho" else paste0("ar", seq_along(ar)))
    labels <- paste0(labels, "__", learnt$state$time)
    rows(group_label(learnt$state), labels, c(sqrt(variance * size), ar), variance * size)
  }, covariances$ar, covariances$states)
  noise <- variance * covariances$noise
  residual <- rows("Residual", "sd__Observation", sqrt(noise * learnt$mean_weight), noise)
  vec_rbind(!!!random, !!!states, residual)
}

variance_table <- function(engine, past, level = 0.95) {
  learnt <- engine$learnt
  table <- variance_parameters(learnt, learnt$covariances, learnt$variance)
  estimate <- replace(table$estimate, is.nan(table$estimate), NA)
  is_sd <- startsWith(table$term, "sd__")
  error <- variance_errors(engine, past, estimate * is_sd)
  bounded <- grepl("^(cor|rho)__", table$term)
  error[is.na(estimate) | is_sd & estimate == 0 | bounded & abs(estimate) > 1 - 1e-8] <- NA
  bound <- function(z) {
    correlation <- tanh(atanh(pmin(pmax(estimate, -1), 1)) + z * error / (1 - estimate^2))
    other <- ifelse(is_sd, estimate * exp(z * error / estimate), estimate + z * error)
    ifelse(bounded, correlation, other)
  }
  z <- stats::qnorm((1 + level) / 2)
  data_frame(
    effect = "ran_pars", table[c("group", "term")], estimate = estimate, std.error = error,
    conf.low = bound(-z), conf.high = bound(z), share = table$share / sum(table$share, na.rm = TRUE)
  )
}

# The delta method, on the curvature of the profiled deviance. The profiled variance adds an
# independent error to every standard deviation in `sds`.
variance_errors <- function(engine, past, sds, nudge = 1e-4) {
  learnt <- engine$learnt
  own <- sds^2 / (2 * (learnt$n_trained - learnt$restricted * length(learnt$ols)))
  n <- length(learnt$parameters)
  if (n == 0L || learnt$scale == 0) {
    return(sqrt(own))
  }
  rows <- observed_rows(past)
  rows <- vec_slice(rows, was_trained_on(learnt, rows))
  problem <- mixed_problem(learnt, rows, relative_weights(learnt, rows))
  points <- asplit(learnt$parameters + nudge * cbind(diag(n), -diag(n)), 2L)
  found <- mixed_evaluate(problem, lapply(points, as.vector), new_runtime("Finding intervals"))
  slopes <- function(values) {
    values <- do.call(cbind, values)
    (values[, seq_len(n), drop = FALSE] - values[, n + seq_len(n), drop = FALSE]) / (2 * nudge)
  }
  hessian <- slopes(found$gradient)
  jacobian <- slopes(Map(function(covariances, variance) {
    variance_parameters(learnt, covariances, variance)$estimate
  }, found$covariances, found$variance))
  parts <- eigen((hessian + t(hessian)) / 2, symmetric = TRUE)
  sqrt(own + as.vector((jacobian %*% parts$vectors)^2 %*% (2 / pmax(parts$values, 1e-6))))
}
