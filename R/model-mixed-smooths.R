# A smooth is a cubic spline, split into a straight line, which joins the fixed effects, and
# wiggles, scaled so that the integral of the squared second derivative is their sum of squares.

learn_smooth <- function(term, extras) {
  x <- smooth_variable(term, extras)
  distinct <- sort(unique(x))
  if (length(distinct) < 3L) {
    fail("formula", c(
      "{.code {term$label}} needs at least 3 distinct values of {.field {term$x}}.",
      i = "Use it as an ordinary regressor."
    ))
  }
  term$range <- range(distinct)
  term$span <- term$period %||% (diff(term$range) + (term$cyclic && is_integerish(distinct)))
  places <- seq(0, 1, length.out = min(term$k, length(distinct) + term$cyclic))
  term$knots <- if (term$cyclic) places else stats::quantile(on_unit_scale(term, distinct), places)
  term$heights <- wiggle_heights(term)
  by <- if (length(term$by) > 0L) learn_categories(smooth_by(term, extras), term$by)
  term$categories <- by
  term$varies <- !is.null(by) && is.null(by$levels)
  shares <- tabulate(match(x, distinct)) / length(x)
  basis <- spline_values(term, term$heights, on_unit_scale(term, distinct))
  centre <- colSums(shares * basis)
  size <- sqrt(sum(shares * sweep(basis, 2L, centre)^2))
  if (term$varies) size <- size * max(sqrt(mean(smooth_multiplier(term, extras)^2)), 1e-100)
  term$heights <- sweep(term$heights, 2L, centre) / size
  term$centre <- mean(x)
  term$prior <- "spherical"
  term$unit <- sqrt(ncol(basis) * max(1L, length(by$levels)) / length(x))
  term
}

smooth_variable <- function(term, extras) {
  conform_numeric(extras[[term$x]], term$x)
}

conform_numeric <- function(x, label) {
  as_number(if (inherits(x, c("Date", "POSIXct"))) as.double(x) else x, label)
}

# Only a key can be missing here, and it then names a series.
smooth_by <- function(term, extras) {
  by <- extras[[term$by]]
  if (anyNA(by) && !is.numeric(by)) as.character(by) %|% "<NA>" else by
}

smooth_multiplier <- function(term, extras) {
  conform_numeric(extras[[term$by]], term$by)
}

on_unit_scale <- function(term, x) {
  x <- (x - term$range[[1L]]) / term$span
  if (term$cyclic) x %% 1 else x
}

# A column for each spline through a column of `heights` at the knots.
spline_values <- function(term, heights, x, deriv = 0L) {
  method <- if (term$cyclic) "periodic" else "natural"
  values <- apply(heights, 2L, function(y) stats::splinefun(term$knots, y, method)(x, deriv))
  matrix(values, length(x))
}

wiggle_heights <- function(term) {
  k <- length(term$knots)
  free <- if (term$cyclic) diag(k - 1L)[c(seq_len(k - 1L), 1L), ] else diag(k)
  # Second derivatives are linear between knots, so their squares integrate exactly.
  bends <- spline_values(term, free, term$knots, deriv = 2L)
  left <- sqrt(diff(term$knots)) * bends[-k, ]
  right <- sqrt(diff(term$knots)) * bends[-1L, ]
  parts <- svd(rbind((left + right) / 2, (left - right) / sqrt(12)), nu = 0L)
  wiggly <- seq_len(k - 2L)
  free %*% sweep(parts$v[, wiggly, drop = FALSE], 2L, parts$d[wiggly], "/")
}

smooth_levels <- function(term, extras) {
  if (!is.null(term$categories$levels)) {
    as.integer(conform_category(smooth_by(term, extras), term$categories, term$by))
  }
}

smooth_block <- function(term, extras) {
  x <- smooth_variable(term, extras)
  distinct <- unique(x)
  values <- spline_values(term, term$heights, on_unit_scale(term, distinct))
  index <- match(x, distinct)
  if (term$varies) {
    values <- values[index, , drop = FALSE] * smooth_multiplier(term, extras)
    return(list(values = values, n_levels = 1L))
  }
  n_levels <- max(1L, length(term$categories$levels))
  list(values = values, index = index, level = smooth_levels(term, extras), n_levels = n_levels)
}

# The columns that the penalty leaves free.
smooth_lines <- function(term, extras) {
  line <- smooth_variable(term, extras) - term$centre
  if (term$varies) {
    return(smooth_multiplier(term, extras) * cbind(1, if (!term$cyclic) line, deparse.level = 0L))
  }
  if (term$cyclic) {
    return(matrix(0, length(line), 0L))
  }
  lines <- matrix(0, length(line), max(1L, length(term$categories$levels)))
  replace(lines, cbind(seq_along(line), smooth_levels(term, extras) %||% 1L), line)
}
