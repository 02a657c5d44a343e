# Forecasts and backtests remember past outcomes, for plots and scaled scores. Rows that are handed
# to one client must carry nothing of another's, so the memory is cut down whenever they are. It is
# an attribute of the class itself, and so goes with it even where no method is called, as in
# unclass() and data.table::setDT().

new_results <- function(rows, class, memory, ...) {
  rows <- structure(rows, ..., class = c(class, "foretide_results", class(rows)))
  with_own_memory(rows, memory, drop_levels = FALSE)
}

# A history of the observed outcomes alone, in time order, with the `ends` of its series.
new_memory <- function(history, ...) {
  memory <- history[c("outcome", "index", "key", "keys", "timeline", "series", "step")]
  columns <- list(times_of(history), outcome_values(history, "closed"))
  memory$data <- new_data_frame(set_names(columns, c(history$index, history$outcome)))
  sorted <- in_time_order(history)
  if (is.unsorted(sorted)) memory <- slice_history(memory, sorted)
  c(memory, list(ends = cumsum(tabulate(history$series, n_series(history))), ...))
}

fit_memory <- function(model) {
  new_memory(model$history, transform = layer_transform(model$tree))
}

# NULL if the rows have forgotten.
memory_of <- function(rows) {
  weak <- attr(rows, "memory")$weak
  if (is.null(weak)) attr(oldClass(rows), "memory")[[1L]] else wref_value(weak)
}

#' @export
print.foretide_memory <- function(x, ...) {
  cli::cat_line("<the past outcomes of ", n_series(x[[1L]]), " series>")
  invisible(x)
}

# The levels of a key would name the other series too.
with_own_memory <- function(rows, memory, drop_levels = TRUE) {
  if (!is.data.frame(rows)) {
    return(rows)
  }
  series <- remembered_series(rows, memory)
  if (drop_levels && length(series) > 0L && length(series) < n_series(memory)) {
    for (name in names(Filter(is.factor, .subset(rows, memory$key)))) {
      rows[[name]] <- droplevels(rows[[name]])
    }
  }
  kept <- if (length(series) > 0L && inherits(rows, "foretide_results")) {
    structure(list(keep_series(memory, series)), class = "foretide_memory")
  }
  attr(attr(rows, "class"), "memory") <- kept
  rows
}

remembered_series <- function(rows, memory) {
  if (!is.null(memory) && all(memory$key %in% names(rows))) {
    keys <- vec_unique(new_data_frame(.subset(rows, memory$key), n = nrow(rows)))
    sort(tryCatch(match_keys(keys, memory$keys), foretide_error = function(cause) NULL))
  }
}

keep_series <- function(memory, series) {
  if (length(series) == n_series(memory)) {
    return(memory)
  }
  starts <- c(0L, memory$ends)[series]
  counts <- memory$ends[series] - starts
  memory <- history_of(memory, series, sequence(counts, starts + 1L))
  memory$ends <- cumsum(counts)
  memory
}

#' @export
`[.foretide_results` <- function(x, ...) {
  with_own_memory(NextMethod(), memory_of(x))
}

#' @export
vec_restore.foretide_results <- function(x, to, ...) {
  with_own_memory(NextMethod(), memory_of(to))
}

#' @exportS3Method dplyr::dplyr_reconstruct foretide_results
dplyr_reconstruct.foretide_results <- function(data, template) {
  with_own_memory(NextMethod(), memory_of(template))
}

# Of a series that several parts remember, the first one's memory counts.
#' @export
rbind.foretide_results <- function(...) {
  rows <- rbind.data.frame(...)
  memory <- Reduce(joined_memory, without_nulls(lapply(list(...), memory_of)))
  with_own_memory(rows, memory, drop_levels = FALSE)
}

joined_memory <- function(memory, other) {
  shared <- function(x) c(x[c("outcome", "index", "key")], x$timeline[c("unit", "size", "origin")])
  added <- if (identical(shared(memory), shared(other))) is.na(match_keys(other$keys, memory$keys))
  if (!any(added)) {
    return(memory)
  }
  other <- keep_series(other, which(added))
  other$series <- other$series + n_series(memory)
  other$ends <- other$ends + length(memory$series)
  for (part in c("data", "keys")) memory[[part]] <- bind_tables(memory[[part]], other[[part]])
  for (part in c("series", "step", "ends")) memory[[part]] <- c(memory[[part]], other[[part]])
  for (part in c("shift", "day")) {
    memory$timeline[[part]] <- c(memory$timeline[[part]], other$timeline[[part]])
  }
  memory
}

forgetting <- function(x, ...) {
  with_own_memory(NextMethod(), NULL)
}

#' @export
as.data.frame.foretide_results <- forgetting

#' @exportS3Method tibble::as_tibble foretide_results
as_tibble.foretide_results <- forgetting

#' @exportS3Method data.table::as.data.table foretide_results
as.data.table.foretide_results <- forgetting # nolint: object_name_linter.

# Grouped rows leave the class and are still scored. They hold the memory by a weak reference, which
# R never serialises.
#' @exportS3Method dplyr::group_by foretide_results
group_by.foretide_results <- function(.data, ...) {
  with_weak_memory(NextMethod(), memory_of(.data))
}

#' @exportS3Method dplyr::rowwise foretide_results
rowwise.foretide_results <- function(data, ...) {
  with_weak_memory(NextMethod(), memory_of(data))
}

with_weak_memory <- function(rows, memory) {
  anchor <- new.env(parent = emptyenv())
  attr(rows, "memory") <- list(anchor = anchor, weak = new_weakref(anchor, memory))
  rows
}

# The memory of rows that can't do without it.
needed_memory <- function(rows, arg) {
  memory <- memory_of(rows)
  if (is.null(memory) || anyNA(match_keys(take_columns(rows, memory$key, arg), memory$keys))) {
    fail("no_training", c(
      "{.arg {arg}} does not remember the past outcomes of all its series.",
      i = "Keep its key columns and its class, and join parts with {.fn rbind}.",
      i = "If foretide 0.1.0 saved it, make it again."
    ))
  }
  memory
}
