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

# `losses` is from loss_history().
plot_losses <- function(losses) {
  rows <- vec_rep(losses[c("network", "epoch", "kept")], 2L)
  rows$set <- rep(c("Training", "Validation"), each = nrow(losses))
  rows$loss <- c(losses$training, losses$validation)
  rows <- vec_slice(rows, !is.na(rows$loss))
  colours <- c(Training = plot_colours[["guide"]], Validation = plot_colours[["model"]])
  ggplot2::ggplot(rows, ggplot2::aes(.data$epoch, .data$loss, colour = .data$set)) +
    ggplot2::geom_line(ggplot2::aes(group = paste(.data$set, .data$network))) +
    ggplot2::geom_point(data = vec_slice(rows, rows$kept), show.legend = FALSE) +
    ggplot2::scale_colour_manual(values = colours) +
    ggplot2::labs(x = "Epoch", y = "Loss", colour = NULL) +
    plot_theme()
}

#' @exportS3Method ggplot2::autoplot foretide_mlp_fit
autoplot.foretide_mlp_fit <- function(object, type = "loss", ...) {
  if (!identical(type, "loss")) {
    return(NextMethod())
  }
  check_no_dots(...)
  plot_losses(tidy(object))
}
