# Models that are fitted to each series alone (the kind "per_series") share this bridge, which hands
# the whole panel to C++ at once. They have learnt `status`, `aliased`, and the table of `fits`.
#
# Such a model supplies the generics below. `past` and `target` come from series_rows(), and `fits`
# is the table from series_fit(), cut down to the series that it fitted.

# `series` is an integer vector of the series to fit. Returns a data frame with a row for each and
# at least `series` and `status`. A logical matrix column `aliased` marks dropped regressors.
series_fit <- function(engine, past, series) {
  UseMethod("series_fit")
}

# Returns `series`, `term`, `estimate` and `std.error`.
series_tidy <- function(engine, fits) {
  UseMethod("series_tidy")
}

# Returns `series`, `method` and the model's statistics.
series_glance <- function(engine, fits) {
  UseMethod("series_glance")
}

# Returns `mean` and `sd` for the rows of `target`, each from the rows of `past` before it or up to
# its `origin`. Given a matrix of standard normal `shocks` with its rows, it returns `paths`.
series_predict <- function(engine, fits, past, target, shocks) {
  UseMethod("series_predict")
}

# A panel as `as_series()` in src/series_bindings.h reads it, with the `panel` itself beside.
series_rows <- function(panel, period) {
  rows <- list(
    ends = cumsum(tabulate(panel$series, n_series(panel))), series = panel$series,
    step = panel$step, y = panel$y, x = without_intercept(panel$x), panel = panel
  )
  timeline <- timeline_of(panel)
  if (period > 1 && feels_clock_changes(timeline)) {
    rows$step <- clock_steps(timeline, panel$step, panel$time)
    rows$y[is_repeated_hour(panel$time)] <- NA
  }
  rows
}

#' @export
engine_fit.foretide_per_series_engine <- function(engine, past) {
  status <- series_status(past)
  series <- which(status == "ok")
  fit_each <- if (uses_workers() && length(series) > 1L) series_fit_on_workers else series_fit
  fits <- fit_each(engine, series_rows(past, seasonal_period(engine)), series)
  status[fits$series] <- fits$status
  fits <- vec_slice(fits, fits$status == "ok")
  aliased <- if (!is.null(fits$aliased)) {
    vec_slice(fits$aliased, match(seq_along(status), fits$series)) & status == "ok"
  }
  list(status = status, aliased = aliased, fits = fits[!names(fits) %in% c("status", "aliased")])
}

#' @export
engine_refit.foretide_per_series_engine <- function(engine, past, wanted) {
  if (!all(wanted)) past$y[!wanted[past$series]] <- NA
  engine_fit(engine, past)
}

series_fit_on_workers <- function(engine, past, series) {
  tasks <- lapply(worker_shares(series), function(share) {
    before <- c(0L, past$ends)[[share[[1L]]]]
    rows <- seq2(before + 1L, past$ends[[max(share)]])
    part <- lapply(past[names(past) != "ends"], vec_slice, rows)
    part$ends <- pmin(pmax(past$ends - before, 0L), length(rows))
    list(engine, part, share)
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

#' @export
engine_predict.foretide_per_series_engine <- function(engine, past, targets, probs) {
  period <- seasonal_period(engine)
  seen <- series_rows(past, period)
  # Rolling origins repeat each row many times, so only what a model reads is copied.
  if (!is.null(targets$origin)) past[c("row", "complete", "categories", "extras")] <- NULL
  target <- series_rows(target_rows(past, targets), period)
  target$in_past <- if (is.null(later_of(targets))) targets
  target$origin <- if (!is.null(targets$origin)) seen$step[targets$origin]
  prediction <- series_predict(engine, engine$learnt$fits, seen, target, NULL)
  dist_normal(prediction$mean, prediction$sd)
}

#' @export
engine_sampler.foretide_per_series_engine <- function(engine, past, later, dist) {
  shocks <- correlated_shocks(engine, past, later)
  rows <- lapply(list(past, later), series_rows, seasonal_period(engine))
  function(nsim) {
    series_predict(engine, engine$learnt$fits, rows[[1L]], rows[[2L]], shocks(nsim))$paths
  }
}

#' @export
engine_tidy.foretide_per_series_engine <- function(engine, past, ...) {
  check_no_dots(...)
  with_wald_tests(series_tidy(engine, engine$learnt$fits))
}

#' @export
engine_slopes.foretide_per_series_engine <- function(engine) {
  fits <- engine$learnt$fits
  slopes <- series_tidy(engine, fits)
  sizes <- c("estimate", "std.error")
  replace(slopes, sizes, slopes[sizes] / fits$sigma[match(slopes$series, fits$series)])
}

#' @export
engine_glance.foretide_per_series_engine <- function(engine) {
  status <- engine$learnt$status
  table <- series_glance(engine, engine$learnt$fits)
  table <- vec_slice(table, match(seq_along(status), table$series))
  replace(table, c("series", ".status"), list(seq_along(status), status))
}
