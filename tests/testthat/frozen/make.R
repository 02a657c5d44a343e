# Stores the fits and the answers of the installed release, for test-frozen.R. Run it from this
# folder, with lightgbm installed.

library(foretide)
source("../helper-models.R")
source("../helper-frozen.R")

cases <- lapply(stats::setNames(nm = frozen_case_names()), function(name) {
  model <- frozen_model(name)
  list(model = model, answers = model_answers(model, frozen_data(name)))
})
# The networks of the automatic models of tables are too large to keep.
cases$table_auto$model <- cases$class_auto$model <- NULL
frozen <- list(cases = cases, comparisons = frozen_comparisons())
saveRDS(frozen, paste0(utils::packageVersion("foretide"), ".rds"), compress = "xz")
