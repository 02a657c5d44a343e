# Scores the package with each of `others` in place of one of its constants. `others` has a list of
# values for each name, and `"priors$panel"` stands for a part of a list.
compare_constants <- function(others, score) {
  options(foretide.threads = 1L, cli.progress_show_after = Inf)
  rows <- list(`as they stand` = score())
  for (name in names(others)) {
    path <- strsplit(name, "$", fixed = TRUE)[[1L]]
    usual <- utils::getFromNamespace(path[[1L]], "foretide")
    for (value in others[[name]]) {
      changed <- if (length(path) == 1L) value else replace(usual, path[[2L]], list(value))
      utils::assignInNamespace(path[[1L]], changed, "foretide")
      rows[[paste(name, "=", toString(value))]] <- score()
    }
    utils::assignInNamespace(path[[1L]], usual, "foretide")
  }
  rows
}
