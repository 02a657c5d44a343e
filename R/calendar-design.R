# Lays out a panel for the calendar model's engine, as `Panel` in src/calendar.cpp reads it.

#' @param model A calendar model.
#' @param panel A panel, cut down by `calendar_rows()`.
#' @param learnt A data frame from `learn_regressors()`, which need not have every series.
#' @noRd
calendar_design <- function(model, panel, learnt) {
  calendar <- model$history$calendar
  holidays <- model$spec$holidays
  time <- panel$time
  lengths <- season_lengths(model)
  weekend <- weekend_rows(calendar, time)
  near <- if (!is.null(holidays) && !has_long_steps(calendar)) nearest_holidays(holidays, calendar, time)
  day_off <- if (!is.null(near)) near$offset %in% 0 & !weekend
  x <- standardised_regressors(model, panel, learnt)
  terms <- c(
    season_terms(calendar, time, lengths, weekend, day_off),
    if (!is.null(near)) holiday_terms(near, time, weekend),
    if (!is.null(near) && is.character(holidays)) list(year_end_term(time, weekend)),
    if (!is.null(holidays) && is.null(near)) long_holiday_terms(holidays, calendar, time),
    weekend_slopes(model, x, weekend), smooth_terms(model, panel, learnt)
  )
  c(
    list(
      terms = c(terms, list(new_block(cbind(rep(1, nrow(x)), x)))), x = x,
      spans = vapply(terms, `[[`, 0, "span"), parts = vapply(terms, `[[`, "", "part"),
      ends = cumsum(tabulate(panel$series, n_series(model))), step = as.double(panel$step),
      y = panel$y, drifts = season_drifts(calendar, time, lengths, weekend)
    ),
    noise_kinds(calendar, time, lengths, weekend, near), state_settings(calendar, lengths)
  )
}

# Noise differs by the hour of the day; or else between working days, weekends and holidays.
noise_kinds <- function(calendar, time, lengths, weekend, near) {
  shortest <- c(lengths, 1)[[1L]]
  kind <- if (shortest >= 12 && !has_long_steps(calendar) && !"weekly" %in% names(lengths)[1L]) {
    floor(season_phase(calendar, time, shortest) * 12 + 1e-6) %% 12 + 1
  } else {
    rep_len(1L + (weekend %||% 0L), length(time))
  }
  kind[which(near$offset == 0)] <- 13L
  kind[which(near$offset != 0 & kind <= 2L & shortest < 12)] <- 14L
  list(kind = as.integer(kind), n_kinds = if (has_long_steps(calendar)) 1L else 14L)
}

# A slope fades over months in daily and finer data, and over years in coarser. A change of level
# must outlast a long weekend, or in finer data a day.
state_settings <- function(calendar, lengths) {
  day <- steps_in(calendar, "day") %|% NA_real_
  if (calendar$unit == "number" && any(lengths >= 24 & lengths %% 24 == 0)) day <- lengths[[1L]]
  if (!isTRUE(day >= 1)) {
    return(list(trend_memory = 40, patience = 3))
  }
  list(trend_memory = min(180 * day, 2000), patience = max(5, ceiling(day)))
}

# The rows that the engine can read, with the outcomes that `events` sets aside made missing.
calendar_rows <- function(model, panel) {
  events <- event_columns(model$spec$events, model$history, panel)
  smooths <- model$spec$terms
  lines <- lapply(smooths, smooth_variable, panel$extras)
  names(lines) <- vapply(smooths, `[[`, "", "x")
  regressors <- panel$x[, colnames(panel$x) != "(Intercept)", drop = FALSE]
  lines <- lines[!names(lines) %in% colnames(regressors) & !vapply(smooths, `[[`, TRUE, "cyclic")]
  panel$x <- do.call(cbind, c(list(regressors), lines[!duplicated(names(lines))], list(events$effects)))
  panel$y[events$ignored] <- NA
  panel
}

event_names <- function(model) {
  events <- model$spec$events
  unique(as.character(events$event[events$type != "ignore"]))
}

# For each of `series`: each regressor's `centres` and `spreads`, which are `kept`, and the `smooths`.
learn_regressors <- function(model, panel, series) {
  seen <- which(!is.na(panel$y))
  rows <- unname(split(seen, factor(panel$series[seen], series)))
  n <- ncol(panel$x)
  found <- lapply(rows, function(own) {
    if (n == 0L || length(own) == 0L) {
      return(list(centres = numeric(n), spreads = rep(1, n), kept = integer()))
    }
    x <- unname(panel$x[own, , drop = FALSE])
    centres <- colMeans(x)
    gram <- matrix(mixed_gram(centred(x, centres), rep(1 / nrow(x), nrow(x))), n)
    spreads <- sqrt(diag(gram))
    spreads[spreads <= 1e-12 * abs(centres)] <- Inf
    list(centres = centres, spreads = spreads, kept = independent_columns(gram / tcrossprod(spreads)))
  })
  as_rows <- function(name) matrix(as.double(unlist(lapply(found, `[[`, name))), length(series), n, byrow = TRUE)
  data_frame(
    series = series, centres = as_rows("centres"), spreads = as_rows("spreads"),
    kept = lapply(found, `[[`, "kept"),
    smooths = lapply(rows, function(own) {
      lapply(model$spec$terms, function(term) {
        extras <- vec_slice(panel$extras, own)
        if (vec_unique_count(extras[[term$x]]) >= 3L) learn_smooth(term, extras)
      })
    })
  )
}

# Dropped regressors are zero, and so are missing ones, whose rows have no outcome.
standardised_regressors <- function(model, panel, learnt) {
  fit <- match(panel$series, learnt$series)
  spreads <- replace(learnt$spreads, !kept_regressors(learnt), Inf)
  x <- (panel$x - learnt$centres[fit, , drop = FALSE]) / spreads[fit, , drop = FALSE]
  replace(x, is.na(x), 0)
}

kept_regressors <- function(learnt) {
  kept <- array(FALSE, dim(learnt$spreads))
  replace(kept, cbind(rep(seq_len(nrow(kept)), lengths(learnt$kept)), as.integer(unlist(learnt$kept))), TRUE)
}

# How far each regressor's slope at weekends is from its usual one. Events have only the one.
weekend_slopes <- function(model, x, weekend) {
  n <- ncol(x) - length(event_names(model))
  if (n > 0L && !is.null(weekend)) {
    list(calendar_term("regressors", unname(x[, seq_len(n), drop = FALSE]), weekend))
  }
}

# Each series has its own knots, and fills as many of a smooth's columns as it needs.
smooth_terms <- function(model, panel, learnt) {
  rows <- split(which(panel$complete), factor(panel$series[panel$complete], learnt$series))
  Map(model$spec$terms, seq_along(model$spec$terms), f = function(term, k) {
    values <- matrix(0, nrow(panel), term$k - 2L)
    for (i in which(lengths(rows) > 0L)) {
      smooth <- learnt$smooths[[i]][[k]]
      if (is.null(smooth)) next
      block <- smooth_block(smooth, vec_slice(panel$extras, rows[[i]]))
      values[rows[[i]], seq_len(ncol(block$values))] <- block$values[block$index, ]
    }
    calendar_term("regressors", values)
  })
}
