# Raise this, and migrate older fits in open_fit(), when a released layout changes.
fit_format <- 1L
fit_parts <- c("format", "spec", "blueprint", "history", "engine")

new_fit <- function(spec, blueprint, history) {
  families <- setdiff(class(spec), "foretide_spec")
  classifier <- if (is_class_outcome(blueprint$outcome)) "foretide_classifier"
  structure(
    list(format = fit_format, spec = spec, blueprint = blueprint, history = history),
    class = c(paste0(families, "_fit"), classifier, "foretide_fit")
  )
}

# Every verb starts here.
open_fit <- function(model) {
  check_format(model)
  if (!is.list(model) || !all(fit_parts %in% names(model))) {
    fail("format", "This is not a whole fitted model. Fit it again.")
  }
  if (!is.null(model$checksum) && !identical(model$checksum, checksum_of(model))) {
    fail(
      "format",
      c("This model has been changed or damaged since it was fitted.", i = "Fit it again.")
    )
  }
  model$checksum <- NULL
  model
}

check_format <- function(model) {
  if (is.list(model) && is_number(model$format) && model$format > fit_format) {
    fail("format", c(
      "This model was saved by a newer foretide, in format {model$format}.",
      i = "This version reads formats up to {fit_format}. Update foretide, or fit again."
    ))
  }
}

# The engines trust a fit's contents, so one that is handed to the user gets a checksum. Inside the
# package fits go without, and may be changed freely.
seal_fit <- function(model, frame = caller_env()) {
  if (identical(entry_frame(), frame) && inherits(model, "foretide_fit")) {
    model$checksum <- checksum_of(model)
  }
  model
}

checksum_of <- function(model) {
  checksum(unclass(model)[intersect(c(fit_parts, "decisions", "conformal"), names(model))])
}

n_series <- function(model) {
  nrow(model$history$keys)
}

outcome_values <- function(model) {
  model$history$data[[model$blueprint$outcome$name]]
}

# The step of each series' last observed outcome. One without any starts from the panel's last.
origin_steps <- function(model, n = n_series(model)) {
  history <- model$history
  last <- group_max(history$step, history$series * !is.na(outcome_values(model)), n)
  last %|% max(last, na.rm = TRUE)
}

# Replaces a table's `series` column by the key columns.
with_keys <- function(table, model) {
  keys <- if (!is.null(table[["series"]])) vec_slice(model$history$keys, table[["series"]])
  table[["series"]] <- NULL
  # A key named like one of the statistics keeps its name, and the statistic gains a dot.
  clash <- names(table) %in% names(keys)
  names(table)[clash] <- paste0(".", names(table)[clash])
  as_tidy(c(keys, table))
}
