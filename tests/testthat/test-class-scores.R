test_that("scores equal yardstick's, with ties, weights and missing values", {
  cases <- read.csv(test_path("reference", "class-scores.csv"))
  ours <- do.call(rbind, lapply(split(cases, seq_len(nrow(cases))), function(case) {
    run_class_case(get(paste0("score_", case$score)), case)
  }))
  expect_equal(ours$.estimate, cases$.estimate, tolerance = 1e-12)
  expect_equal(ours$.estimator, cases$.estimator)
  expect_equal(ours$.metric, paste0("score_", cases$score))
})

test_that("scores work in a metric set, on groups", {
  skip_if_not_installed("yardstick")
  rows <- dplyr::group_by(classes_to_score(c("x", "y")), group)
  ours <- yardstick::metric_set(score_recall, score_fbeta, score_roc_auc, score_ace)
  theirs <- yardstick::metric_set(yardstick::recall, yardstick::f_meas, yardstick::roc_auc)
  run <- function(set) set(rows, y, .pred_y, estimate = .pred_class, event_level = "second")
  expect_equal(run(ours)$.estimate[1:6], run(theirs)$.estimate)
})

test_that("ROC AUC counts pairs, whatever the scores' sizes and signs", {
  set.seed(1)
  score <- c(rnorm(1500) * 10^sample(-200:200, 1500, TRUE), round(rnorm(1496)), 0, -0, Inf, -Inf)
  rows <- data.frame(score, y = runif(3000) < plogis(score), w = rexp(3000), group = 1:3)
  pairs <- vapply(split(rows, rows$group), function(part) {
    yes <- part[part$y, ]
    no <- part[!part$y, ]
    wins <- outer(yes$score, no$score, ">") + outer(yes$score, no$score, "==") / 2
    weighted.mean(wins, outer(yes$w, no$w))
  }, 0)
  expect_equal(score_roc_auc(rows, y, score, case_weights = w, by = group)$.estimate, unname(pairs))
})

test_that("micro averages of areas pool the classes", {
  rows <- na.omit(classes_to_score(c("x", "y", "z")))
  pooled <- data.frame(
    y = c(outer(rows$y, c("x", "y", "z"), "==")), p = c(rows$.pred_x, rows$.pred_y, rows$.pred_z)
  )
  expect_equal(
    score_roc_auc(rows, y, .pred_x:.pred_z, estimator = "micro")$.estimate,
    score_roc_auc(pooled, y, p)$.estimate
  )
})

test_that("ACE is the mean gap over bins of equal size, and ignores the order of ties", {
  set.seed(1)
  rows <- data.frame(p = sort(runif(200)), y = runif(200) < 0.4)
  gaps <- tapply(rows$y - rows$p, rep(1:5, each = 40), mean)
  expect_equal(score_ace(rows, y, p, bins = 5)$.estimate, mean(abs(gaps)))
  tied <- data.frame(p = 0.3, y = sort(rows$y))
  expect_equal(score_ace(tied, y, p)$.estimate, abs(mean(rows$y) - 0.3))
})

test_that("the event is TRUE, 1, a named class, a column's class or the model's", {
  flags <- data.frame(y = c(TRUE, TRUE, FALSE, FALSE), guess = c(TRUE, FALSE, FALSE, FALSE))
  expect_equal(score_recall(flags, y, guess)$.estimate, 0.5)
  expect_equal(score_recall(flags + 0, y, guess)$.estimate, 0.5)
  expect_equal(score_recall(flags, y, guess, event_level = FALSE)$.estimate, 1)
  rows <- augment(fit(model_linear(y ~ a), class_table(), event = "no"))
  expect_equal(
    score_recall(rows, y, .pred_class), score_recall(rows, y, .pred_class, event_level = "no")
  )
  expect_equal(score_roc_auc(rows, y, .pred_yes), score_roc_auc(rows, y, .pred_no))
  expect_equal(score_brier(rows, y, .pred_no, .pred_yes), score_brier(rows, y, .pred_no))
  expect_warning(
    score_roc_auc(rows, y, .pred_no, event_level = "first"), class = "foretide_warning_event"
  )
})

test_that("undefined scores are NA with a warning, and bad input is refused", {
  rows <- data.frame(y = factor(c("a", "b")), guess = factor("b", c("a", "b")), p = c(2, 0))
  for (score in list(score_precision, score_fbeta, score_mcc)) {
    expect_warning(result <- score(rows, y, guess), class = "foretide_warning_undefined_score")
    expect_identical(result$.estimate, NA_real_)
  }
  expect_warning(score_roc_auc(rows[1, ], y, p), class = "foretide_warning_undefined_score")
  expect_identical(score_accuracy(rows[0, ], y, guess)$.estimate, NA_real_)
  expect_identical(score_accuracy(rbind(rows, NA), y, guess, na_rm = FALSE)$.estimate, NA_real_)
  expect_failure_of(score_brier(rows, y, p), "probability", "row 1")
  expect_failure_of(score_accuracy(rows, y, p), "column_type", "no class in common")
  expect_failure_of(score_roc_auc(iris, Species, Sepal.Width), "column", "3 classes")
})

test_that("a report agrees with the scores, and its no-skill column with a baseline's", {
  rows <- class_table()
  predicted <- augment(fit(model_linear(y ~ a), rows))
  report <- classification_report(predicted, y)
  ours <- function(column, names) report$scores[[column]][match(names, report$scores$score)]
  expect_equal(report$confusion$rows, c(table(predicted$.pred_class, rows$y)))
  expect_equal(ours("estimate", "f1"), score_fbeta(predicted, y, .pred_class)$.estimate)
  prior <- classification_report(augment(fit(model_baseline(y ~ 1), rows)), y)$scores
  shared <- c("accuracy", "roc_auc", "average_precision", "brier", "log_loss", "ace")
  expect_equal(ours("no_skill", shared), prior$estimate[match(shared, prior$score)])
  expect_output(print(report), "the event is \"yes\"")
})

test_that("curves trace the areas, and every plot builds", {
  specs <- list(model_linear(y ~ a), model_knn(y ~ a + b))
  results <- cross_validate(specs, class_table())
  curves <- class_curves(results, y, .pred_yes)
  area <- function(curve) sum(diff(c(0, curve$recall)) * curve$precision)
  expect_equal(
    unname(vapply(split(curves, curves$.model), area, 0)),
    score_average_precision(results, y, .pred_yes, by = .model)$.estimate
  )
  skip_if_not_installed("ggplot2")
  expect_silent(ggplot2::ggplot_build(autoplot(fit(specs[[1]], class_table()))))
  three <- cross_validate(specs[[1]], class_table(classes = c("x", "y", "z")))
  for (type in c("roc", "precision_recall", "calibration", "threshold")) {
    expect_silent(ggplot2::ggplot_build(autoplot(results, type)))
    expect_equal(nrow(ggplot2::ggplot_build(autoplot(three, type))$layout$layout), 3)
  }
  expect_equal(nrow(ggplot2::layer_data(autoplot(classification_report(three, y)))), 9)
  expect_equal(nrow(ggplot2::layer_data(autoplot(cross_validate(model_knn(mpg ~ wt), mtcars)))), 32)
})
