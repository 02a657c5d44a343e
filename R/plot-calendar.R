#' @rdname components.foretide_calendar_fit
#' @exportS3Method ggplot2::autoplot foretide_calendar_fit
autoplot.foretide_calendar_fit <- function(object, type = "components", series = NULL, ...) {
  if (!identical(type, "components")) {
    return(autoplot.foretide_fit(object, type = type, series = series, ...))
  }
  check_no_dots(...)
  model <- open_fit(object)
  core <- open_core(model)
  keys <- model$history$keys
  fitted <- core$engine$learnt$fits$series
  if (length(fitted) == 0L) {
    fail("unsupported", "Every series fell back to a baseline, which has no components.")
  }
  chosen <- choose_series(keys, series, fitted, most = 4L)
  lines <- component_lines(core$engine, core$past(), chosen)
  ggplot2::ggplot(lines, ggplot2::aes(.data$time, .data$value)) +
    ggplot2::geom_line(colour = plot_colours[["model"]], linewidth = 0.4) +
    ggplot2::facet_wrap("panel", ncol = length(chosen), scales = "free") +
    ggplot2::labs(
      x = NULL, y = deparse1(model$spec$formula[[2L]]),
      caption = if (length(chosen) < nrow(keys)) paste(length(chosen), "of", nrow(keys), "series")
    ) +
    plot_theme()
}

# A long table with a `panel` for each part of each series. Parts that no series has are left out.
component_lines <- function(engine, past, chosen) {
  keys <- attr(past, "keys")
  past <- vec_slice(past, past$complete & past$series %in% chosen)
  parts <- calendar_components(engine, past)
  parts$remainder <- past$y - Reduce(`+`, parts)
  parts <- Filter(function(part) any(part != 0, na.rm = TRUE), parts)
  series <- series_panels(keys, past$series, chosen)
  labels <- outer(levels(series), names(parts), function(series, part) {
    if (ncol(keys) > 0L) paste0(series, ": ", part) else part
  })
  place <- rep(seq_along(parts) - 1L, each = nrow(past)) * length(chosen) + as.integer(series)
  rows <- data_frame(
    panel = factor(labels[place], labels), time = rep(past$time, length(parts)),
    value = unlist(parts, use.names = FALSE)
  )
  # Many cycles side by side would be a solid band.
  age <- group_max(past$step, past$series)[past$series] - past$step
  left <- outer(age, season_lengths(engine, timeline_of(past))[names(parts)], "/")
  crowded <- rep(apply(left, 2L, max) > 30, each = nrow(past))
  vec_slice(rows, !is.na(rows$value) & !(crowded & as.vector(left) >= 4) %in% TRUE)
}
