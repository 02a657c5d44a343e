# Installs foretide and runs its tests: Rscript tools/test.R [pattern for the test files]
# Tests of how it works with other suggested packages run wherever those are installed.

source("tools/setup.R")
install_foretide(suggested = c("testthat", "callr", "ggplot2"))

Sys.setenv(NOT_CRAN = "true")
pattern <- commandArgs(trailingOnly = TRUE)
results <- as.data.frame(testthat::test_dir(
  "tests/testthat",
  filter = if (length(pattern) > 0L) pattern[[1L]], reporter = "check", stop_on_failure = FALSE,
  package = "foretide", load_package = "installed"
))
failed <- results$failed > 0L | results$error | results$warning > 0L
cat(sprintf(
  "%d passed, %d failed, %d skipped\n",
  sum(!failed & !results$skipped), sum(failed), sum(results$skipped)
))
quit(status = as.integer(any(failed)))
