#' @rdname anomalies
#' @exportS3Method ggplot2::autoplot foretide_anomalies
autoplot.foretide_anomalies <- function(object, series = NULL, ...) {
  check_no_dots(...)
  if (nrow(object) == 0L) fail("no_data", "Screening found nothing, so there is nothing to draw.")
  memory <- needed_memory(object, "object")
  found <- take_columns(object, c(memory$key, "start", "end", "kind", "observed"), "object")
  own <- match_keys(found[memory$key], memory$keys)
  chosen <- choose_series(memory$keys, series, sort(unique(own)), most = 12L)
  spans <- data_frame(
    panel = series_panels(memory$keys, own, chosen),
    kind = factor(found$kind, names(finding_types)),
    start = conform_time(memory$timeline, found$start, "start"),
    end = conform_time(memory$timeline, found$end, "end"), observed = found$observed %|% 0
  )
  spans <- vec_slice(spans, !is.na(spans$panel))
  # A span of a few rows would be too thin to see.
  length <- as.double(spans$end) - as.double(spans$start)
  is_brief <- length < diff(range(as.double(times_of(memory)))) / 100
  spans$middle <- spans$start + length / 2
  colours <- stats::setNames(finding_colours, names(finding_types))
  ggplot2::ggplot() +
    ggplot2::geom_rect(
      ggplot2::aes(
        xmin = .data$start, xmax = .data$end, ymin = -Inf, ymax = Inf, fill = .data$kind
      ),
      vec_slice(spans, !is_brief), alpha = 0.3, show.legend = FALSE
    ) +
    broken_lines(
      drawable_rows(memory, memory$outcome, chosen), ggplot2::aes(.data$time, .data$value),
      colour = plot_colours[["guide"]]
    ) +
    ggplot2::geom_point(
      ggplot2::aes(.data$middle, .data$observed, colour = .data$kind),
      spans, size = 2.5
    ) +
    ggplot2::scale_colour_manual(NULL, values = colours, aesthetics = c("colour", "fill")) +
    ggplot2::scale_y_continuous(labels = big_number) +
    facet_series(memory$keys, chosen, vec_unique_count(own)) +
    ggplot2::labs(x = NULL, y = memory$outcome) +
    plot_theme()
}

# Okabe and Ito's colours, in the order of `finding_types`.
finding_colours <- c(
  "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#E69F00", "#000000", "#0072B2", "#B8A800"
)
