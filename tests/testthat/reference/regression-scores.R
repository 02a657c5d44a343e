# Writes regression-scores.csv: yardstick's scores of rows_to_score().

source("../helper-scores.R")
library(yardstick)
rows <- dplyr::group_by(rows_to_score(), group)
metrics <- metric_set(rmse, mae, rsq, mape, smape, msd)
scores <- metrics(rows, truth, estimate)[c("group", ".metric", ".estimate")]
scores$weighted <- metrics(rows, truth, estimate, case_weights = w)$.estimate
write.csv(scores, "regression-scores.csv", row.names = FALSE)
