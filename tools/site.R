# Builds the website into site/, with pkgdown and the suggested packages: Rscript tools/site.R
# pkgdown does not read docs/, so it is given a copy of the package in which those are articles.

source("tools/setup.R")
install_foretide()

copy <- withr::local_tempdir()
stopifnot(file.copy(setdiff(list.files(), c("site", "src")), copy, recursive = TRUE))
replace_in <- function(page, old, new) {
  writeLines(gsub(old, new, readLines(page), fixed = TRUE), file.path(copy, page))
}
for (page in c("README.md", "CONTRIBUTING.md")) replace_in(page, "](docs/", "](articles/")
for (page in list.files("docs", full.names = TRUE)) {
  # GitHub needs a bar in a table's code escaped, and pandoc would print the backslash.
  replace_in(page, "\\|", "|")
  # Printed from a chunk, or knitr would run inline code that starts with "r ".
  article <- c(
    "---", sprintf("title: \"%s\"", sub("^# ", "", readLines(page, 1L))), "---",
    "```{r, echo = FALSE, results = 'asis'}", sprintf("writeLines(readLines('../%s')[-1])", page),
    "```"
  )
  writeLines(article, file.path(copy, "vignettes", sub("md$", "Rmd", basename(page))))
}
site <- list(destination = file.path(getwd(), "site"))
pkgdown::build_site(copy, override = site, preview = FALSE, install = FALSE, new_process = FALSE)
