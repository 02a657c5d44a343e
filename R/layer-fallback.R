# A baseline stands in for any series that a model can't fit. The engine records this as `status`,
# which is "ok" or the reason for each series, and `fallbacks`, the table of those baselines.

screen_series <- function(past, n) {
  seen <- !is.na(past$y)
  y <- past$y[seen]
  series <- past$series[seen]
  count <- tabulate(series, n)
  first <- y[cumsum(count) - count + 1L]
  status <- ifelse(tabulate(series[y != first[series]], n) > 0L, "ok", "constant")
  status[count == 1L] <- "too short"
  status[count == 0L] <- "no observations"
  status
}

fit_fallbacks <- function(model, past, status) {
  series <- which(status != "ok")
  if (length(series) == 0L) {
    return(NULL)
  }
  period <- seasonal_period(model)
  count <- tabulate(past$series[!is.na(past$y)], length(status))[series]
  seasonal <- count >= 2 * period & status[series] != "constant"
  fit_baselines(series_rows(model, past), series, ifelse(seasonal, "seasonal", "naive"), period)
}

# The baselines' answers, as from series_predict().
predict_fallbacks <- function(model, past, target, shocks = NULL, origin = NULL) {
  rows <- paired_rows(model, past, target, origin)
  predict_baselines(model$engine$fallbacks, rows$past, rows$target, shocks)
}

forecast_fallbacks <- function(model, past, future, probs) {
  prediction <- predict_fallbacks(model, past, future)
  c(prediction, list(quantiles = normal_quantiles(prediction$mean, prediction$sd, probs)))
}

# Puts the baseline's answers in the rows of the series that fell back to one. `baseline` makes
# them, and is evaluated only if there are any.
with_fallbacks <- function(prediction, model, series, baseline) {
  rows <- model$engine$status[series] != "ok"
  if (!any(rows)) {
    return(prediction)
  }
  stand_in <- function(own, other) vec_assign(own, rows, vec_slice(other, rows))
  Map(stand_in, prediction, baseline[names(prediction)])
}

report_fallbacks <- function(model, strict) {
  status <- model$engine$status
  series <- which(status != "ok")
  if (length(series) == 0L) {
    return(invisible())
  }
  by_reason <- split(series, status[series])
  lines <- paste0(
    vapply(by_reason, name_series, "", keys = model$history$keys), ": ", names(by_reason), "."
  )
  message <- c(
    "The {model$spec$title} model could not be fitted to {length(series)} series.",
    as_bullets(lines, "x")
  )
  if (strict) {
    hint <- "Drop such series, or use {.code strict = FALSE} to fall back to a baseline."
    fail("series", c(message, i = hint), series = series)
  }
  hint <- "A baseline stands in. See {.field .status} in {.fn glance}."
  caution("fallback", c(message, i = hint), series = series)
}
