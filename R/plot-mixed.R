#' @rdname summary.foretide_mixed_fit
#' @exportS3Method ggplot2::autoplot foretide_mixed_fit
autoplot.foretide_mixed_fit <- function(object, type = NULL, level = 0.95, ...) {
  if (is_string(type, c("residuals", "acf", "qq"))) {
    return(NextMethod())
  }
  check_no_dots(...)
  core <- open_core(open_fit(object))
  learnt <- core$engine$learnt
  check_probabilities(level, single = TRUE)
  type <- type %||% if (length(terms_of_kind(learnt, "smooth")) > 0L) "smooths" else "effects"
  check_choice(type, c("smooths", "effects", "residuals", "acf", "qq"))
  rows <- if (type == "smooths") smooth_curves(learnt, core$past()) else effect_table(learnt)
  if (nrow(rows) == 0L) {
    fail("unsupported", "This model has no {if (type == 'effects') 'random '}{type} to draw.")
  }
  margin <- stats::qnorm((1 + level) / 2) * rows$std.error
  rows$low <- rows$estimate - margin
  rows$high <- rows$estimate + margin
  plot <- if (type == "smooths") plot_smooths(rows) else plot_effects(rows)
  plot + ggplot2::facet_wrap("panel", scales = "free") + plot_theme()
}

smooth_curves <- function(learnt, past, n = 100L) {
  seen <- observed_rows(past)
  vec_rbind(!!!lapply(learnt$terms[terms_of_kind(learnt, "smooth")], function(term) {
    level <- smooth_levels(term, seen$extras) %||% 1L
    rows <- vec_slice(seen, rep(vec_unique_loc(level), each = n))
    x <- rep_len(seq(term$range[[1L]], term$range[[2L]], length.out = n), nrow(rows))
    template <- seen$extras[[term$x]]
    rows$extras[[term$x]] <- if (is.integer(template)) x else vec_restore(x, template)
    if (term$varies) rows$extras[[term$by]] <- 1
    curve <- predict_mixed(learnt, seen, rows, term$label)
    panel <- paste0(term$label, term$categories$levels[smooth_levels(term, rows$extras)])
    data_frame(panel = panel, x = x, estimate = curve$mean, std.error = curve$se)
  }))
}

plot_smooths <- function(rows) {
  colour <- plot_colours[["model"]]
  rows$panel <- factor(rows$panel, unique(rows$panel))
  band <- ggplot2::aes(ymin = .data$low, ymax = .data$high)
  ggplot2::ggplot(rows, ggplot2::aes(.data$x, .data$estimate)) +
    ggplot2::geom_ribbon(band, fill = colour, alpha = 0.2) +
    ggplot2::geom_line(colour = colour) +
    ggplot2::labs(x = NULL, y = "Effect")
}

# Levels are in order of size within each panel, and named where there is room.
plot_effects <- function(rows) {
  rows$panel <- paste0(rows$group, ": ", rows$term)
  rows <- vec_slice(rows, order(rows$panel, rows$estimate))
  rows$place <- factor(seq_len(nrow(rows)))
  crowded <- stats::ave(rows$estimate, rows$panel, FUN = length) > 40
  ggplot2::ggplot(rows, ggplot2::aes(.data$estimate, .data$place)) +
    ggplot2::geom_vline(xintercept = 0, colour = plot_colours[["guide"]]) +
    ggplot2::geom_pointrange(
      ggplot2::aes(xmin = .data$low, xmax = .data$high),
      colour = plot_colours[["model"]], size = 0.15
    ) +
    ggplot2::scale_y_discrete(
      breaks = rows$place[!crowded], labels = set_names(rows$level, rows$place)[!crowded]
    ) +
    ggplot2::labs(x = "Effect", y = NULL)
}
