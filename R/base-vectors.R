# Small tools for vectors, which base R lacks.

# `x`, with `y` where it is missing. rlang's operator of this name leaves NaN in place, and a mean
# of nothing is NaN.
`%|%` <- function(x, y) {
  missing <- is.na(x)
  x[missing] <- if (length(y) == 1L) y else y[missing]
  x
}

# Panels repeat their time stamps, and calendar arithmetic is slow.
by_unique <- function(x, f) {
  id <- vec_group_id(x)
  vec_slice(f(vec_slice(x, vec_unique_loc(id))), id)
}

# Joins points whose `x` rise by straight lines, and is level beyond them.
interpolate <- function(x, y, at) {
  if (length(x) == 1L) 0 * at + y else stats::approx(x, y, at, rule = 2, ties = "ordered")$y
}

off_the_ends <- function(p, margin = .Machine$double.eps) {
  pmin(pmax(p, margin), 1 - margin)
}

# An order that no locale changes. The radix sort refuses text that was read without an encoding.
plain_order <- function(...) {
  keys <- lapply(unname(list(...)), function(x) if (is.character(x)) enc2utf8(x) else x)
  do.call(order, c(keys, method = "radix"))
}

without_nulls <- function(x) {
  x[!vapply(x, is.null, TRUE)]
}
