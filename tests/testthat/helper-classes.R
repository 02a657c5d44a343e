# Rows whose classes follow a multinomial logistic model. The first class is the rarest.
class_table <- function(n = 400, classes = c("yes", "no"), seed = 1, rarity = 1.5) {
  withr::local_seed(seed)
  rows <- data.frame(a = stats::rnorm(n), b = stats::rnorm(n, 50, 10), w = stats::runif(n, 0.5, 2))
  rows$kind <- sample(c("bus", "rail", "tram"), n, replace = TRUE)
  logits <- cbind(1.5 * rows$a - rarity, 0, (rows$b - 50) / 10 + (rows$kind == "bus"))
  noise <- -log(stats::rexp(n * length(classes)))
  rows$y <- factor(classes[max.col(logits[, seq_along(classes)] + noise)], classes)
  rows
}

# Predictions in two groups, with ties, weights and missing values.
classes_to_score <- function(classes) {
  rows <- class_table(240, classes, rarity = 0.5)
  withr::local_seed(2)
  odds <- outer(rows$y, classes, "==") + sample(3, 240 * length(classes), TRUE)
  rows[paste0(".pred_", classes)] <- odds / rowSums(odds)
  rows$.pred_class <- factor(classes[max.col(odds, "first")], classes)
  rows$group <- c("p", "q")
  rows$y[3] <- rows$.pred_class[6] <- rows$w[9] <- NA
  rows[12, paste0(".pred_", classes)] <- NA
  rows
}

# Runs a metric, ours or yardstick's, on one row of reference/class-scores.csv.
run_class_case <- function(metric, case, weights = "w") {
  classes <- c("x", "y", "z")[seq_len(case$classes)]
  rows <- classes_to_score(classes)
  rows$log_w <- log(rows$w)
  names(classes)[1:2] <- c("first", "second")
  columns <- paste0(".pred_", if (case$classes == 2) classes[[case$event]] else classes)
  arguments <- c(
    list(quote(y)), rlang::syms(if (inherits(metric, "prob_metric")) columns else ".pred_class"),
    list(event_level = case$event),
    if (case$estimator != "default") list(estimator = case$estimator),
    if (case$weighted) list(case_weights = rlang::sym(weights))
  )
  rlang::inject(metric(rows[rows$group == "p" | case$event == "first", ], !!!arguments))
}
