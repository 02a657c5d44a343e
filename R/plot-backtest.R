#' Plot a backtest or a leaderboard
#'
#' For a backtest, each model's error or coverage at each horizon. For a leaderboard, the critical
#' difference diagram: each model's mean rank, with a bar as long as the critical difference. Two
#' models differ significantly if their bars do not overlap.
#'
#' @param object A [backtest()] or a [leaderboard()].
#' @param type A string: `"error"` or `"coverage"`.
#' @param metric A function such as [score_rmse()], for the error; or `NULL` for MASE.
#' @param ... Not used.
#' @return A ggplot.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' specs <- list(seasonal = model_baseline(rides ~ 1), mean = model_baseline(rides ~ 1, "mean"))
#' recent <- subset(chicago_rides, date >= "2016-01-01")
#' results <- backtest(specs, recent, date, station, horizon = 14, step = 5, level = 0.9)
#' autoplot(results)
#' autoplot(results, type = "coverage")
#' autoplot(leaderboard(results))
#' @exportS3Method ggplot2::autoplot foretide_backtest
autoplot.foretide_backtest <- function(object, type = "error", metric = NULL, ...) {
  check_no_dots(...)
  check_choice(type, c("error", "coverage"))
  rows <- comparable_sets(object, NULL)[[1L]]
  scores <- score_models(rows, c(".horizon", ".model"), metric_list(metric))
  name <- if (type == "coverage") type else names(scores)[[3L]]
  scores <- vec_slice(scores, !is.na(scores[[name]]))
  mapping <- ggplot2::aes(.data$.horizon, .data[[name]], colour = .data$.model)
  ggplot2::ggplot(scores, mapping) +
    ggplot2::geom_point(size = 1) +
    list(if (vec_unique_count(scores$.horizon) > 1L) ggplot2::geom_line(linewidth = 0.5)) +
    (if (type == "coverage") coverage_guides(attr(object, "level")) else error_guides(name)) +
    ggplot2::scale_x_continuous(breaks = function(limits) unique(round(pretty(limits)))) +
    ggplot2::labs(x = "Steps ahead", colour = NULL) +
    plot_theme()
}

error_guides <- function(name) {
  list(ggplot2::expand_limits(y = 0), ggplot2::labs(y = toupper(name)))
}

coverage_guides <- function(level) {
  percent <- function(x) paste0(round(100 * x, 4L), "%")
  list(
    ggplot2::geom_hline(yintercept = level, colour = plot_colours[["guide"]], linetype = "dashed"),
    ggplot2::scale_y_continuous(labels = percent),
    ggplot2::labs(y = paste("Coverage of the", percent(level), "interval"))
  )
}

#' @rdname autoplot.foretide_backtest
#' @exportS3Method ggplot2::autoplot foretide_leaderboard
autoplot.foretide_leaderboard <- function(object, ...) {
  check_no_dots(...)
  by <- attr(object, "by")
  ranks <- take_columns(object, c(by, ".model", "mean_rank", "critical_difference"), "object")
  ranks <- vec_slice(ranks, !is.na(ranks$mean_rank))
  if (nrow(ranks) == 0L) {
    fail("no_data", "There are no ranks to draw: a leaderboard needs two models for them.")
  }
  keys <- vec_unique(ranks[by])
  chosen <- choose_series(keys, NULL)
  ranks$panel <- series_panels(keys, match_keys(ranks[by], keys), chosen)
  ranks$.model <- stats::reorder(as.character(ranks$.model), -ranks$mean_rank)
  bars <- ggplot2::aes(
    x = .data$mean_rank - .data$critical_difference / 2,
    xend = .data$mean_rank + .data$critical_difference / 2, yend = .data$.model
  )
  ggplot2::ggplot(vec_slice(ranks, !is.na(ranks$panel)), ggplot2::aes(y = .data$.model)) +
    ggplot2::geom_segment(bars, colour = plot_colours[["model"]], alpha = 0.4, linewidth = 2) +
    ggplot2::geom_point(ggplot2::aes(x = .data$mean_rank), colour = plot_colours[["model"]]) +
    facet_series(keys, chosen, nrow(keys), scales = "fixed") +
    ggplot2::labs(x = "Mean rank (1 is best). Bars that do not overlap differ at 5%.", y = NULL) +
    plot_theme()
}
