# Writes class-scores.csv: yardstick's scores of classes_to_score().

source("../helper-classes.R")
peers <- c(
  accuracy = "accuracy", balanced_accuracy = "bal_accuracy", precision = "precision",
  recall = "recall", specificity = "specificity", npv = "npv", fpr = "fall_out", fnr = "miss_rate",
  fbeta = "f_meas", mcc = "mcc", roc_auc = "roc_auc", average_precision = "average_precision",
  brier = "brier_class", log_loss = "mn_log_loss"
)
cases <- expand.grid(
  score = names(peers), classes = 2:3, event = c("first", "second"), weighted = c(FALSE, TRUE),
  estimator = c("default", "macro", "macro_weighted", "micro"), stringsAsFactors = FALSE
)
cases <- subset(cases, ifelse(classes == 2, estimator == "default", event == "first"))
cases <- subset(
  cases, estimator == "default" | !score %in% c("accuracy", "mcc", "brier", "log_loss")
)
cases <- subset(cases, estimator != "micro" | !score %in% c("roc_auc", "average_precision"))
results <- lapply(split(cases, seq_len(nrow(cases))), function(case) {
  # brier_class() exponentiates its weights.
  weights <- if (case$score == "brier") "log_w" else "w"
  run_class_case(getExportedValue("yardstick", peers[[case$score]]), case, weights)[-1]
})
write.csv(cbind(cases, do.call(rbind, results)), "class-scores.csv", row.names = FALSE)
