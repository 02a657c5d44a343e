# What every score shares: choosing columns, missing values, weights, groups and the result.

#' Make a function a metric, as yardstick recognises one
#'
#' @param fn A function.
#' @param direction A string: `"minimize"`, `"maximize"` or `"zero"`.
#' @param range A numeric vector of the least and greatest values.
#' @param kind A string: `"numeric"`, `"class"` or `"prob"`.
#' @noRd
new_score <- function(fn, direction, range, kind = "numeric") {
  structure(
    fn,
    direction = direction, range = range, class = c(paste0(kind, "_metric"), "metric", "function")
  )
}

#' Gather the rows to score
#'
#' @param data A data frame, which may be grouped.
#' @param columns A named list of quosures, each choosing one column.
#' @param na_rm A flag.
#' @param case_weights,by Quosures.
#' @param read A function of a column and its name, which checks and returns it.
#' @return A list of the columns by their names in `columns`; `names`, their names in `data`;
#'   `weights`, which may be empty; `keys`, with a row for each group; `group`, each row's group, or
#'   0 if it has a missing value; and `spoilt`, the groups whose score is therefore `NA`.
#' @noRd
score_rows <- function(data, columns, na_rm, case_weights, by, read = read_numbers) {
  check_flag(na_rm)
  table <- as_table(data)
  choose <- function(column, arg) select_columns(table, column, arg, single = TRUE)
  names <- unlist(Map(choose, columns, names(columns)))
  values <- lapply(names, function(name) read(table[[name]], name))
  weights <- read_weights(table, choose(case_weights, "case_weights"))
  groups <- score_groups(data, table, select_columns(table, by, "by"))
  inputs <- c(values, if (length(weights) > 0L) list(weights = weights))
  missing <- if (anyNA(inputs, recursive = TRUE)) !vec_detect_complete(new_data_frame(inputs))
  c(values, list(
    names = names, weights = weights, keys = groups$keys,
    group = if (is.null(missing)) groups$group else replace(groups$group, missing, 0L),
    spoilt = if (!na_rm) unique(groups$group[missing])
  ))
}

# Unlike a model's outcome, these may be infinite: an interval can be.
read_numbers <- function(x, name) {
  if (is_bare_double(x)) x else as_number(x, name)
}

score_groups <- function(data, table, by) {
  grouping <- if (inherits(data, "grouped_df")) attr(data, "groups")
  if (is.null(grouping) || length(by) > 0L) {
    columns <- table[union(setdiff(names(grouping), ".rows"), by)]
    keys <- if (ncol(columns) > 0L) distinct_keys(columns) else new_data_frame(n = 1L)
    return(list(keys = keys, group = match_keys(columns, keys)))
  }
  rows <- unclass(grouping$.rows)
  group <- replace(integer(nrow(table)), unlist(rows), rep.int(seq_along(rows), lengths(rows)))
  list(keys = as_table(grouping)[setdiff(names(grouping), ".rows")], group = group)
}

# The weighted mean of `values` in each group of `rows`.
average <- function(rows, values) {
  mean_by_group(values, rows$group, nrow(rows$keys), rows$weights)
}

# Each row's value of something that is given by group.
by_row <- function(rows, values) {
  c(NA, values)[rows$group + 1L]
}

score_table <- function(rows, metric, estimate, estimator = "standard") {
  estimate[rows$spoilt] <- NA
  n <- length(estimate)
  add_columns(rows$keys, list(
    .metric = rep(metric, n), .estimator = rep(estimator, n), .estimate = estimate %|% NA_real_
  ))
}
