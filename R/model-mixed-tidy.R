#' @export
engine_tidy.foretide_mixed_fit <- function(model, effects = "fixed", ...) {
  check_no_dots(...)
  check_choice(effects, c("fixed", "ran_pars", "ran_vals", "smooths"))
  switch(effects,
    fixed = fixed_table(model$engine),
    ran_pars = variance_table(model)[c("effect", "group", "term", "estimate", "std.error")],
    ran_vals = effect_table(model$engine),
    smooths = smooth_table(model$engine)
  )
}

# Intervals of variance parameters are not symmetric, so the shared method can't add them.
#' @export
tidy.foretide_mixed_fit <- function(x,
                                    conf.int = FALSE, # nolint: object_name_linter.
                                    conf.level = 0.95, # nolint: object_name_linter.
                                    effects = "fixed", ...) {
  if (!isTRUE(conf.int) || !is_string(effects, c("ran_pars", "smooths"))) {
    return(tidy.foretide_fit(x, conf.int, conf.level, effects = effects, ...))
  }
  check_no_dots(...)
  check_probabilities(conf.level, single = TRUE)
  if (effects == "smooths") {
    fail("unsupported", "Smooths have no interval here. {.fn autoplot} draws their bands.")
  }
  table <- variance_table(open_fit(x), conf.level)
  as_tidy(table[names(table) != "share"])
}

#' @export
engine_glance.foretide_mixed_fit <- function(model) {
  engine <- model$engine
  n <- engine$n_trained
  p <- length(engine$ols)
  log_likelihood <- -engine$deviance / 2 - (n - engine$restricted * p) * log(engine$scale)
  if (engine$scale == 0) log_likelihood <- NA_real_
  data_frame(
    method = model$spec$settings$method, sigma = sqrt(noise_variance(engine) * engine$mean_weight),
    information_criteria(log_likelihood, p + length(engine$parameters) + 1L, n),
    iterations = as.integer(engine$iterations), .status = engine$verdict
  )
}

fixed_table <- function(engine) {
  p <- length(engine$ols)
  uncentre <- diag(p)
  if (p > 0L) uncentre[1L, ] <- uncentre[1L, ] - engine$centre
  estimate <- uncentre %*% (engine$ols + engine$scale * engine$means[[length(engine$terms) + 1L]])
  variance <- unit_variance(engine) * rowSums((uncentre %*% matrix(engine$vcov, p)) * uncentre)
  shown <- engine$owner == 0L
  with_wald_tests(data_frame(
    term = as.character(colnames(engine$aliased)[engine$kept[shown]]), estimate = estimate[shown],
    std.error = sqrt(variance[shown])
  ))
}

terms_of_kind <- function(engine, kinds) {
  which(vapply(engine$terms, `[[`, "", "kind") %in% kinds)
}

group_label <- function(term) {
  if (length(term$groups) == 0L) "all" else paste(term$groups, collapse = ":")
}

effect_table <- function(engine) {
  tables <- lapply(terms_of_kind(engine, c("random", "ar")), function(k) {
    term <- engine$terms[[k]]
    width <- length(term$names)
    rotation <- term$rotation %||% diag(width)
    # Each row of this picks one effect's variance out of a level's flattened covariance.
    picks <- rotation[, rep(seq_len(width), width), drop = FALSE] *
      rotation[, rep(seq_len(width), each = width), drop = FALSE]
    levels <- if (ncol(term$keys) > 0L) do.call(paste, c(unname(term$keys), sep = ":")) else "all"
    variances <- picks %*% matrix(engine$variances[[k]], width^2)
    data_frame(
      effect = "ran_vals", group = group_label(term), level = rep(levels, width),
      term = rep(term$names, each = length(levels)),
      estimate = engine$scale * as.vector(t(rotation %*% matrix(engine$means[[k]], width))),
      std.error = sqrt(unit_variance(engine) * as.vector(t(variances)))
    )
  })
  text <- character()
  vec_rbind(!!!tables, .ptype = data_frame(
    effect = text, group = text, level = text, term = text, estimate = 0[0], std.error = 0[0]
  ))
}

smooth_table <- function(engine) {
  tables <- lapply(terms_of_kind(engine, "smooth"), function(k) {
    term <- engine$terms[[k]]
    wiggles <- colSums(matrix(engine$degrees[[k]], ncol(term$heights)))
    lines <- colSums(matrix(which(engine$all_owners == k) %in% engine$kept, ncol = length(wiggles)))
    data_frame(
      term = paste0(term$label, term$categories$levels), edf = pmax(wiggles, 0) + lines,
      max_df = ncol(term$heights) + lines
    )
  })
  vec_rbind(!!!tables, .ptype = data_frame(term = character(), edf = 0[0], max_df = 0[0]))
}

# Standard deviations and correlations at one point of the search. `share` is the variance that a
# term adds to an average row.
variance_parameters <- function(engine, covariances, variance) {
  variance <- variance * engine$scale^2
  rows <- function(group, term, estimate, share) {
    data_frame(group = group, term = term, estimate = estimate, share = share[seq_along(term)])
  }
  random <- lapply(terms_of_kind(engine, c("random", "ar")), function(k) {
    term <- engine$terms[[k]]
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
    if (length(ar) == 1L && isTRUE(engine$state$clock$rounds)) ar <- ar^engine$state$usual_gap
    labels <- c("sd", if (length(ar) == 1L) "rho" else paste0("ar", seq_along(ar)))
    labels <- paste0(labels, "__", engine$state$time)
    rows(group_label(engine$state), labels, c(sqrt(variance * size), ar), variance * size)
  }, covariances$ar, covariances$states)
  noise <- variance * covariances$noise
  residual <- rows("Residual", "sd__Observation", sqrt(noise * engine$mean_weight), noise)
  vec_rbind(!!!random, !!!states, residual)
}

variance_table <- function(model, level = 0.95) {
  engine <- model$engine
  table <- variance_parameters(engine, engine$covariances, engine$variance)
  estimate <- replace(table$estimate, is.nan(table$estimate), NA)
  is_sd <- startsWith(table$term, "sd__")
  error <- variance_errors(model, estimate * is_sd)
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
variance_errors <- function(model, sds, nudge = 1e-4) {
  engine <- model$engine
  own <- sds^2 / (2 * (engine$n_trained - engine$restricted * length(engine$ols)))
  n <- length(engine$parameters)
  if (n == 0L || engine$scale == 0) {
    return(sqrt(own))
  }
  rows <- observed_rows(past_panel(model))
  rows <- vec_slice(rows, was_trained_on(engine, rows))
  problem <- mixed_problem(engine, rows, relative_weights(engine, rows))
  points <- asplit(engine$parameters + nudge * cbind(diag(n), -diag(n)), 2L)
  found <- mixed_evaluate(problem, lapply(points, as.vector), new_runtime("Finding intervals"))
  slopes <- function(values) {
    values <- do.call(cbind, values)
    (values[, seq_len(n), drop = FALSE] - values[, n + seq_len(n), drop = FALSE]) / (2 * nudge)
  }
  hessian <- slopes(found$gradient)
  jacobian <- slopes(Map(function(covariances, variance) {
    variance_parameters(engine, covariances, variance)$estimate
  }, found$covariances, found$variance))
  parts <- eigen((hessian + t(hessian)) / 2, symmetric = TRUE)
  sqrt(own + as.vector((jacobian %*% parts$vectors)^2 %*% (2 / pmax(parts$values, 1e-6))))
}
