# Summaries of a vector by groups that are numbered from 1. The rest are in src/score.cpp.
# Those that go through it leave out rows with a lower number.

# The largest `x` in each of the groups 1 to `n`; NA for an empty one.
group_max <- function(x, group, n = max(group)) {
  max_by_group(x, group, n)
}

group_min <- function(x, group, n = max(group)) {
  -group_max(-x, group, n)
}

sum_by <- function(x, group) {
  as.vector(rowsum(x, group))
}

# For each of the groups 1 to `n`; NA for an empty one.
root_mean_squares <- function(x, group, n) {
  sqrt(mean_by_group(x^2, group, n))
}

# For each of `wanted`, the last row of that `group` whose step is at most `until`; or NA.
latest_row <- function(group, step, wanted, until) {
  span <- diff(range(step, until, na.rm = TRUE)) + 1
  place <- group * span + step
  rows <- order(place, method = "radix")
  found <- c(NA, rows)[findInterval(wanted * span + until, place[rows]) + 1L]
  replace(found, which(group[found] != wanted), NA)
}
