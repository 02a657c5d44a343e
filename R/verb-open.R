# A fit is its `format`, its `spec`, its `history` and its `tree` of layers. When a released layout
# changes, raise the format and migrate older fits in open_fit().
fit_format <- 2L

new_fit <- function(spec, history, tree) {
  # These options may hold the user's environments, and the tree has what it needs of them.
  spec$conformal <- NULL
  history$source <- history$group <- NULL
  kinds <- kind_classes(spec, "fit")
  structure(
    list(format = fit_format, spec = spec, history = history, tree = tree),
    class = append(kinds, if (!is.null(history$classes)) "foretide_classifier", length(kinds) - 1L)
  )
}

# Another package's model, inside a `tree` of ours.
new_foreign_fit <- function(history, tree) {
  parts <- list(format = fit_format, history = slice_history(history, 0L), tree = tree)
  parts$history$source <- NULL
  structure(parts, class = "foretide_conformal_foreign")
}

# Every verb starts here.
open_fit <- function(model) {
  format <- if (is.list(model)) model$format
  if (is_number(format) && format > fit_format) {
    fail("format", c(
      "This model was saved by a newer foretide, in format {format}.",
      i = "This version reads formats up to {fit_format}. Update foretide, or fit again."
    ))
  }
  from_fit({
    if (identical(format, 1L)) model <- from_format_1(model)
    if (model$format != fit_format || !is.list(model$tree)) stop("It has no layers.")
    check_history(model$history)
  })
  model
}

# The `layer` that holds a fit's estimates, its `engine` if it is a leaf, the `history` that it
# sees, and a function that gives its `past` panel.
open_core <- function(model) {
  core <- from_fit(layer_core(model$tree, model$history))
  past <- function() from_fit(past_panel(core$layer$engine$blueprint, core$history))
  c(core, list(engine = core$layer$engine, past = past))
}

# Replaces a table's `series` column by the key columns.
with_keys <- function(table, model) {
  check_same_size(as.list(table))
  keys <- if (!is.null(table[["series"]])) vec_slice(model$history$keys, table[["series"]])
  table[["series"]] <- NULL
  # A key named like one of the statistics keeps its name, and the statistic gains a dot.
  clash <- names(table) %in% names(keys)
  names(table)[clash] <- paste0(".", names(table)[clash])
  as_tidy(c(keys, table))
}
