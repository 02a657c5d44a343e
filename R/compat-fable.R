#' Use foretide with fable
#'
#' `fable_model()` lets a specification be fitted by `fabletools::model()`, one series at a time,
#' and so be reconciled across a hierarchy. The other way round, `fabletools::as_fable()` turns the
#' result of [forecast()][forecast.foretide_fit] into a fable, for `fabletools::accuracy()` and its
#' plots. A tsibble needs no conversion: [fit()][fit.foretide_spec] takes its index and key.
#'
#' A fable holds a distribution for each row. It is normal, or log-normal for a `log()` outcome,
#' with the forecast's mean and the width of its interval. That is exact for normal models. For
#' conformal intervals it holds only at the level of the forecast, which is 95% in
#' `fabletools::model()`.
#'
#' @param spec A specification, from a `model_*()` function.
#' @param x The result of `forecast()`.
#' @param ... Not used.
#' @return `fable_model()` gives a model definition, and `as_fable()` a fable.
#' @examplesIf requireNamespace("fabletools", quietly = TRUE)
#' recent <- subset(chicago_rides, date >= "2016-01-01" & station %in% c("Austin", "Polk"))
#' rides <- tsibble::as_tsibble(recent, index = date, key = station)
#'
#' fit(model_arima(rides ~ 1), rides) |>
#'   forecast(horizon = 7) |>
#'   fabletools::as_fable()
#'
#' rides |>
#'   fabletools::aggregate_key(station, rides = sum(rides)) |>
#'   fabletools::model(arima = fable_model(model_arima(rides ~ 1))) |>
#'   fabletools::reconcile(arima = fabletools::bottom_up(arima)) |>
#'   forecast(h = 2)
#' @export
fable_model <- function(spec) {
  check_package("fabletools", "to define a fable model")
  check_spec(spec)
  # fabletools applies and undoes the outcome's transform itself.
  outcome <- spec$formula[[2L]]
  spec$formula[[2L]] <- sym(parse_outcome(spec$formula)$name)
  definition <- fabletools::new_model_class(spec$title, train = train_for_fable, specials = NULL)
  fabletools::new_model_definition(definition, !!outcome, spec = spec)
}

# fabletools runs this as a method of the definition, `self`, outside our namespace.
train_for_fable <- function(.data, specials, spec, ...) {
  data <- get("self")$data
  data[[all.vars(spec$formula[[2L]])]] <- .data[[tsibble::measured_vars(.data)]]
  structure(list(model = foretide::fit(spec, data)), class = "foretide_fable")
}

#' @export
forecast.foretide_fable <- function(object, new_data, ...) {
  distributions(forecast(object$model, new_data), "identity")
}

#' @importFrom generics generate
#' @export
generate.foretide_fable <- function(x, new_data, ...) {
  if (".innov" %in% names(new_data)) {
    fail("unsupported", "foretide models draw their own errors: use {.code bootstrap = FALSE}.")
  }
  model <- open_fit(x$model)
  time <- vec_group_id(new_data[[model$history$index]])
  path <- vec_group_id(new_data$.rep)
  asked <- prepare_targets(model, vec_slice(as_table(new_data), vec_unique_loc(time)))
  new_data$.sim <- path_sampler(model, asked)$draw(attr(path, "n"))$paths[cbind(time, path)]
  new_data
}

#' @export
fitted.foretide_fable <- function(object, ...) {
  stats::fitted(object$model)
}

#' @export
residuals.foretide_fable <- function(object, ...) {
  stats::residuals(object$model)
}

#' @export
tidy.foretide_fable <- function(x, ...) {
  tidy(x$model)
}

#' @export
glance.foretide_fable <- function(x, ...) {
  glance(x$model)
}

#' @exportS3Method fabletools::model_sum foretide_fable
model_sum.foretide_fable <- function(x) {
  glance(x$model)[["method"]] %||% x$model$spec$title
}

#' @exportS3Method fabletools::report foretide_fable
report.foretide_fable <- function(object, ...) {
  print(summary(object$model))
}

#' @rdname fable_model
#' @exportS3Method fabletools::as_fable foretide_forecast
as_fable.foretide_forecast <- function(x, ...) {
  check_no_dots(...)
  training <- needed_memory(x, "x")
  outcome <- training$outcome
  rows <- as_tidy(
    as_table(x)[setdiff(names(x), grep("^\\.(pred|horizon)", names(x), value = TRUE))]
  )
  time <- rows[[training$index]]
  if (is.character(time) || is.factor(time)) {
    rows[[training$index]] <- conform_time(training$timeline, time, training$index)
  }
  rows[[outcome]] <- `dimnames<-`(distributions(x, training$transform), outcome)
  rows$.mean <- x$.pred
  series <- tsibble::as_tsibble(rows, key = !!training$key, index = !!training$index)
  fabletools::as_fable(series, response = outcome, distribution = !!sym(outcome))
}

distributions <- function(ahead, transform) {
  width <- 2 * stats::qnorm((1 + attr(ahead, "level")) / 2)
  if (transform != "log") {
    return(
      distributional::dist_normal(ahead$.pred, (ahead$.pred_upper - ahead$.pred_lower) / width)
    )
  }
  sd <- log(ahead$.pred_upper / ahead$.pred_lower) / width
  distributional::dist_lognormal(log(ahead$.pred) - sd^2 / 2, sd)
}
