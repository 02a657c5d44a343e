# What the plots share. ggplot2 is only suggested, so it is always called by its full name.

#' Draw a plot that suits an object
#'
#' This is `ggplot2::autoplot()`, and needs ggplot2 to be installed. foretide has methods for
#' [forecasts][autoplot.foretide_forecast] and [fitted models][autoplot.foretide_fit].
#'
#' @param object An object of any class that has a method.
#' @param ... Passed to the method.
#' @return A ggplot.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' fit(model_baseline(passengers ~ 1), AirPassengers) |>
#'   forecast(horizon = 24) |>
#'   autoplot()
#' @export
autoplot <- function(object, ...) {
  check_package("ggplot2", "to draw plots")
  ggplot2::autoplot(object, ...)
}

plot_colours <- c(observed = "grey25", model = "#0072B2", guide = "grey55")

plot_theme <- function() {
  ggplot2::theme_minimal() +
    ggplot2::theme(panel.grid.minor = ggplot2::element_blank(), legend.position = "bottom")
}

# The numbers of the series to draw, from those in `available`. `series` is the user's choice: a
# vector of labels, or NULL for the first `most`.
choose_series <- function(keys, series, available = vec_seq_along(keys), most = 20L) {
  if (is.null(series)) {
    return(utils::head(available, most))
  }
  labels <- series_labels(vec_slice(keys, available))
  unknown <- setdiff(as.character(series), labels)
  if (length(unknown) > 0L || length(series) == 0L) {
    fail("argument", c(
      "{.arg series} must name series that are there, unlike {enumerate(quote_text(unknown))}.",
      i = "There are {enumerate(quote_text(labels))}."
    ))
  }
  available[match(unique(as.character(series)), labels)]
}

# A factor of labels, for a `panel` column that facet_series() splits by.
series_panels <- function(keys, series, chosen) {
  factor(series, chosen, make.unique(series_labels(vec_slice(keys, chosen))))
}

facet_series <- function(keys, chosen, n_available, scales = "free_y") {
  list(
    if (ncol(keys) > 0L) ggplot2::facet_wrap("panel", scales = scales),
    if (length(chosen) < n_available) {
      ggplot2::labs(caption = paste(length(chosen), "of", big_number(n_available), "series"))
    }
  )
}

# Numbers the runs of consecutive steps, so that lines break at gaps. Rows are in time order.
unbroken_runs <- function(series, step) {
  cumsum(c(TRUE, diff(step) != 1 | diff(series) != 0L))[seq_along(step)]
}

# Lines through each run of `rows`, and a point for a run of one row, which a line would not show.
broken_lines <- function(rows, mapping, ...) {
  alone <- tabulate(rows$run)[rows$run] == 1L
  mapping$group <- quo(.data$run)
  list(
    ggplot2::geom_line(mapping, vec_slice(rows, !alone), linewidth = 0.4, ...),
    ggplot2::geom_point(mapping, vec_slice(rows, alone), size = 0.8, ...)
  )
}
