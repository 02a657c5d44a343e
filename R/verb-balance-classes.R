#' Weight or resample the classes
#'
#' Makes a rare class count for more while a model is fitted. Since this is part of the
#' specification, it touches only the training rows of each fold, never rows that are held out.
#'
#' Balancing inflates the rare class's probability, by less the more closely a model fits its
#' training rows. By default the fit therefore cross-validates itself, and scales each class's odds
#' so that its mean held-out probability is its true base rate.
#'
#' Balancing seldom improves a model's ranking. To flag more of a rare class, [choose_threshold()]
#' is usually the better tool.
#'
#' The copies that oversampling makes reach the model as whole-number weights. A model that holds
#' out rows of its own, to stop early, therefore never meets a copy of one in training.
#'
#' @section Limits:
#' The correction takes `folds` more fits, which [calibrate()] and [choose_threshold()] share. It
#' mends the mean of the probabilities, and not their spread.
#'
#' @param spec A specification of a model for [classes].
#' @param method A string: `"weights"`, `"oversample"` (repeat rows of the smaller classes) or
#'   `"undersample"` (drop rows of the larger ones).
#' @param ratio A number above 0 and at most 1: the least size of any class afterwards, as a share
#'   of the largest.
#' @param class_weights For `"weights"`, a numeric vector named for classes, to use in place of
#'   `ratio`. Those that it leaves out have a weight of 1.
#' @param correct A flag: put the probabilities back on the true base rates?
#' @param folds A whole number of folds for that correction.
#' @return A specification, for [fit()][fit.foretide_spec].
#' @examples
#' spec <- model_linear(case ~ spontaneous + induced)
#' mean(infert$case)
#' mean(fitted(fit(balance_classes(spec), infert)))
#' mean(fitted(fit(balance_classes(spec, correct = FALSE), infert)))
#' @export
balance_classes <- function(spec, method = "weights", ratio = 1, class_weights = NULL,
                            correct = TRUE, folds = 5) {
  check_spec(spec)
  check_choice(method, c("weights", "oversample", "undersample"))
  check_share(ratio)
  check_flag(correct)
  check_count(folds, min = 2, max = max_folds)
  if (!is.null(class_weights)) {
    check_named_amounts(class_weights)
    if (method != "weights" || any(class_weights == 0)) {
      fail("argument", "{.arg class_weights} must be positive, and need the {.val weights} method.")
    }
  }
  options <- list(
    method = method, ratio = ratio, weights = class_weights, correct = correct,
    folds = if (correct) folds
  )
  spec$decisions$balance <- options
  spec
}
