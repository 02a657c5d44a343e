# Small tools for matrices, which base R lacks.

row_max <- function(x) {
  x[cbind(seq_len(nrow(x)), max.col(x, "first"))]
}

as_shares <- function(x) {
  x / rowSums(x)
}

softmax <- function(scores) {
  as_shares(exp(scores - row_max(scores)))
}

# A matrix with a row for each of `codes`, and 1 in its column.
one_hot <- function(codes, n) {
  diag(n)[codes, , drop = FALSE]
}

# Missing values go last.
sort_rows <- function(x) {
  matrix(x[order(row(x), x)], nrow(x), ncol(x), byrow = TRUE)
}

row_medians <- function(x) {
  count <- pmax(rowSums(!is.na(x)), 1)
  sorted <- sort_rows(x)
  at <- function(place) sorted[cbind(seq_len(nrow(x)), place)]
  (at((count + 1) %/% 2) + at(count %/% 2 + 1)) / 2
}

centred <- function(x, centre) {
  for (j in which(centre != 0)) x[, j] <- x[, j] - centre[[j]]
  x
}

# Cholesky's method on a correlation matrix, skipping columns that the earlier ones explain.
independent_columns <- function(gram) {
  root <- gram * 0
  kept <- integer()
  for (j in seq_len(ncol(gram))) {
    column <- if (length(kept) > 0L) backsolve(root, gram[kept, j], length(kept), transpose = TRUE)
    rest <- gram[j, j] - sum(column^2)
    if (rest > 1e-11) {
      kept <- c(kept, j)
      root[seq_along(kept), length(kept)] <- c(column, sqrt(rest))
    }
  }
  kept
}

standard_normals <- function(n_rows, n_columns) {
  matrix(stats::rnorm(n_rows * n_columns), n_rows, n_columns)
}
