#' Look inside a mixed model
#'
#' `summary()` gives the fixed effects, the variance components and each smooth's effective degrees
#' of freedom. `components()` splits predictions into their terms. `autoplot()` draws the smooths or
#' the random effects.
#'
#' Intervals of variance parameters come from the curvature of the likelihood, on the log scale for
#' standard deviations and Fisher's for correlations. A parameter on its boundary has none. `share`
#' is a term's part in the random variance of an average row, and stands in the term's first line.
#'
#' @param object A fitted [model_mixed()].
#' @param level A number between 0 and 1: the coverage of the intervals.
#' @param new_data A data frame of rows to predict, or `NULL` for the rows seen so far.
#' @param type A string: `"smooths"` (the default, if there are any), `"effects"`, or the
#'   `"residuals"`, `"acf"` or `"qq"` that every model has.
#' @param ... Not used.
#' @return
#' * `summary()`: a list of the tibbles `coefficients`, `variance_components`, `smooths` and
#'   `statistics`.
#' * `components()`: a tibble with the key and index, `fixed`, a column for each other term, any
#'   `offset`, and their sum, `.total`. All are on the model's scale, with no transform undone.
#'   For rows seen so far, states are conditional on all rows, and `remainder` is what is left.
#' * `autoplot()`: a ggplot.
#' @examples
#' model <- fit(model_mixed(log(Ozone) ~ s(Temp) + s(Wind) + (1 | Month)), airquality)
#' summary(model)
#' components(model)
#' if (requireNamespace("ggplot2", quietly = TRUE)) autoplot(model)
#' @export
summary.foretide_mixed_fit <- function(object, level = 0.95, ...) {
  check_no_dots(...)
  model <- open_fit(object)
  check_probabilities(level, single = TRUE)
  new_summary(model,
    coefficients = tidy(model), variance_components = as_tidy(variance_table(model, level)[-1L]),
    smooths = tidy(model, effects = "smooths"), statistics = glance(model)
  )
}

#' @export
print.foretide_mixed_fit <- function(x, ...) {
  engine <- open_fit(x)$engine
  cli::cat_line(describe_fit(x))
  print_table(glance(x)[c("method", "sigma", "logLik", "AICc", ".status")])
  print_table(variance_parameters(engine, engine$covariances, engine$variance)[1:3], most = 20L)
  invisible(x)
}

#' @rdname summary.foretide_mixed_fit
#' @export
components.foretide_mixed_fit <- function(object, new_data = NULL, ...) {
  check_no_dots(...)
  model <- open_fit(object)
  engine <- model$engine
  labels <- unique(c("fixed", term_labels(engine), engine$state$labels))
  component_table(model, new_data, function(past, rows) {
    seen <- observed_rows(past)
    lapply(set_names(labels), function(label) predict_mixed(engine, seen, rows, label)$mean)
  })
}

#' @rdname summary.foretide_mixed_fit
#' @exportS3Method ggplot2::autoplot foretide_mixed_fit
autoplot.foretide_mixed_fit <- function(object, type = NULL, level = 0.95, ...) {
  if (is_string(type, c("residuals", "acf", "qq"))) {
    return(NextMethod())
  }
  check_no_dots(...)
  model <- open_fit(object)
  check_probabilities(level, single = TRUE)
  type <- type %||% if (length(terms_of_kind(model$engine, "smooth")) > 0L) "smooths" else "effects"
  check_choice(type, c("smooths", "effects", "residuals", "acf", "qq"))
  rows <- if (type == "smooths") smooth_curves(model) else effect_table(model$engine)
  if (nrow(rows) == 0L) {
    fail("unsupported", "This model has no {if (type == 'effects') 'random '}{type} to draw.")
  }
  margin <- stats::qnorm((1 + level) / 2) * rows$std.error
  rows$low <- rows$estimate - margin
  rows$high <- rows$estimate + margin
  plot <- if (type == "smooths") plot_smooths(rows) else plot_effects(rows)
  plot + ggplot2::facet_wrap("panel", scales = "free") + plot_theme()
}

smooth_curves <- function(model, n = 100L) {
  engine <- model$engine
  seen <- observed_rows(past_panel(model))
  vec_rbind(!!!lapply(engine$terms[terms_of_kind(engine, "smooth")], function(term) {
    level <- smooth_levels(term, seen$extras) %||% 1L
    rows <- vec_slice(seen, rep(vec_unique_loc(level), each = n))
    x <- rep_len(seq(term$range[[1L]], term$range[[2L]], length.out = n), nrow(rows))
    template <- seen$extras[[term$x]]
    rows$extras[[term$x]] <- if (is.integer(template)) x else vec_restore(x, template)
    if (term$varies) rows$extras[[term$by]] <- 1
    curve <- predict_mixed(engine, seen, rows, term$label)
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
