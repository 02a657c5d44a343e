test_that("thresholds equal a brute-force search", {
  for (seed in 1:4) {
    set.seed(seed)
    rows <- data.frame(p = round(runif(150)^2, 2), w = sample(3, 150, TRUE))
    rows$y <- runif(150) < rows$p
    candidates <- c(Inf, sort(unique(rows$p), decreasing = TRUE))
    count <- function(truth, flagged) {
      vapply(candidates, function(at) sum(rows$w[rows$y == truth & (rows$p >= at) == flagged]), 0)
    }
    tp <- count(TRUE, TRUE)
    fp <- count(FALSE, TRUE)
    fn <- count(TRUE, FALSE)
    precision <- tp / (tp + fp)
    recall <- tp / (tp + fn)
    specificity <- 1 - fp / max(fp)
    agrees <- function(merit, ...) {
      chosen <- choose_threshold(rows, y, p, ..., case_weights = w)
      expect_identical(chosen$threshold, candidates[[which.max(round(merit, 10))]])
    }
    agrees(5 * precision * recall / (4 * precision + recall), "fbeta", beta = 2)
    agrees(recall + specificity - 1, "youden")
    agrees(sqrt(recall * specificity), "gmean")
    agrees(-abs(recall - specificity), "equal_error")
    agrees(-fp - 7 * fn, "cost", costs = c(fn = 7, fp = 1))
    agrees(-abs(fp - fn), "match_rate")
    agrees(ifelse(precision >= 0.6, recall, NA), "precision", at_least = 0.6)
    agrees(ifelse(recall >= 0.9, precision, NA), "recall", at_least = 0.9)
    expect_equal(choose_threshold(rows, y, p, "base_rate")$threshold, mean(rows$y))
  }
})

test_that("a threshold comes from held-out rows, and travels with the model", {
  rows <- class_table(600, rarity = 3)
  later <- class_table(600, seed = 2, rarity = 3)
  spec <- model_linear(y ~ a + b)
  plain <- fit(spec, rows)
  model <- choose_threshold(plain, later, "youden")
  at <- glance(model)$threshold
  expect_equal(at, choose_threshold(augment(plain, later), y, .pred_yes, "youden")$threshold)
  expect_equal(predict(model, rows)$.pred_class == "yes", fitted(plain) >= at)
  expect_output(print(model), "threshold of")
  expect_lt(glance(choose_threshold(plain, cross_validate(spec, rows), "youden"))$threshold, 0.3)
  # Its own rows are each their own nearest neighbour, and would all be flagged at 1.
  knn <- fit(choose_threshold(model_knn(y ~ a, 20, vote = "distance"), "youden"), rows)
  expect_lt(glance(knn)$threshold, 0.3)
  expect_failure_of(choose_threshold(plain, rows), "seen_rows")
  expect_failure_of(calibrate(model, later), "unsupported", "already")
  expect_failure_of(choose_threshold(spec, "cost"), "argument", "costs")
  expect_failure_of(
    fit(choose_threshold(model_knn(Species ~ .)), iris), "unsupported", "two classes"
  )
  backwards <- data.frame(y = c(TRUE, FALSE), p = 1:2)
  expect_failure_of(choose_threshold(backwards, y, p, "precision", at_least = 0.9), "unreachable")
})

test_that("balancing is a weighted fit, put back on the base rate", {
  rows <- class_table(4000, rarity = 4)
  rate <- mean(rows$y == "yes")
  spec <- model_linear(y ~ . - w)
  weights <- ifelse(rows$y == "yes", 1 / rate, 1 / (1 - rate))
  expect_equal(
    fitted(fit(balance_classes(spec, correct = FALSE), rows)),
    fitted(fit(spec, transform(rows, w = weights), weights = w))
  )
  for (method in c("weights", "oversample", "undersample")) {
    set.seed(1)
    expect_lt(abs(mean(fitted(fit(balance_classes(spec, method), rows))) - rate), 0.01)
    half <- balance_classes(model_baseline(y ~ 1), method, ratio = 0.5, correct = FALSE)
    expect_equal(fitted(fit(half, rows))[[1]], 1 / 3)
  }
  flexible <- fit(balance_classes(model_knn(y ~ a, 3), "oversample"), rows)
  later <- class_table(4000, seed = 2, rarity = 4)
  expect_lt(abs(mean(predict(flexible, later, type = "numeric")$.pred) - rate), 0.01)
  named <- balance_classes(model_baseline(y ~ 1), class_weights = c(yes = 3), correct = FALSE) |>
    fit(rows)
  expect_equal(fitted(named)[[1]], 3 * rate / (1 + 2 * rate))
  expect_named(augment(named), c("y", ".pred_class", ".pred_yes", ".pred_no"))
})

