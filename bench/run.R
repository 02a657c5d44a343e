# Times foretide beside its peers: Rscript bench/run.R [suite ...]
# With no suite named, all in bench/suites/ run. See docs/benchmarks.md for the data and the peers.

source("tools/setup.R")
install_foretide()
library(foretide)
source("bench/harness.R")

suites <- commandArgs(trailingOnly = TRUE)
if (length(suites) == 0L) suites <- sub("\\.R$", "", list.files("bench/suites", "\\.R$"))
for (suite in suites) {
  cat("\n== ", suite, " ==\n", sep = "")
  options(foretide.threads = 1L)
  source(file.path("bench/suites", paste0(suite, ".R")), local = new.env())
}
