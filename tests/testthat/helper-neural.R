for_each_kernel <- function(check) {
  withr::defer(limit_vector_bytes(64L))
  for (bytes in c(16L, 32L, 64L)) {
    if (limit_vector_bytes(bytes) == bytes) check()
  }
}

# Weights that follow no pattern, and that Python can make too.
scrambled <- function(weights) {
  before <- cumsum(lengths(weights)) - lengths(weights)
  Map(function(x, before) replace(x, TRUE, 0.4 * sin((before + seq_along(x))^2)), weights, before)
}

# `problem` has `weights`, and `evaluate()` gives the `loss` and `gradient` of any like them.
expect_true_gradients <- function(problem, step, tolerance, except = character()) {
  weights <- scrambled(problem$weights)
  gradient <- problem$evaluate(weights)$gradient
  for (name in setdiff(names(weights), except)) {
    loss_at <- function(i, change) {
      weights[[name]][i] <- weights[[name]][i] + change
      problem$evaluate(weights)$loss
    }
    entries <- unique(round(seq(1, length(weights[[name]]), length.out = 12)))
    slopes <- vapply(entries, function(i) (loss_at(i, step) - loss_at(i, -step)) / (2 * step), 0)
    size <- max(abs(gradient[[name]]))
    testthat::expect_gt(size, 0.01, label = name)
    error <- max(abs(slopes - gradient[[name]][entries]))
    testthat::expect_lt(error, tolerance * max(size, 1), label = name)
  }
}
