# Puts series of any size on one footing, for the models that pool them.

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
  places <- data_frame(series = rows$series[seen], step = rows$step[seen])
  series <- places$series
  y <- rows$y[seen]
  centre <- mean_by_group(y, series, n, numeric()) %|% 0
  spread <- root_mean_squares(y - centre[series], series, n) %|% 0
  spread[spread == 0] <- 1
  earlier <- vec_match(data_frame(series = series, step = places$step - period), places)
  paired <- !is.na(earlier)
  changes <- ((y - y[earlier]) / spread[series])[paired]
  # A series that repeats itself exactly would otherwise magnify its rounding errors.
  change <- pmax(root_mean_squares(changes, series[paired], n), 1e-3) %|% 1
  n_changes <- tabulate(series[paired], n)
  data_frame(centre = centre, spread = spread, change = change, n_changes = n_changes)
}

# For each of the groups 1 to `n`; NA for an empty one.
root_mean_squares <- function(x, group, n) {
  sqrt(mean_by_group(x^2, group, n, numeric()))
}
