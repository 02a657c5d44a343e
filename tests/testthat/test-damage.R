# A fit is plain data, which a user or a disk can change. `bash .ci/run damage` runs this under the
# sanitisers.

# The path to each vector of numbers in a fit, as a vector of indices.
number_paths <- function(x, path = integer()) {
  if (is.numeric(x) && length(x) > 0) {
    return(list(path))
  }
  parts <- if (is.list(x)) seq_along(unclass(x))
  do.call(c, lapply(parts, function(i) number_paths(.subset2(x, i), c(path, i))))
}

damaged_at <- function(x, path, harm) {
  if (length(path) == 0) {
    return(harm(x))
  }
  kept <- attributes(x)
  x <- unclass(x)
  x[path[[1]]] <- list(damaged_at(x[[path[[1]]]], path[-1], harm))
  `attributes<-`(x, kept)
}

harms <- list(
  shorter = function(x) x[-1], longer = function(x) c(x, x), text = function(x) "text",
  absent = function(x) NULL, negative = function(x) replace(x, 1, -7e3),
  zero = function(x) replace(x, length(x), 0), missing = function(x) replace(x, 1, NA),
  infinite = function(x) replace(x, 1, Inf), large = function(x) replace(x, 1, 5000L)
)

# The conditions that `verbs` end in, other than ours, over `n` kinds of damage to a fit.
stray_errors <- function(model, verbs, n = as.integer(Sys.getenv("FORETIDE_TEST_CASES", "25"))) {
  withr::local_seed(1)
  paths <- c(number_paths(model$history, 3L), number_paths(model$tree, 4L))
  ends <- unlist(lapply(sample(paths, n, replace = TRUE), function(path) {
    damaged <- damaged_at(model, path, sample(harms, 1)[[1]])
    lapply(verbs, function(verb) {
      tryCatch(foretide_error = function(error) class(error)[[1]], error = conditionMessage, {
        suppressWarnings(utils::capture.output(verb(damaged)))
        "an answer"
      })
    })
  }))
  testthat::expect_true("foretide_error_format" %in% ends)
  unname(ends[!grepl("^foretide_error|^an answer$", ends)])
}

reports <- list(tidy = tidy, glance = glance, print = print, summary = summary, coef = coef)

for_each_model("a damaged fit gives an answer or a classed error", function(model) {
  data <- routes(n_days = 60)
  verbs <- c(reports, list(
    forecast = function(x) forecast(x, data$future), advance = function(x) advance(x, data$future),
    augment = augment, simulate = function(x) simulate(x, 2, new_data = data$future)
  ))
  expect_equal(stray_errors(fit_model(model, data$past), verbs), character())
})

tables <- c("bootstrap", "knn", "additive", "table_mlp", "cqr", "cv_plus", "jackknife", "decided")
for (name in tables) {
  test_that(paste0(name, ": a damaged fit of a table gives an answer or a classed error"), {
    rows <- frozen_table()$future
    type <- if (name == "decided") "set" else "pred_int"
    verbs <- c(reports, list(predict = function(x) predict(x, rows, type, 0.8), augment = augment))
    expect_equal(stray_errors(frozen_model(name), verbs), character())
  })
}

test_that("the bindings' own guards stop what would harm the core", {
  data <- routes(n_days = 60)
  model <- fit(model_arima(rides ~ 1, c(1, 0, 0), c(0, 1, 1)), data$past, date, route)
  expect_guarded <- function(expr) {
    error <- expect_error(expr, class = "foretide_error_format")
    expect_s3_class(error$parent, "C++Error")
  }
  with_fits <- function(name, value) {
    with_learnt(model, function(learnt) `[[<-`(learnt, "fits", replace(learnt$fits, name, value)))
  }
  for (step in c(NA, Inf, 1e9)) {
    stretched <- model
    stretched$history$step[[3]] <- step
    expect_guarded(fitted(stretched))
  }
  expect_guarded(forecast(with_fits("p", 40L), horizon = 3))
  expect_guarded(forecast(with_fits("series", 1L), horizon = 3))
  expect_guarded(forecast(with_fits("period", 1e9), horizon = 3))
  expect_failure_of(forecast(replace(model, "format", 3L), horizon = 3), "format", "newer")
})
