# Folds of a table's rows.

max_folds <- 1000L

#' Deal rows into folds at random
#'
#' @param strata A vector with a value for each row. Each fold gets its share of each value or, for
#'   doubles, of each part of their range.
#' @param folds A whole number.
#' @param group A vector of the rows' groups, each of which is kept in one fold; or `NULL`.
#' @return An integer vector: each row's fold.
#' @noRd
deal_folds <- function(strata, folds, group = NULL) {
  # One group can't be held out from itself.
  if (!is.null(group) && vec_unique_count(group) > 1L) {
    return(deal_groups(strata, min(folds, vec_unique_count(group)), vec_group_id(group)))
  }
  n <- length(strata)
  sorted <- plain_order(strata, sample.int(n))
  # Each run of `folds` neighbours is spread over all the folds, in an order of its own.
  run <- (seq_len(n) - 1L) %/% folds
  hands <- if (is.double(strata)) order(run, stats::runif(n), method = "radix") else seq_len(n)
  replace(integer(n), sorted, (hands - 1L) %% as.integer(folds) + 1L)
}

# The largest groups go first, each to the fold that most lacks the strata that it holds.
deal_groups <- function(strata, folds, group) {
  stratum <- if (is.double(strata)) rep(1L, length(group)) else vec_group_id(strata)
  n <- max(group)
  counts <- matrix(tabulate(group + n * (stratum - 1L), n * max(stratum)), n)
  shares <- t(counts) / colSums(counts)
  held <- matrix(0, nrow(shares), folds)
  fold <- integer(n)
  for (i in order(-colSums(shares), sample.int(n))) {
    fold[[i]] <- which.min(crossprod(held, shares[, i] + 1e-9 / length(group)))
    held[, fold[[i]]] <- held[, fold[[i]]] + shares[, i]
  }
  fold[group]
}

# An order that depends on the rows' values alone. A draw made in it does not change with the order
# of the user's rows or columns, or with their units.
order_by_value <- function(data) {
  sortable <- Filter(function(x) is.atomic(x) && is.null(dim(x)), data)
  do.call(plain_order, unname(sortable[plain_order(names(sortable))]))
}

deal_rows <- function(data, strata, folds, group = NULL) {
  sorted <- order_by_value(data)
  fold <- deal_folds(strata[sorted], folds, if (!is.null(group)) vec_slice(group, sorted))
  replace(fold, sorted, fold)
}
