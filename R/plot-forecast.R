#' Plot a forecast
#'
#' Draws the forecast and its interval after the latest training rows, with a panel for each series.
#' If the forecast's rows hold the outcome, that is drawn too.
#'
#' @param object The result of [forecast()][forecast.foretide_fit], or some of its rows.
#' @param series A character vector naming the series to draw, with `" / "` between the values of
#'   several key columns. `NULL` draws the first 20.
#' @param history A whole number of training steps to show. `NULL` shows twice the horizon, and at
#'   least three periods.
#' @param ... Not used.
#' @return A ggplot.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' past <- subset(chicago_rides, date < "2016-08-01")
#' future <- subset(chicago_rides, date >= "2016-08-01")
#' fit(model_baseline(rides ~ 1), past, index = date, key = station) |>
#'   forecast(future) |>
#'   autoplot(series = c("Clark/Lake", "Belmont"))
#' @exportS3Method ggplot2::autoplot foretide_forecast
autoplot.foretide_forecast <- function(object, series = NULL, history = NULL, ...) {
  check_no_dots(...)
  check_count(history, min = 0, allow_null = TRUE)
  training <- needed_memory(object, "object")
  needed <- c(training$key, training$index, ".horizon", ".pred", ".pred_lower", ".pred_upper")
  columns <- union(needed, intersect(training$outcome, names(object)))
  ahead <- locate_rows(training, take_columns(as_table(object), columns, "object"), TRUE)
  available <- sort(unique(ahead$series))
  chosen <- choose_series(ahead$keys, series, available)
  steps <- history %||% max(2 * max(object$.horizon), 3 * training$timeline$period, 20)
  start <- group_min(ahead$step - object$.horizon, ahead$series, nrow(ahead$keys)) - steps
  training <- slice_history(training, which(training$step > start[training$series]))
  training$keys <- ahead$keys

  forecasts <- drawable_rows(ahead, ".pred", chosen)
  observed <- drawable_rows(append_history(training, ahead), training$outcome, chosen)
  ggplot2::ggplot(mapping = ggplot2::aes(x = .data$time)) +
    interval_layers(forecasts) +
    broken_lines(observed, ggplot2::aes(y = .data$value, colour = "Observed")) +
    broken_lines(forecasts, ggplot2::aes(y = .data$value, colour = "Forecast")) +
    forecast_legend(attr(object, "level")) +
    facet_series(ahead$keys, chosen, length(available)) +
    ggplot2::labs(x = NULL, y = training$outcome) +
    plot_theme()
}

# The rows of the chosen series that have a value in `column`, under fixed names.
drawable_rows <- function(history, column, chosen) {
  rows <- in_time_order(history)
  history <- slice_history(history, rows[history$series[rows] %in% chosen])
  history <- slice_history(history, !is.na(history$data[[column]]))
  data_frame(
    panel = series_panels(history$keys, history$series, chosen), time = times_of(history),
    run = unbroken_runs(history$series, history$step), value = history$data[[column]],
    lower = history$data[[".pred_lower"]], upper = history$data[[".pred_upper"]]
  )
}

interval_layers <- function(rows) {
  alone <- tabulate(rows$run)[rows$run] == 1L
  bounds <- ggplot2::aes(ymin = .data$lower, ymax = .data$upper, group = .data$run)
  colour <- plot_colours[["model"]]
  list(
    ggplot2::geom_ribbon(bounds, vec_slice(rows, !alone), fill = colour, alpha = 0.22),
    ggplot2::geom_linerange(bounds, vec_slice(rows, alone), colour = colour, alpha = 0.5)
  )
}

forecast_legend <- function(level) {
  ggplot2::scale_colour_manual(
    NULL,
    values = c(Observed = plot_colours[["observed"]], Forecast = plot_colours[["model"]]),
    breaks = c("Observed", "Forecast"),
    labels = c(
      Observed = "Observed", Forecast = sprintf("Forecast, with %g%% interval", 100 * level)
    )
  )
}
