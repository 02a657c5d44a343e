# Classes: scores, thresholds, logistic fits, class weights, sets and neighbours.

digits <- function(x, n = 5) sprintf("%.*f", n, x)
set.seed(1)

# Scores and thresholds ---------------------------------------------------------------------------

n <- 5e6
rows <- data.frame(p = plogis(rnorm(n, -3, 1.5)))
rows$y <- factor(runif(n) < rows$p, c(TRUE, FALSE))
ours <- timed(score_roc_auc(rows, y, p)$.estimate)
peer <- timed(yardstick::roc_auc(rows, y, p)$.estimate)
report(
  "ROC AUC of 5 million rows", ours$seconds, peer$seconds, digits(c(ours$value, peer$value), 10),
  c("equals yardstick" = abs(ours$value - peer$value) < 1e-10),
  speedup = 5, peer_name = "yardstick"
)
ours <- timed(choose_threshold(rows, y, p)$threshold)
report("F1 threshold of 5 million rows", ours$seconds, answers = digits(ours$value))

few <- rows[1:5000, ]
f1 <- function(at) 2 * sum(few$p >= at & few$y == "TRUE") / sum(few$p >= at, few$y == "TRUE")
ours <- timed(choose_threshold(few, y, p)$threshold, 1)
peer <- timed(few$p[[which.max(vapply(few$p, f1, 0))]], 1)
report(
  "F1 threshold of 5,000 rows", ours$seconds, peer$seconds, digits(c(ours$value, peer$value)),
  c("equals brute force" = ours$value == peer$value),
  peer_name = "brute force"
)
rm(rows)

# Logistic regression -----------------------------------------------------------------------------

wine <- read_data("wine")
wine$excellent <- factor(wine$excellent, c("no", "yes"))
wine <- split(wine[!names(wine) %in% c("quality", "split")], wine$split)
logistic <- model_linear(excellent ~ .)
ours <- timed(fit(logistic, wine$train, event = "yes"), 1)
peer <- timed(glm(excellent ~ ., binomial, wine$train), 1)
tested <- augment(ours$value, wine$test)
auc <- digits(score_roc_auc(tested, excellent, .pred_yes)$.estimate)
gap <- max(abs(tested$.pred_yes - predict(peer$value, wine$test, type = "response")))
report(
  "Wine, logistic regression", ours$seconds, peer$seconds,
  paste("AUC", auc, "Brier", digits(score_brier(tested, excellent, .pred_yes)$.estimate, 6)),
  c("AUC 0.75144" = auc == "0.75144", "equals glm" = gap < 1e-7),
  peer_name = "glm"
)

large <- data.frame(matrix(rnorm(2e5 * 50), ncol = 50))
large$y <- runif(2e5) < plogis(rowSums(large[1:10]) / 3)
ours <- timed(fit(model_linear(y ~ .), large))
peer <- timed(glm(y ~ ., binomial, large))
report(
  "Logistic regression, 200,000 rows by 50", ours$seconds, peer$seconds,
  checks = c("equals glm" = max(abs(coef(ours$value) - coef(peer$value))) < 1e-7), peer_name = "glm"
)

titanic <- read_data("titanic")
titanic$no_age <- is.na(titanic$Age)
titanic$Age[titanic$no_age] <- 0
survival <- model_linear(Survived ~ factor(Pclass) + Sex + Age + no_age + SibSp + Parch + Fare)
accuracy <- leaderboard(cross_validate(survival, titanic, repeats = 5))$accuracy
report(
  "Titanic, logistic regression in 5 x 5 folds",
  answers = paste("accuracy", digits(accuracy, 3)), checks = c("about 80%" = accuracy > 0.785)
)

# Class weights and sets --------------------------------------------------------------------------

base_rate <- mean(wine$train$excellent == "yes")
for (method in c("weights", "oversample", "undersample")) {
  means <- vapply(c(TRUE, FALSE), function(correct) {
    model <- fit(balance_classes(logistic, method, correct = correct), wine$train)
    mean(predict(model, wine$test, type = "prob")$.pred_yes)
  }, 0)
  report(
    paste("Wine, mean probability after balancing:", method),
    answers = sprintf("%.4f (uncorrected %.3f, base rate %.4f)", means[1], means[2], base_rate),
    checks = c("within 0.01 of the base rate" = abs(means[[1]] - base_rate) < 0.01)
  )
}

boosted <- fit(balance_classes(model_boost(excellent ~ .)), wine$train)
boosted_mean <- mean(predict(boosted, wine$test, type = "prob")$.pred_yes)
report(
  "Wine, mean probability of weighted boosting",
  answers = sprintf("%.4f (base rate %.4f)", boosted_mean, base_rate),
  checks = c("within 0.01 of the base rate" = abs(boosted_mean - base_rate) < 0.01)
)

sets <- list(pooled = conformalize(logistic), by_class = conformalize(logistic, by = excellent))
results <- cross_validate(sets, rbind(wine$train, wine$test), repeats = 10, level = 0.9)
held <- mapply(`%in%`, as.character(results$excellent), results$.pred_set)
coverage <- tapply(held, results[c(".model", "excellent")], mean)
report(
  "Wine, 90% sets in 10 x 5 folds",
  answers = sprintf(
    "by class: common %.3f, rare %.3f; pooled: common %.3f, rare %.3f",
    coverage[2, 1], coverage[2, 2], coverage[1, 1], coverage[1, 2]
  ),
  checks = c("by class, both within a point of 90% or above" = all(coverage["by_class", ] > 0.89))
)

# Neighbours --------------------------------------------------------------------------------------

for (columns in c(5, 50)) {
  train <- large[1:50000, c(seq_len(columns), 51)]
  test <- large[50001:52000, seq_len(columns)]
  ours <- timed(predict(fit(model_knn(y ~ ., 11, "euclidean"), train), test)$.pred_class)
  peer <- timed(class::knn(train[names(test)], test, train$y, 11))
  report(
    paste("11 neighbours of 2,000 rows among 50,000, in", columns, "dimensions"),
    ours$seconds, peer$seconds, paste("agree on", digits(mean(ours$value == peer$value), 4)),
    peer_name = "class::knn"
  )
}
