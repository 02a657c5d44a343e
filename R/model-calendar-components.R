#' The parts of a calendar model
#'
#' `components()` splits a series, or its forecast, into the parts that [model_calendar()] found.
#' `autoplot()` draws them; of a season with over 30 cycles, just the last four.
#'
#' The parts are in the units of the formula's left side, and add up. In a multiplicative model each
#' is what it adds to those before it. The parts of a past row are estimated from the whole series,
#' unlike its fitted value. Series that fell back to a baseline have `NA`.
#'
#' @param object A fitted calendar model.
#' @param new_data A data frame of future rows, or `NULL` for the rows seen so far.
#' @param type A string: `"components"`, or one of the plots of [autoplot.foretide_fit()].
#' @param series A vector of the labels of the series to draw. By default, the first four.
#' @param ... For `autoplot()`, passed to [autoplot.foretide_fit()]. Otherwise not used.
#' @return `components()` gives a tibble with the key and index; `trend`, which includes the level;
#'   a column for each season, such as `weekly` or `season_24`; `holidays`, `events`, `regressors`
#'   and `offset`, where the model has them; the `passing` effect; and their sum, `.total`. Past
#'   rows also have a `remainder`. `autoplot()` gives a ggplot.
#' @examples
#' model <- fit(model_calendar(passengers ~ 1), AirPassengers)
#' components(model)
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' autoplot(model)
#' @export
components.foretide_calendar_fit <- function(object, new_data = NULL, ...) {
  check_no_dots(...)
  model <- open_fit(object)
  component_table(model, new_data, function(past, rows) {
    if (is.null(new_data)) calendar_components(model, rows) else later_components(model, past, rows)
  })
}

later_components <- function(model, past, future) {
  past <- vec_slice(past, !is.na(past$y))
  read <- c("series", "step", "time", "y", "x", "complete", "extras")
  rows <- vec_rbind(past[read], future[read])
  sorted <- order(rows$series, rows$step, method = "radix")
  lapply(calendar_components(model, vec_slice(rows, sorted)), `[`, sorted > nrow(past))
}

# A named list of vectors over the rows of `panel`.
calendar_components <- function(model, panel) {
  fits <- model$engine$fits
  fit <- match(panel$series, fits$series)
  design <- calendar_design(model, calendar_rows(model, panel), fits)
  columns <- calendar_parts(fits, design, new_runtime("Finding the components"))
  slopes <- matrix(as.double(unlist(fixed_slopes(fits))), nrow(fits), ncol(design$x), byrow = TRUE)
  lines <- design$x * slopes[fit, , drop = FALSE]
  # The last column is the intercept and the lines together.
  columns[, ncol(columns)] <- columns[, ncol(columns)] - rowSums(lines)
  owners <- c(
    "passing", "trend", "trend", rownames(design$drifts), design$parts, "trend",
    c("regressors", "events")[is_event(model, lines) + 1L]
  )
  sums <- t(rowsum(t(cbind(columns, lines)), owners))
  order <- c("trend", names(season_lengths(model)), "holidays", "events", "regressors", "passing")
  unscaled_parts(sums[, intersect(order, owners), drop = FALSE], vec_slice(fits, fit))
}

# Each part is what it adds to the sum of the earlier ones, once that is on the outcome's scale.
unscaled_parts <- function(parts, scales) {
  sum <- scales$centre
  before <- 0
  result <- list()
  for (name in colnames(parts)) {
    sum <- sum + scales$spread * unname(parts[, name])
    value <- as.double(ifelse(scales$multiplicative == 1, pmax(exp(sum) - scales$shift, 0), sum))
    result[[name]] <- value - before
    before <- value
  }
  result
}

#' @rdname components.foretide_calendar_fit
#' @exportS3Method ggplot2::autoplot foretide_calendar_fit
autoplot.foretide_calendar_fit <- function(object, type = "components", series = NULL, ...) {
  if (!identical(type, "components")) {
    return(autoplot.foretide_fit(object, type = type, series = series, ...))
  }
  check_no_dots(...)
  model <- open_fit(object)
  keys <- model$history$keys
  fitted <- model$engine$fits$series
  if (length(fitted) == 0L) {
    fail("unsupported", "Every series fell back to a baseline, which has no components.")
  }
  chosen <- choose_series(keys, series, fitted, most = 4L)
  ggplot2::ggplot(component_lines(model, chosen), ggplot2::aes(.data$time, .data$value)) +
    ggplot2::geom_line(colour = plot_colours[["model"]], linewidth = 0.4) +
    ggplot2::facet_wrap("panel", ncol = length(chosen), scales = "free") +
    ggplot2::labs(
      x = NULL, y = deparse1(model$spec$formula[[2L]]),
      caption = if (length(chosen) < nrow(keys)) paste(length(chosen), "of", nrow(keys), "series")
    ) +
    plot_theme()
}

# A long table with a `panel` for each part of each series. Parts that no series has are left out.
component_lines <- function(model, chosen) {
  past <- past_panel(model)
  past <- vec_slice(past, past$complete & past$series %in% chosen)
  parts <- calendar_components(model, past)
  parts$remainder <- past$y - Reduce(`+`, parts)
  parts <- Filter(function(part) any(part != 0, na.rm = TRUE), parts)
  series <- series_panels(model$history$keys, past$series, chosen)
  labels <- outer(levels(series), names(parts), function(series, part) {
    if (length(model$history$key) > 0L) paste0(series, ": ", part) else part
  })
  place <- rep(seq_along(parts) - 1L, each = nrow(past)) * length(chosen) + as.integer(series)
  rows <- data_frame(
    panel = factor(labels[place], labels), time = rep(past$time, length(parts)),
    value = unlist(parts, use.names = FALSE)
  )
  # Many cycles side by side would be a solid band.
  age <- group_max(past$step, past$series)[past$series] - past$step
  left <- outer(age, season_lengths(model)[names(parts)], "/")
  crowded <- rep(apply(left, 2L, max) > 30, each = nrow(past))
  vec_slice(rows, !is.na(rows$value) & !(crowded & as.vector(left) >= 4) %in% TRUE)
}
