# Builds the website into site/, with pkgdown and the suggested packages: Rscript tools/site.R
# pkgdown does not read docs/, so it is given a copy of the package in which those are articles.

source("tools/setup.R")
install_foretide()

copy <- withr::local_tempdir()
file.copy(setdiff(list.files(), c("site", "src")), copy, recursive = TRUE)
for (page in list.files("docs")) {
  lines <- readLines(file.path("docs", page))
  header <- c("---", paste0("title: \"", sub("^# ", "", lines[[1L]]), "\""), "---")
  writeLines(c(header, lines[-1L]), file.path(copy, "vignettes", sub("md$", "Rmd", page)))
}
for (page in file.path(copy, c("README.md", "CONTRIBUTING.md"))) {
  writeLines(gsub("](docs/", "](articles/", readLines(page), fixed = TRUE), page)
}
site <- list(destination = file.path(getwd(), "site"))
pkgdown::build_site(copy, override = site, preview = FALSE, install = FALSE, new_process = FALSE)