test_that("calibration mends probabilities that are too sure or too high", {
  for (classes in list(c("x", "y"), c("x", "y", "z"))) {
    parts <- lapply(1:3, function(seed) class_table(3000, classes, seed))
    loss <- function(model) {
      score_log_loss(augment(model, parts[[3]]), y, !!paste0(".pred_", classes))$.estimate
    }
    right <- fit(model_linear(y ~ a + b + kind), parts[[1]])
    too_sure <- with_learnt(right, function(learnt) {
      replace(learnt, "coefficients", list(3 * learnt$coefficients))
    })
    for (method in c("platt", "isotonic", "temperature")) {
      expect_lt(loss(calibrate(too_sure, parts[[2]], method)), loss(right) + 0.02)
    }
    expect_gt(loss(too_sure), loss(right) + 0.1)
    too_high <- balance_classes(model_linear(y ~ a + b + kind), correct = FALSE)
    expect_lt(loss(fit(calibrate(too_high), parts[[1]])), loss(right) + 0.01)
  }
})

test_that("isotonic blocks equal isoreg(), and a constant model can be calibrated", {
  set.seed(1)
  y <- rnorm(200) + 1:200 / 50
  expect_equal(ave(y, rising_blocks(y, rep(1, 200))), isoreg(y)$yf)
  rows <- class_table()
  # Its rate is far below that of the calibration rows.
  constant <- fit(model_baseline(y ~ 1), class_table(seed = 2, rarity = 3))
  for (method in c("platt", "isotonic", "temperature")) {
    model <- calibrate(constant, rows, method)
    expect_equal(fitted(model)[[1]], mean(rows$y == "yes"), tolerance = 0.01)
  }
})

test_that("sets take the order statistic, and by class cover a rare one", {
  parts <- lapply(1:3, function(seed) class_table(6000, seed = seed, rarity = 4))
  model <- fit(model_linear(y ~ a), parts[[1]])
  holds <- function(model, rows) {
    sets <- predict(model, rows, type = "set", level = 0.9)$.pred_set
    mapply(`%in%`, as.character(rows$y), sets)
  }
  few <- parts[[2]][1:49, ]
  expect_equal(sum(holds(conformalize(model, few), few)), 45)
  coverage <- function(model) tapply(holds(model, parts[[3]]), parts[[3]]$y, mean)
  expect_lt(coverage(conformalize(model, parts[[2]]))[["yes"]], 0.2)
  expect_lt(max(abs(coverage(conformalize(model, parts[[2]], by = y)) - 0.9)), 0.05)
  expect_warning(
    sets <- predict(conformalize(model, few, by = y), few, type = "set")$.pred_set,
    class = "foretide_warning_few_calibration"
  )
  expect_true(all(vapply(sets, is.element, TRUE, el = "yes")))
  expect_failure_of(predict(model, few, type = "set"), "unsupported", "conformalize")
  expect_failure_of(conformalize(model, method = "cv_plus"), "argument", "split")
})

test_that("the steps of a specification combine in any order", {
  rows <- class_table(4000)
  spec <- model_linear(y ~ a)
  one <- conformalize(choose_threshold(calibrate(balance_classes(spec))), by = y)
  other <- balance_classes(calibrate(choose_threshold(conformalize(spec, by = y))))
  results <- lapply(list(one, other), function(spec) {
    withr::with_seed(1, cross_validate(spec, rows))
  })
  expect_equal(as.list(results[[1]])[TRUE], as.list(results[[2]])[TRUE])
  # A fold calibrates on a quarter of the others. With all 4,000 tested, sampling allows 0.025.
  covered <- mapply(`%in%`, as.character(results[[1]]$y), results[[1]]$.pred_set)
  expect_coverage(covered, 0.95, calibration = 800)
  expect_output(print(one), "balanced.*calibrated.*threshold.*conformal")
})
