# An ensemble's members are fitted models that share its history, and are stored without it.

# A named list of frozen specifications.
member_specs <- function(model) {
  UseMethod("member_specs")
}

#' @export
member_specs.foretide_ensemble_fit <- function(model) {
  model$spec$members
}

# What prepare_model() does to a specification, done to each member's.
settle_members <- function(spec, columns, roles) {
  spec$members <- lapply(spec$members, function(member) {
    member <- specialise(member, TRUE)
    if (inherits(member, "foretide_ensemble")) member <- settle_members(member, columns, roles)
    member$formula <- expand_dot(member$formula, setdiff(columns, roles))
    freeze_spec(member, columns)
  })
  if (length(spec$members) == 0L) {
    spec$members <- NULL
    return(spec)
  }
  spec$bindings <- do.call(c, unname(lapply(spec$members, `[[`, "bindings")))
  environment(spec$formula) <- NULL
  spec
}

# Everything that any member reads, so that the shared layers ask for it and check it.
#' @export
formula_parts.foretide_ensemble <- function(spec) {
  drafts <- unname(lapply(spec$members, draft_blueprint, character(), NULL))
  variables <- do.call(c, lapply(drafts, function(draft) lapply(draft$variables, `[[`, "code")))
  variables <- lapply(variables, function(code) {
    if (is_call(code, "offset")) call("I", code[[2L]]) else code
  })
  extras <- do.call(c, lapply(drafts, `[[`, "extras"))
  extras <- extras[!duplicated(extras)]
  list(
    regressors = Reduce(function(a, b) call("+", a, b), variables, 1),
    extras = set_names(as.list(extras), vapply(extras, deparse1, ""))
  )
}

# A member before it has an engine.
prepare_member <- function(spec, history) {
  blueprint <- draft_blueprint(spec, names(history$data), NULL)
  checked_outcome(history$data, blueprint$outcome)
  new_fit(spec, train_blueprint(blueprint, history, spec$bindings), history)
}

# Estimates on each series up to its step in `until`. A model of single series skips those that are
# not `wanted`.
fit_member <- function(member, until = NULL, wanted = TRUE) {
  known <- list(model = member, past = past_panel(member))
  if (inherits(member, "foretide_per_series_fit") && !all(wanted)) {
    known$past$y[!wanted[known$past$series]] <- NA
  }
  if (!is.null(until)) {
    known <- cut_back(member, known$past, known$past$step <= until[known$past$series])
  }
  member$engine <- engine_fit(known$model, known$past)
  member
}

members_of <- function(model) {
  lapply(model$engine$members, replace, "history", list(model$history))
}

without_histories <- function(members) {
  lapply(members, replace, "history", list(NULL))
}

# The members' panels are in the order of the ensemble's, and so can be sliced along with it.
#' @export
future_panel.foretide_ensemble_fit <- function(model, later) {
  panel <- NextMethod()
  panel$members <- new_data_frame(lapply(members_of(model), future_panel, later), n = nrow(panel))
  panel
}

# A member's `mean` and any `sd` on the ensemble's scale. `offset` is the member's.
on_shared_scale <- function(prediction, member, model, offset) {
  outcome <- member$blueprint$outcome
  centre <- prediction$mean + (offset %||% 0)
  if (outcome$transform == model$blueprint$outcome$transform) {
    return(list(mean = centre, sd = prediction$sd))
  }
  inverse <- transform_of(outcome)$inverse
  sd <- prediction$sd
  list(
    mean = outcome_mean(prediction, outcome, offset),
    sd = if (!is.null(sd)) (inverse(centre + sd) - inverse(centre - sd)) / 2
  )
}

# Each of these gives a list with a prediction for each member.

roll_members <- function(members, model, windows, since) {
  lapply(members, function(member) {
    past <- past_panel(member)
    prediction <- engine_roll(member, past, windows, since)
    on_shared_scale(prediction, member, model, past$offset[windows$target])
  })
}

forecast_members <- function(model, future) {
  Map(members_of(model), future$members, f = function(member, rows) {
    rows$horizon <- future$horizon
    prediction <- engine_forecast(member, past_panel(member), rows, numeric())
    on_shared_scale(prediction, member, model, rows$offset)
  })
}

fitted_members <- function(model) {
  lapply(members_of(model), function(member) {
    past <- past_panel(member)
    on_shared_scale(engine_fitted(member, past), member, model, past$offset)
  })
}
