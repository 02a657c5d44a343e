# Every value is within `margin` of its own expected one. The tolerance of expect_equal() is not a
# substitute: it bounds the mean difference, and turns absolute where the expected values are small.
expect_within <- function(object, expected, margin) {
  label <- deparse1(substitute(object))
  stopifnot(length(object) > 0, length(expected) %in% c(1, length(object)))
  shown <- function(x) toString(signif(x, 4), width = 60)
  testthat::expect(
    isTRUE(all(abs(object - expected) <= margin)),
    sprintf("%s is %s, not within %s of %s.", label, shown(object), shown(margin), shown(expected))
  )
}

# Three standard errors of a share `p`. `sizes` counts the independent rows in each sample that
# adds to its error.
share_margin <- function(p, sizes) {
  3 * sqrt(p * (1 - p) * sum(1 / sizes))
}

# Coverage strays from its level by the sampling error of both the rows that set the bounds and the
# rows that test them. Where rows are correlated, the counts are of independent ones.
expect_coverage <- function(covered, level, calibration, test = length(covered)) {
  coverage <- mean(covered)
  expect_within(coverage, level, share_margin(level, c(calibration, test)))
}
