# Rates of a decision between classes, from its counts.

# Each takes counts like those, in vectors or matrices.
class_rates <- list(
  precision = function(n) n$tp / (n$tp + n$fp),
  recall = function(n) n$tp / n$positives,
  specificity = function(n) 1 - class_rates$fpr(n),
  fpr = function(n) ifelse(n$negatives > 0, n$fp / n$negatives, NA_real_),
  fnr = function(n) 1 - class_rates$recall(n),
  npv = function(n) {
    tn <- n$negatives * class_rates$specificity(n)
    tn / (tn + n$positives * class_rates$fnr(n))
  },
  balanced_accuracy = function(n) (class_rates$recall(n) + class_rates$specificity(n)) / 2,
  fbeta = function(n, beta = 1) {
    defined <- n$positives > 0 & n$tp + n$fp > 0
    ifelse(defined, (1 + beta^2) * n$tp / (beta^2 * n$positives + n$tp + n$fp), NA_real_)
  }
)
