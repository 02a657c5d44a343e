# The rules of CONTRIBUTING.md that can be read off the source, where that is at hand.

prefixes <- c(
  "RcppExports", "base", "time", "data", "dist", "formula", "engine", "layer", "model", "verb",
  "score", "eval", "plot", "compat"
)

# A row for each object that R/ defines, with its `code`.
definitions <- function() {
  files <- list.files(test_path("..", "..", "R"), "[.]R$", full.names = TRUE)
  skip_if(length(files) == 0, "the source is not here")
  do.call(rbind, lapply(files, function(file) {
    code <- Filter(function(x) rlang::is_call(x, "<-"), as.list(parse(file, keep.source = FALSE)))
    tibble::tibble(
      file = basename(file), prefix = sub("[-.].*", "", file),
      name = vapply(code, function(x) as.character(x[[2]]), ""), code = lapply(code, `[[`, 3)
    )
  }))
}

globals_of <- function(code) {
  codetools::findGlobals(rlang::new_function(NULL, code))
}

# Whether `code` has a part for which `found()` holds.
contains <- function(code, found) {
  is.call(code) && (found(code) || any(vapply(Filter(is.call, as.list(code)), contains, NA, found)))
}

test_that("each prefix calls only itself and those before it", {
  defined <- definitions()
  rank <- match(defined$prefix, prefixes)
  expect_false(anyNA(rank))
  expect_equal(defined$name[duplicated(defined$name)], character())
  upward <- lapply(seq_along(rank), function(i) {
    used <- intersect(globals_of(defined$code[[i]]), defined$name[rank > rank[[i]]])
    sprintf("%s uses %s", defined$name[[i]], used)
  })
  expect_equal(unlist(upward), character())
})

test_that("everything that is defined is used", {
  defined <- definitions()
  used <- c(unlist(lapply(defined$code, all.names)), getNamespaceExports("foretide"))
  # Methods are reached by dispatch, and some bindings only by tests.
  unused <- !defined$name %in% used & !grepl("[.]", defined$name) & defined$prefix != "RcppExports"
  in_messages <- paste(unlist(lapply(defined$code, deparse)), collapse = "")
  is_quoted <- vapply(paste0("{", defined$name), grepl, NA, in_messages, fixed = TRUE)
  expect_equal(defined$name[unused & !is_quoted], character())
})

test_that("every method is registered, and none is exported", {
  methods <- grep("[.](foretide_|default)", definitions()$name, value = TRUE)
  registered <- getNamespaceInfo("foretide", "S3methods")
  expect_equal(setdiff(methods, unlist(registered[, 3])), character())
  expect_equal(intersect(methods, getNamespaceExports("foretide")), character())
})

test_that("no class is rewritten", {
  defined <- definitions()
  rewrites <- function(x) {
    rlang::is_call(x, "class<-") || rlang::is_call(x, "<-") && rlang::is_call(x[[2]], "class")
  }
  expect_equal(defined$name[vapply(defined$code, contains, NA, rewrites)], character())
})

test_that("no engine reads a history, and only its own files read a dist", {
  defined <- definitions()
  mentions <- function(word) vapply(defined$code, function(code) word %in% all.names(code), NA)
  # model_auto() and model_ensemble() plan layers, and have no engine.
  is_engine <- defined$prefix %in% c("engine", "model") & !grepl("auto|ensemble", defined$file)
  plans <- startsWith(defined$name, "validation_options")
  expect_equal(defined$name[is_engine & !plans & mentions("history")], character())
  reads_dist <- function(x) rlang::is_call(x, c("$", "[[")) && identical(x[[2]], quote(dist))
  outside <- vapply(defined$code, contains, NA, reads_dist) & defined$prefix != "dist"
  expect_equal(defined$name[outside], character())
})
