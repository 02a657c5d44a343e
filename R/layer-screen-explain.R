# A finding is data if the user's holidays, events or regressors account for it.

# `panel` has the outcome that was screened.
is_explained <- function(findings, layer, history, panel) {
  explained <- logical(nrow(findings))
  asked <- which(findings$kind %in% c("spike", "outage", "closure", "level shift"))
  if (length(asked) == 0L) {
    return(explained)
  }
  findings <- vec_slice(findings, asked)
  settings <- screen_settings(history$timeline)
  # A shift is judged by its first rows at the new level.
  is_shift <- findings$kind == "level shift"
  findings$end <- findings$end + is_shift * (settings$patience - 1)
  panel <- vec_slice(panel, panel$series %in% findings$series)
  x <- possible_causes(layer, slice_history(history, panel$row))
  by_series <- vec_group_loc(panel$series)
  for (i in vec_seq_along(by_series)) {
    rows <- by_series$loc[[i]]
    rows <- rows[!is.na(panel$y[rows])]
    own <- which(findings$series == by_series$key[[i]])
    explained[asked[own]] <- explained_by_regression(
      vec_slice(findings, own), panel$step[rows], panel$y[rows], x[rows, , drop = FALSE],
      lag = if (settings$cycle < length(rows) / 3) settings$cycle else settings$patience
    )
  }
  for (holidays in layer$holidays) {
    explained[asked] <- explained[asked] | falls_on_holidays(findings, holidays, history$timeline)
  }
  explained
}

# A numeric matrix of every regressor and event, for a history in time order.
possible_causes <- function(layer, history) {
  blueprints <- Filter(function(one) length(one$columns) > 0L, layer_blueprints(layer))
  blueprints <- blueprints[!duplicated(lapply(blueprints, blueprint_code))]
  columns <- lapply(blueprints, function(blueprint) {
    values <- evaluate_blueprint(blueprint, history)
    reads <- lapply(blueprint_code(blueprint), all.vars)
    is_cause <- !vapply(reads, function(names) history$outcome %in% names, TRUE)
    lapply(c(values$frame, values$extras)[is_cause], as_causes)
  })
  events <- event_shares(layer$events, row_times(history))
  x <- do.call(cbind, c(list(events), unname(unlist(columns, recursive = FALSE))))
  replace(x, is.na(x), 0)
}

as_causes <- function(value) {
  if (is.numeric(value)) {
    return(unclass(value))
  }
  codes <- vec_group_id(value)
  if (attr(codes, "n") <= 50L) outer(as.vector(codes), seq_len(attr(codes, "n")), `==`)
}

# Regresses one series' changes over `lag` steps on those of `x`, as differences and as ratios. A
# finding is explained if either fits half of the change into it.
explained_by_regression <- function(findings, step, y, x, lag) {
  earlier <- match(step - lag, step)
  rows <- which(!is.na(earlier))
  changes <- function(values) values[rows, , drop = FALSE] - values[earlier[rows], , drop = FALSE]
  x <- changes(x)
  if (!any(x != 0)) {
    return(FALSE)
  }
  actual <- changes(cbind(y, if (min(y) >= 0) log(y + 0.02 * mean(y))))
  fitted <- actual - stats::.lm.fit(cbind(1, x), actual)$residuals
  vapply(vec_seq_along(findings), function(i) {
    start <- findings$start[[i]]
    into <- which(step[rows] >= start & step[rows] <= findings$end[[i]] & step[rows] < start + lag)
    # One at the very start has only a change out of it.
    if (length(into) == 0L) into <- which(step[rows] >= start + lag)[1L]
    share <- colSums(fitted[into, , drop = FALSE]) / colSums(actual[into, , drop = FALSE])
    any(share > 0.5, na.rm = TRUE)
  }, TRUE)
}

# A spike must be on the day. A dip may be up to two days away, as long as half of it is.
falls_on_holidays <- function(findings, holidays, timeline) {
  if (has_long_steps(timeline)) findings <- replace(findings, "end", findings["start"])
  length <- findings$end - findings$start + 1
  finding <- rep(seq_along(length), length)
  step <- findings$start[finding] + sequence(length) - 1
  time <- time_at(timeline, findings$series[finding], step)
  offset <- nearest_holidays(holidays, timeline, time)$offset
  is_dip <- findings$observed < findings$expected
  is_near <- offset %in% 0 | is_dip[finding] & !is.na(offset)
  # No holiday empties a week, and a run of zeros that only touches one is an outage.
  is_brief <- length <= 3 * (steps_in(timeline, "day") %|% 0) | findings$kind == "level shift"
  is_mild <- abs(log(abs(findings$observed / findings$expected))) < log(5)
  mean_by_group(is_near + 0, finding, length(length)) > 0.5 & (is_brief | is_mild)
}
