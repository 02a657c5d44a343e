# Forecasters that train one learner on every series (the kind "global"). They give no intervals,
# which a calibrated layer adds, and they can "validate" on its held-out rows. They have learnt:
#   period       the steps in the season
#   scales       of each series' outcome; see series_scales()
#   statistics   for each series, `nobs` and the `sigma` of its one-step errors
#   skew         the mean of those errors less the centre that the loss aims at, over `sigma`
#   status       see engine-contract.R

#' Forecast each target from its origin
#'
#' @param engine A fitted engine.
#' @param past Its panel.
#' @param targets Targets of series that were fitted, each with an observed `origin`.
#' @param probs A numeric vector of probabilities.
#' @return A dist.
#' @noRd
forecast_targets <- function(engine, past, targets, probs) {
  UseMethod("forecast_targets")
}

# The index's period, unless most series are too short to show it twice.
global_period <- function(spec, timeline, series) {
  period <- timeline$period
  spec$settings$period %||% if (stats::median(tabulate(series)) >= 2 * period) period else 1
}

# What is settled before training.
prepare_global <- function(engine, past) {
  period <- global_period(engine$spec, timeline_of(past), past$series)
  scales <- series_scales(series_rows(past, period), n_series(past), period)
  status <- series_status(past)
  status[status == "ok" & scales$n_changes < 4L] <- "too short"
  list(period = period, scales = scales, status = status)
}

#' Each series' centre, spread and usual change
#'
#' @param rows A list or panel with `series`, `step` and `y`, sorted by series and step.
#' @param n The number of series.
#' @param period A number: the steps over which a change is measured.
#' @return A data frame with a row for each series: the `centre` (mean) and `spread` (standard
#'   deviation) of `y`, the root mean square of its `change` in multiples of that spread, and
#'   `n_changes`. Neither size is ever zero.
#' @noRd
series_scales <- function(rows, n, period) {
  seen <- !is.na(rows$y)
  series <- rows$series[seen]
  y <- rows$y[seen]
  centre <- mean_by_group(y, series, n) %|% 0
  spread <- root_mean_squares(y - centre[series], series, n) %|% 0
  spread[spread == 0] <- 1
  earlier <- panel_earlier_rows(series, rows$step[seen], seq_along(y), period)
  paired <- !is.na(earlier)
  changes <- ((y - y[earlier]) / spread[series])[paired]
  # A series that repeats itself exactly would otherwise magnify its rounding errors.
  change <- pmax(root_mean_squares(changes, series[paired], n), 1e-3) %|% 1
  n_changes <- tabulate(series[paired], n)
  data_frame(centre = centre, spread = spread, change = change, n_changes = n_changes)
}

# What is learnt once the learner is, or is not, `trained`. One-step errors are from the held-out
# rows or, in a series without any, the latest ones.
assess_global <- function(engine, past, trained, loss) {
  if (!trained) engine$learnt$status[engine$learnt$status == "ok"] <- "too short"
  n <- n_series(past)
  has_held_out <- tabulate(past$series[past$held_out & !is.na(past$y)], n) > 0L
  is_late <- past$step > last_steps(past)[past$series] - 365
  origin <- previous_rows(past)
  rows <- which(ifelse(has_held_out[past$series], past$held_out, is_late) & !is.na(origin + past$y))
  predicted <- engine_predict(engine, past, paired_targets(past, origin[rows], rows), numeric())
  errors <- past$y[rows] - dist_centre(predicted)
  sigma <- root_mean_squares(errors, past$series[rows], n)
  c(engine$learnt, list(
    statistics = data_frame(sigma = sigma, nobs = observation_counts(past)),
    skew = loss_skew(errors / sigma[past$series[rows]], loss)
  ))
}

# A robust loss aims at the middle of the errors. Their mean is measured from there, and not from
# zero, so that a level that drifted in the held-out rows is not taken for skew.
loss_skew <- function(errors, loss) {
  errors <- errors[is.finite(errors)]
  if (loss == "squared" || vec_unique_count(errors) < 2L) {
    return(NULL)
  }
  pull <- function(centre) sum(pmin(pmax(errors - centre, -0.5), 0.5))
  middle <- if (loss == "huber") stats::uniroot(pull, range(errors))$root else stats::median(errors)
  mean(errors) - middle
}

#' @export
engine_predict.foretide_global_engine <- function(engine, past, targets, probs) {
  learnt <- engine$learnt
  is_fitted <- are_fitted(targets)
  targets$origin <- targets$origin %||%
    if (is_fitted) previous_rows(past)[targets$row] else latest_rows(past)[targets$series]
  usable <- learnt$status[targets$series] == "ok" & !is.na(targets$origin)
  if (!any(usable)) {
    return(dist_normal(rep(NA_real_, nrow(targets))))
  }
  dist <- dist_expand(forecast_targets(engine, past, vec_slice(targets, usable), probs), usable)
  sigma <- learnt$statistics$sigma[targets$series]
  dist_with(
    dist,
    sd = if (is_fitted) dist_sd(dist) %||% sigma,
    bias = if (!is.null(learnt$skew)) (learnt$skew * sigma) %|% 0
  )
}

#' @export
engine_glance.foretide_global_engine <- function(engine) {
  learnt <- engine$learnt
  data_frame(
    series = seq_along(learnt$status), method = engine$spec$title, learnt$statistics,
    .status = learnt$status
  )
}
