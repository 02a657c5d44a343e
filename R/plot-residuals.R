#' Plot a model's residuals
#'
#' Checks on the standardised one-step errors, with a panel for each series. A model that has caught
#' everything leaves errors with no pattern in time and no autocorrelation. Its normal intervals can
#' be trusted if the errors also follow the line in the quantile plot.
#'
#' @param object A fitted model.
#' @param type A string. `"residuals"` draws the errors in time (against the fitted values, for a
#'   model without an index). `"acf"` draws their autocorrelations, with the band that holds 95% of
#'   those of pure noise. `"qq"` draws their quantiles against the normal ones.
#' @inheritParams autoplot.foretide_forecast
#' @return A ggplot.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' clark <- subset(chicago_rides, station == "Clark/Lake" & date >= "2015-01-01")
#' model <- fit(model_arima(rides ~ temp), clark, index = date)
#' autoplot(model)
#' autoplot(model, type = "acf")
#' autoplot(model, type = "qq")
#' @exportS3Method ggplot2::autoplot foretide_fit
autoplot.foretide_fit <- function(object, type = "residuals", series = NULL, ...) {
  check_no_dots(...)
  model <- open_fit(object)
  history <- model$history
  check_choice(type, c("residuals", if (has_index(history)) "acf", "qq"))
  chosen <- choose_series(history$keys, series)
  errors <- data_frame(
    panel = series_panels(history$keys, history$series, chosen), step = history$step,
    position = if (has_index(history)) times_of(history) else stats::fitted(model),
    error = stats::residuals(model, type = "standardised")
  )
  errors <- vec_slice(errors, !is.na(errors$panel) & is.finite(errors$error))
  if (nrow(errors) == 0L) {
    fail("no_data", "These series are too short to have residuals.")
  }
  plot <- switch(type,
    residuals = plot_errors(errors, if (!has_index(history)) "Fitted value"),
    acf = plot_autocorrelations(errors, max(20, 2 * history$timeline$period + 2)),
    qq = plot_error_quantiles(errors)
  )
  plot + facet_series(history$keys, chosen, n_series(history), scales = "fixed") + plot_theme()
}

plot_errors <- function(errors, x_label) {
  ggplot2::ggplot(errors, ggplot2::aes(.data$position, .data$error)) +
    ggplot2::geom_hline(yintercept = 0, colour = plot_colours[["guide"]]) +
    ggplot2::geom_point(colour = plot_colours[["model"]], size = 0.6, alpha = 0.6) +
    ggplot2::labs(x = x_label, y = "Standardised error")
}

plot_autocorrelations <- function(errors, max_lag) {
  table <- vec_rbind(!!!lapply(vec_split(errors, errors$panel)$val, autocorrelations, max_lag))
  band <- ggplot2::aes(ymin = -.data$limit, ymax = .data$limit)
  ggplot2::ggplot(table, ggplot2::aes(.data$lag)) +
    ggplot2::geom_ribbon(band, fill = plot_colours[["guide"]], alpha = 0.3) +
    ggplot2::geom_col(ggplot2::aes(y = .data$value), fill = plot_colours[["model"]], width = 0.5) +
    ggplot2::labs(x = "Lag, in steps", y = "Autocorrelation of the errors")
}

# Lags are in time, so a gap leaves fewer pairs and closes nothing up.
autocorrelations <- function(errors, max_lag) {
  place <- errors$step - min(errors$step) + 1
  grid <- replace(rep(NA_real_, max(place)), place, errors$error)
  value <- stats::acf(grid, max_lag, plot = FALSE, na.action = stats::na.pass)$acf[-1L]
  table <- data_frame(
    panel = errors$panel[1L], lag = seq_along(value), value = value,
    limit = stats::qnorm(0.975) / sqrt(nrow(errors))
  )
  vec_slice(table, !is.na(value))
}

plot_error_quantiles <- function(errors) {
  ggplot2::ggplot(errors, ggplot2::aes(sample = .data$error)) +
    ggplot2::geom_abline(colour = plot_colours[["guide"]]) +
    ggplot2::geom_qq(colour = plot_colours[["model"]], size = 0.6) +
    ggplot2::labs(x = "Normal quantile", y = "Standardised error")
}
