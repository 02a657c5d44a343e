#' Plot a GRU's training and attention
#'
#' @param object A fitted [model_gru()].
#' @param type A string. `"loss"` draws the training and validation loss by epoch, with a point at
#'   the epoch that was kept. `"attention"` draws the weight that each step of the forecast puts on
#'   each step of the window. Other types are those of [any model][autoplot.foretide_fit].
#' @param ... For those other types, their options.
#' @return A ggplot.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' clark <- subset(chicago_rides, station == "Clark/Lake" & date >= "2015-01-01")
#' set.seed(1)
#' model <- fit(model_gru(rides ~ 1, hidden_units = 16, epochs = 20), clark, index = date)
#' autoplot(model)
#' autoplot(model, type = "attention")
#' @exportS3Method ggplot2::autoplot foretide_gru_fit
autoplot.foretide_gru_fit <- function(object, type = "loss", ...) {
  if (!is_string(type, c("loss", "attention"))) {
    return(NextMethod())
  }
  check_no_dots(...)
  table <- tidy(object, type = type)
  if (type == "loss") plot_losses(table) else plot_attention(table)
}

plot_attention <- function(weights) {
  whole <- function(limits) unique(round(pretty(limits)))
  ggplot2::ggplot(weights, ggplot2::aes(.data$lag, .data$horizon, fill = .data$weight)) +
    ggplot2::geom_raster() +
    ggplot2::scale_x_reverse(breaks = whole, expand = c(0, 0)) +
    ggplot2::scale_y_continuous(breaks = whole, expand = c(0, 0)) +
    ggplot2::scale_fill_gradient(low = "white", high = plot_colours[["model"]], limits = c(0, NA)) +
    ggplot2::labs(x = "Steps before the latest value", y = "Steps ahead", fill = "Weight") +
    plot_theme() +
    ggplot2::theme(legend.position = "right")
}
