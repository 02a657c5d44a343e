# A slope says little about values of its regressor far from those it was fitted to. So an engine of
# series keeps the `ranges` that it saw, and later values are held near them. They are a list of:
#   low, high  matrices with a column for each regressor, and a row for each series or one for all
#   leeway     how many ranges further a value may go: one, and more the surer its slope is
#   doubt      the standard error of the effect of one range, over that of a one-step error
#   evidence   the size of each slope's t-value, raised where like regressors share the credit
#   ties       for each regressor that the others all but fix, its coefficients on them. It is then
#              what they leave of it that is held

# What the others may leave of a regressor, as a share of its standard deviation, for it to be tied.
tied_share <- 0.02

with_ranges <- function(engine, past) {
  engine$ranges <- NULL
  # Linear and mixed models know their own slopes' errors, and a user's function reads its columns.
  is_held <- !is.null(timeline_of(past)) && !any(c("new_series", "outcome") %in% engine$spec$can)
  x <- if (is_held) regressors_of(past)
  if (length(x) == 0L) {
    return(engine)
  }
  seen <- !is.na(past$y)
  given <- x[seen, , drop = FALSE]
  ties <- find_ties(given)
  x <- x - tied_parts(x, ties)
  slopes <- engine_slopes(engine)
  group <- seen * if (is.null(slopes)) 1L else past$series
  n <- if (is.null(slopes)) 1L else n_series(past)
  ends <- function(find) matrix(apply(x, 2L, find, group, n), n)
  ranges <- list(low = ends(group_min), high = ends(group_max), ties = ties)
  by_term <- function(values) {
    known <- slopes$term %in% colnames(x)
    cells <- slopes$series + n * (match(slopes$term, colnames(x)) - 1L)
    replace(array(0, dim(ranges$low)), cells[known], values[known] %|% 0)
  }
  t_value <- abs(by_term(slopes$estimate / slopes$std.error))
  kept <- colSums(t_value) > 0
  shared <- replace(0 * kept, kept, if (any(kept)) overlaps(given[, kept, drop = FALSE]) else 0)
  ranges$evidence <- structure(t_value * rep(shared, each = n), dimnames = dimnames(x))
  ranges$leeway <- 1 + pmax(t_value - 2, 0) / 2
  ranges$doubt <- (ranges$high - ranges$low) * by_term(slopes$std.error)
  engine$ranges <- ranges
  engine
}

# The regressors of a panel, with those of its smooths.
regressors_of <- function(panel) {
  if (!is.null(panel$x)) {
    smooths <- Filter(is.numeric, panel$extras[!names(panel$extras) %in% colnames(panel$x)])
    do.call(cbind, c(list(without_intercept(panel$x)), smooths))
  }
}

# Two measures of one thing each have a small t-value. This undoes the inflation of the standard
# errors past a variance inflation factor of 10.
overlaps <- function(x) {
  x <- centred(x, colMeans(x))
  correlations <- crossprod(x) / sqrt(tcrossprod(colSums(x^2)))
  correlations[!is.finite(correlations)] <- 0
  diag(correlations) <- 1 + tied_share^2
  sqrt(pmax(diag(solve(correlations)) / 10, 1))
}

find_ties <- function(x) {
  if (ncol(x) < 2L || nrow(x) <= 2L * ncol(x)) {
    return(NULL)
  }
  centres <- colMeans(x)
  parts <- qr(centred(x, centres), tol = tied_share)
  tied <- parts$pivot[-seq_len(parts$rank)]
  if (length(tied) > 0L && parts$rank > 0L) {
    slopes <- qr.coef(parts, centred(x, centres)[, tied, drop = FALSE]) %|% 0
    list(columns = tied, slopes = slopes, centres = centres)
  }
}

tied_parts <- function(x, ties) {
  if (is.null(ties)) {
    return(0)
  }
  parts <- array(0, dim(x))
  parts[, ties$columns] <- centred(x, ties$centres) %*% ties$slopes
  parts
}

# Returns the `panel`, with its regressors held. If any lies outside its range, there is also for
# each row: the `excess`, in ranges; the `stretch` of its spread by the doubt about that; and the
# name of a `term` that was held, or NA. A model that is stated in full is stretched, but not held.
within_ranges <- function(engine, panel) {
  ranges <- engine$ranges
  if (is.null(ranges)) {
    return(list(panel = panel))
  }
  rows <- pmin(panel$series, nrow(ranges$low))
  each <- function(name) ranges[[name]][rows, , drop = FALSE]
  x <- regressors_of(panel)
  own <- x - tied_parts(x, ranges$ties)
  beyond <- own - pmin(pmax(own, each("low")), each("high"))
  width <- each("high") - each("low")
  # A regressor that never moved has no slope.
  excess <- abs(beyond) / width
  excess[!is.finite(excess) | width <= 1e-9 * abs(each("high"))] <- 0
  if (!any(excess > 0)) {
    return(list(panel = panel))
  }
  allowed <- if (is_stated(engine$spec)) excess else pmin(excess, each("leeway"))
  is_held <- allowed < excess
  if (any(is_held)) {
    own[is_held] <- (own - beyond * (1 - allowed / excess))[is_held]
    panel <- with_regressors(panel, own + tied_parts(own, ranges$ties), rowSums(is_held) > 0)
  }
  list(
    panel = panel, excess = allowed[cbind(seq_along(rows), max.col(allowed, "first"))],
    stretch = sqrt(1 + rowSums((pmax(allowed - 1, 0) * each("doubt") %|% 0)^2)),
    term = if (any(is_held)) c(colnames(x), NA)[max.col(cbind(is_held, TRUE), "first")]
  )
}

with_regressors <- function(panel, x, rows) {
  lines <- intersect(colnames(x), colnames(panel$x))
  panel$x[rows, lines] <- x[rows, lines]
  for (name in intersect(colnames(x), names(panel$extras))) {
    panel$extras[[name]][rows] <- x[rows, name]
  }
  panel
}
