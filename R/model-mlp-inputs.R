# How model_mlp() reads a table of numbers and factors, any of which may be missing.

# What is learnt from the training rows: the names of the `numbers` with their `centre` and
# `spread`, those that have `gaps`, and the `levels` of each category. Numbers that never vary are
# left out.
mlp_encoding <- function(features) {
  features <- flat_columns(features)
  is_category <- vapply(features, is.factor, TRUE)
  scales <- vapply(features[!is_category], robust_scale, c(centre = 0, spread = 0))
  numbers <- names(features)[!is_category]
  varies <- scales["spread", ] > 0
  list(
    numbers = numbers[varies], centre = scales["centre", varies], spread = scales["spread", varies],
    gaps = numbers[vapply(features[numbers], function(x) anyNA(x) && !all(is.na(x)), TRUE)],
    levels = Filter(identity, vapply(features[is_category], nlevels, 0L))
  )
}

# The median, and the interquartile range or, where that is zero, half the whole range.
robust_scale <- function(x) {
  q <- stats::quantile(x, 0:4 / 4, na.rm = TRUE, names = FALSE) %|% 0
  c(q[[3L]], if (q[[4L]] > q[[2L]]) q[[4L]] - q[[2L]] else q[[5L]] / 2 - q[[1L]] / 2)
}

# A list for `as_table()` in src/mlp.cpp. A gap is flagged as a category of one level.
mlp_inputs <- function(features, encoding) {
  rows <- nrow(features)
  features <- flat_columns(features)
  codes <- c(features[names(encoding$levels)], lapply(features[encoding$gaps], is.na))
  levels <- c(encoding$levels, rep(1L, length(encoding$gaps)))
  if (length(codes) + length(encoding$numbers) == 0L) {
    codes <- list(none = integer(rows))
    levels <- 1L
  }
  c(
    list(rows = rows, numbers = features[encoding$numbers], codes = codes, levels = levels),
    encoding[c("centre", "spread")]
  )
}
