# Models that are fitted to each series alone (the family "per_series") share this bridge. It hands
# the whole panel to C++ at once, and puts a baseline in the place of any series that fails.
#
# Such a model supplies the generics below. `past` and `target` come from series_rows(), and `fits`
# is the table from series_fit(), cut down to the series that it fitted.

# `series` is an integer vector of the series to fit. Returns a data frame with a row for each and
# at least `series` and `status`. A logical matrix column `aliased` marks dropped regressors.
series_fit <- function(model, past, series) {
  UseMethod("series_fit")
}

# Returns `mean` and `sd` for the rows of `target`, each from the rows of `past` before it. Given a
# matrix of standard normal `shocks` with the rows of `target`, it returns `paths` instead.
series_predict <- function(model, fits, past, target, shocks) {
  UseMethod("series_predict")
}

# Returns `series`, `term`, `estimate` and `std.error`.
series_tidy <- function(model, fits) {
  UseMethod("series_tidy")
}

# Returns `series`, `method` and the model's statistics.
series_glance <- function(model, fits) {
  UseMethod("series_glance")
}

# Steps in the model's season; 1 if it has none.
seasonal_period <- function(model) {
  UseMethod("seasonal_period")
}

#' @export
seasonal_period.default <- function(model) {
  model$spec$settings$period %||% model$history$calendar$period
}

# A panel as `as_series()` in src/series_bindings.h reads it, with the `panel` itself beside.
series_rows <- function(model, panel) {
  rows <- list(
    ends = cumsum(tabulate(panel$series, n_series(model))), series = panel$series,
    step = panel$step, y = panel$y, x = without_intercept(panel$x), panel = panel
  )
  calendar <- model$history$calendar
  if (seasonal_period(model) > 1 && feels_clock_changes(calendar)) {
    # Seasons follow the clock, which has no place for the hour that is lived twice each autumn.
    clock <- clock_seconds(panel$time)
    rows$step <- panel$step + round((clock - as.double(panel$time)) / calendar$size)
    rows$y[clock - clock_seconds(panel$time - 3600) < 3599] <- NA
  }
  rows
}

#' @export
engine_fit.foretide_per_series_fit <- function(model, past) {
  rows <- series_rows(model, past)
  status <- screen_series(past, n_series(model))
  series <- which(status == "ok")
  fit_each <- if (uses_workers() && length(series) > 1L) series_fit_on_workers else series_fit
  fits <- fit_each(model, rows, series)
  status[fits$series] <- fits$status
  fits <- vec_slice(fits, fits$status == "ok")
  aliased <- if (!is.null(fits$aliased)) {
    vec_slice(fits$aliased, match(seq_along(status), fits$series)) & status == "ok"
  }
  list(
    status = status, aliased = aliased, fits = fits[setdiff(names(fits), c("status", "aliased"))],
    fallbacks = fit_fallbacks(model, past, status)
  )
}

series_fit_on_workers <- function(model, past, series) {
  model$history <- slice_history(model$history, integer())
  tasks <- lapply(worker_shares(series), function(share) {
    before <- c(0L, past$ends)[[share[[1L]]]]
    rows <- seq2(before + 1L, past$ends[[max(share)]])
    part <- lapply(past[names(past) != "ends"], vec_slice, rows)
    part$ends <- pmin(pmax(past$ends - before, 0L), length(rows))
    list(model, part, share)
  })
  bind_fits(on_workers(series_fit, tasks))
}

# A matrix column is as wide as its table's largest model needs, so the narrower ones are padded.
bind_fits <- function(tables) {
  new_data_frame(lapply(set_names(names(tables[[1L]])), function(name) {
    parts <- lapply(tables, `[[`, name)
    if (!is.matrix(parts[[1L]])) {
      return(list_unchop(parts))
    }
    width <- max(vapply(parts, ncol, 0L))
    do.call(rbind, lapply(parts, function(x) x[, seq_len(ncol(x))[seq_len(width)], drop = FALSE]))
  }))
}

# `origin` gives, for each row of `target`, the last row of `past` that its prediction may use.
paired_rows <- function(model, past, target, origin) {
  rows <- list(past = series_rows(model, past), target = series_rows(model, target))
  rows$target$origin_row <- origin
  if (!is.null(origin)) rows$target$origin <- rows$past$step[origin]
  rows
}

predict_each <- function(model, past, target, shocks = NULL, origin = NULL) {
  rows <- paired_rows(model, past, target, origin)
  with_fallbacks(
    series_predict(model, model$engine$fits, rows$past, rows$target, shocks), model, target$series,
    predict_baselines(model$engine$fallbacks, rows$past, rows$target, shocks)
  )
}

#' @export
engine_forecast.foretide_per_series_fit <- function(model, past, future, probs) {
  predict_each(model, past, future)
}

#' @export
engine_fitted.foretide_per_series_fit <- function(model, past) {
  predict_each(model, past, past)
}

#' @export
engine_roll.foretide_per_series_fit <- function(model, past, windows, since) {
  read <- intersect(c("row", "series", "step", "time", "y", "x"), names(past))
  predict_each(model, past, vec_slice(past[read], windows$target), origin = windows$origin)
}

#' @export
engine_simulate.foretide_per_series_fit <- function(model, past, future, nsim) {
  predict_each(model, past, future, correlated_shocks(model, past, future, nsim))$paths
}

#' @export
engine_tidy.foretide_per_series_fit <- function(model, ...) {
  check_no_dots(...)
  with_wald_tests(series_tidy(model, model$engine$fits))
}

#' @export
engine_glance.foretide_per_series_fit <- function(model) {
  engine <- model$engine
  table <- series_glance(model, engine$fits)
  if (!is.null(engine$fallbacks)) {
    table <- vec_rbind(table, engine$fallbacks[c("series", "method", "sigma")])
    table <- vec_slice(table, order(table$series))
  }
  table$.status <- engine$status
  table
}
