# Lays out a panel for the calendar model's engine, as `Panel` in src/calendar.cpp reads it.

#' @param model A calendar model.
#' @param panel A panel from `calendar_rows()`.
#' @param learnt A data frame from `learn_regressors()`, which need not have every series.
#' @noRd
calendar_design <- function(model, panel, learnt) {
  calendar <- model$history$calendar
  holidays <- model$spec$holidays
  time <- panel$time
  lengths <- season_lengths(model)
  weekend <- weekend_rows(calendar, time)
  by_day <- !is.null(holidays) && !has_long_steps(calendar)
  near <- if (by_day) nearest_holidays(holidays, calendar, time)
  day_off <- if (by_day) near$offset %in% 0 & !weekend
  x <- standardised_regressors(panel, learnt)
  terms <- c(
    list(slope_term(panel, learnt)),
    season_terms(calendar, time, lengths, weekend, day_off),
    if (by_day) holiday_terms(near, time, weekend),
    if (by_day && is.character(holidays)) list(year_end_term(time, weekend)),
    if (!is.null(holidays) && !by_day) long_holiday_terms(holidays, calendar, time),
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

# Noise differs between twelve parts of the day (or of a long season without a calendar), or else
# between working days and weekends; and on holidays and the days around them.
noise_kinds <- function(calendar, time, lengths, weekend, near) {
  if (has_long_steps(calendar)) {
    return(list(kind = rep(1L, length(time)), n_kinds = 1L))
  }
  by_phase <- isTRUE(lengths[1L] >= 24) && !names(lengths)[[1L]] %in% c("weekly", "yearly")
  kind <- if (by_phase) {
    floor(season_phase(calendar, time, lengths[[1L]]) * 12 + 1e-6) %% 12 + 1
  } else {
    replace(rep_len(1L + (weekend %||% 0L), length(time)), which(near$offset != 0), 13L)
  }
  list(kind = as.integer(replace(kind, which(near$offset == 0), 14L)), n_kinds = 14L)
}

# In daily and finer data a slope changes slowly and fades over months, and a change of level must
# outlast a long weekend, or a day. Otherwise both are counted in steps.
state_settings <- function(calendar, lengths) {
  day <- steps_in(calendar, "day")
  if (!isTRUE(day >= 1)) {
    has_long_season <- calendar$unit == "number" && isTRUE(lengths[1L] >= 24)
    return(list(trend_memory = 40, trend_sd = 0.008, patience = if (has_long_season) 24 else 3))
  }
  memory <- min(90 * day, 2000)
  list(trend_memory = memory, trend_sd = 0.4 * memory^-1.5, patience = max(5, ceiling(day)))
}
