# The threshold that a rule picks from held-out probabilities. ?choose_threshold has the rules.

# Each gives the merit of every threshold from its counts: NA for one that is not allowed.
threshold_rules <- list(
  fbeta = function(n, options) class_rates$fbeta(n, options$beta %||% 1),
  youden = function(n, options) class_rates$balanced_accuracy(n),
  gmean = function(n, options) class_rates$recall(n) * class_rates$specificity(n),
  equal_error = function(n, options) -abs(class_rates$fpr(n) - class_rates$fnr(n)),
  cost = function(n, options) {
    costs <- options$costs / sum(options$costs)
    (costs[["fn"]] * n$tp - costs[["fp"]] * n$fp) / (n$positives + n$negatives)
  },
  base_rate = function(n, options) seq_along(n$tp) == sum(n$threshold >= base_rate(n)),
  match_rate = function(n, options) -abs(n$tp + n$fp - n$positives) / n$positives,
  precision = function(n, options) best_given(n, "recall", "precision", options$at_least),
  recall = function(n, options) best_given(n, "precision", "recall", options$at_least)
)

# Merits that differ by less than this are equal but for rounding.
merit_tolerance <- 1e-12

best_given <- function(counts, merit, required, at_least) {
  is_met <- class_rates[[required]](counts) >= at_least - merit_tolerance
  ifelse(is_met, class_rates[[merit]](counts), NA_real_)
}

base_rate <- function(counts) {
  counts$positives[[1L]] / (counts$positives[[1L]] + counts$negatives[[1L]])
}

learn_threshold <- function(held_out, options) {
  as.list(best_threshold(sweep_held_out(held_out, held_out$event), options))
}

best_threshold <- function(sweep, options) {
  counts <- list(threshold = c(Inf, sweep$threshold), tp = c(0, sweep$tp), fp = c(0, sweep$fp))
  counts$positives <- rep(max(counts$tp), length(counts$tp))
  counts$negatives <- rep(max(counts$fp), length(counts$fp))
  if (!isTRUE(base_rate(counts) > 0 && base_rate(counts) < 1)) {
    fail("no_data", "A threshold needs held-out rows of both classes.")
  }
  merit <- threshold_rules[[options$rule]](counts, options)
  if (all(is.na(merit))) {
    fail("unreachable", c(
      "No threshold has a precision of {options$at_least}.",
      i = "The greatest is {signif(max(class_rates$precision(counts), na.rm = TRUE), 3)}."
    ))
  }
  best <- lapply(counts, `[[`, which.max(merit >= max(merit, na.rm = TRUE) - merit_tolerance))
  if (options$rule == "base_rate") best$threshold <- base_rate(best)
  data_frame(rule = options$rule, threshold_rates(best))
}

threshold_rates <- function(counts) {
  data_frame(
    threshold = counts$threshold, precision = class_rates$precision(counts) %|% NA_real_,
    recall = class_rates$recall(counts), specificity = class_rates$specificity(counts),
    flagged = (counts$tp + counts$fp) / (counts$positives + counts$negatives)
  )
}
