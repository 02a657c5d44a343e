# The calendar model's regressors, smooths and events. Each series has its own centres, scales and
# knots.

# The panel with `x` as the model has it: the regressors, the smooths' straight lines and then the
# events.
calendar_rows <- function(engine, panel) {
  events <- event_shares(engine$spec$events, panel)
  regressors <- without_intercept(panel$x)
  open <- Filter(function(term) !term$cyclic, engine$spec$terms)
  lines <- set_names(lapply(open, smooth_variable, panel$extras), vapply(open, `[[`, "", "x"))
  lines <- lines[setdiff(names(lines), colnames(regressors))]
  panel$x <- do.call(cbind, c(list(regressors), unname(lines), list(events)))
  colnames(panel$x) <- c(colnames(regressors), names(lines), colnames(events))
  panel
}

# Which columns of such an `x` are events.
is_event <- function(engine, x) {
  seq_len(ncol(x)) > ncol(x) - length(event_names(engine$spec$events))
}

# A data frame with a row for each of `series`: matrices of its regressors' `centres` and `spreads`,
# which are infinite for those that it drops; its `smooths`; its `last` step; its `span`; and
# whether it is `steady`.
learn_regressors <- function(engine, panel, series) {
  seen <- which(!is.na(panel$y))
  rows <- unname(split(seen, factor(panel$series[seen], series)))
  centres <- matrix(0, length(series), ncol(panel$x), dimnames = dimnames(panel$x))
  spreads <- centres + Inf
  for (i in which(lengths(rows) > 0L & ncol(panel$x) > 0L)) {
    x <- panel$x[rows[[i]], , drop = FALSE]
    centres[i, ] <- colMeans(x)
    spreads[i, ] <- independent_spreads(x, centres[i, ])
  }
  centres[, is_event(engine, centres)] <- 0
  smooths <- lapply(rows, function(own) {
    lapply(engine$spec$terms, function(term) {
      extras <- vec_slice(panel$extras, own)
      if (vec_unique_count(extras[[term$x]]) >= 3L) learn_smooth(term, extras)
    })
  })
  first <- group_min(panel$step[seen], panel$series[seen], n_series(panel))[series]
  last <- last_steps(panel)[series]
  data_frame(
    series = series, centres = centres, spreads = spreads, smooths = smooths, last = last,
    span = last - first + 1, steady = vapply(rows, function(own) moves_steadily(panel$y[own]), TRUE)
  )
}

# Whether eight successive stretches each differ from the last by much the same amount. A slope that
# is less plain than this forecasts worse than none, and is left to the trend's process.
moves_steadily <- function(y) {
  n <- min(8L, length(y))
  if (n < 4L) {
    return(FALSE)
  }
  changes <- diff(colMeans(matrix(utils::tail(y, length(y) %/% n * n), ncol = n)))
  abs(mean(changes)) > 2.5 * stats::sd(changes)
}

# The long-run slope of a steady series, which is shrunk like any other term. After the fit it fades
# over as long again as it was seen for.
slope_term <- function(panel, learnt) {
  fit <- match(panel$series, learnt$series)
  elapsed <- (panel$step - learnt$last[fit]) / learnt$span[fit]
  values <- 0.5 + pmin(elapsed, 0) - expm1(-pmax(elapsed, 0))
  calendar_term("trend", matrix((values * learnt$steady[fit]) %|% 0))
}

independent_spreads <- function(x, centres) {
  gram <- matrix(mixed_gram(centred(x, centres), rep(1 / nrow(x), nrow(x))), ncol(x))
  spreads <- sqrt(diag(gram))
  spreads[spreads <= 1e-12 * abs(centres)] <- Inf
  replace(spreads, !seq_along(spreads) %in% independent_columns(gram / tcrossprod(spreads)), Inf)
}

# Dropped regressors are zero, and so are missing ones, whose rows have no outcome.
standardised_regressors <- function(panel, learnt) {
  fit <- match(panel$series, learnt$series)
  x <- (panel$x - learnt$centres[fit, , drop = FALSE]) / learnt$spreads[fit, , drop = FALSE]
  unname(replace(x, is.na(x), 0))
}

# How far each regressor's slope at weekends is from its usual one. Events have only the one.
weekend_slopes <- function(engine, x, weekend) {
  if (!all(is_event(engine, x)) && !is.null(weekend)) {
    list(calendar_term("regressors", x[, !is_event(engine, x), drop = FALSE], weekend))
  }
}

# Each series fills as many of a smooth's columns as it has knots for.
smooth_terms <- function(engine, panel, learnt) {
  Map(engine$spec$terms, seq_along(engine$spec$terms), f = function(term, k) {
    rows <- split(which(panel$complete), factor(panel$series[panel$complete], learnt$series))
    values <- matrix(0, nrow(panel), term$k - 2L)
    for (i in which(lengths(rows) > 0L)) {
      smooth <- learnt$smooths[[i]][[k]]
      if (is.null(smooth)) next
      block <- smooth_block(smooth, vec_slice(panel$extras, rows[[i]]))
      values[rows[[i]], seq_len(ncol(block$values))] <- block$values[block$index, ]
    }
    calendar_term("regressors", values)
  })
}
