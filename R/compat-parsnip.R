#' Use foretide with tidymodels
#'
#' With foretide loaded, these parsnip models take `set_engine("foretide")`. They work in workflows
#' and with tune, and take case weights. Other arguments to `set_engine()` go to the specification.
#'
#' | parsnip | foretide | Main arguments |
#' |---|---|---|
#' | `linear_reg()`, `logistic_reg()`, `multinom_reg()` | [model_linear()] | `penalty` |
#' | `gen_additive_mod()` | [model_mixed()] | none: terms and `k` go in the formula |
#' | `mlp()` | [model_mlp()] | `hidden_units`, `penalty`, `dropout`, `epochs`, `learn_rate` |
#'
#' In `mlp()`, `penalty` is the weight decay, and a single `hidden_units` gives one hidden layer.
#' Every `score_*()` function can go in a `yardstick::metric_set()`, except those for intervals.
#'
#' @param model A string: the name of a `model_*()` function.
#' @param formula A formula.
#' @param data A data frame.
#' @param weights A numeric vector of case weights, or `NULL`.
#' @param ... Settings for `model`.
#' @return A fitted model. parsnip calls `parsnip_fit()`, and you need not.
#' @examplesIf requireNamespace("parsnip", quietly = TRUE)
#' parsnip::linear_reg() |>
#'   parsnip::set_engine("foretide") |>
#'   fit(mpg ~ wt, mtcars) |>
#'   predict(mtcars[1:3, ], type = "pred_int")
#' @aliases tidymodels
#' @export
parsnip_fit <- function(model, formula, data, weights = NULL, ...) {
  check_choice(model, unique(vapply(parsnip_engines, `[[`, "", "model")))
  data <- as_table(data)
  data$.weights <- if (!is.null(weights)) as.double(unclass(weights))
  spec <- exec(model, formula, !!!without_nulls(list(...)))
  fit(spec, data, weights = !!(if (!is.null(weights)) ".weights"))
}

# `arguments` maps parsnip's names, which are also those of dials' parameters, to ours.
parsnip_engines <- list(
  linear_reg = list(
    model = "model_linear", modes = "regression", arguments = c(penalty = "penalty"),
    intervals = c("conf_int", "pred_int")
  ),
  logistic_reg = list(
    model = "model_linear", modes = "classification", arguments = c(penalty = "penalty")
  ),
  multinom_reg = list(
    model = "model_linear", modes = "classification", arguments = c(penalty = "penalty")
  ),
  gen_additive_mod = list(
    model = "model_mixed", modes = "regression", intervals = c("conf_int", "pred_int")
  ),
  mlp = list(
    model = "model_mlp", modes = c("regression", "classification"),
    arguments = c(
      hidden_units = "hidden_units", penalty = "weight_decay", dropout = "dropout",
      epochs = "epochs", learn_rate = "learn_rate"
    )
  )
)

register_parsnip_engines <- function(...) {
  for (name in names(parsnip_engines)) {
    engine <- parsnip_engines[[name]]
    # parsnip keeps its registry when foretide is unloaded and loaded again.
    if ("foretide" %in% parsnip::get_from_env(name)$engine) next
    for (mode in engine$modes) register_parsnip_mode(name, mode, engine)
    for (argument in names(engine$arguments)) {
      parsnip::set_model_arg(
        name, "foretide", argument, engine$arguments[[argument]],
        func = list(pkg = "dials", fun = argument), has_submodel = FALSE
      )
    }
  }
}

register_parsnip_mode <- function(name, mode, engine) {
  parsnip::set_model_engine(name, mode, "foretide")
  parsnip::set_dependency(name, "foretide", "foretide", mode)
  parsnip::set_fit(name, mode, "foretide", list(
    interface = "formula", protect = c("formula", "data", "weights"),
    func = c(pkg = "foretide", fun = "parsnip_fit"), defaults = list(model = engine$model)
  ))
  parsnip::set_encoding(name, mode, "foretide", list(
    predictor_indicators = "none", compute_intercept = FALSE, remove_intercept = FALSE,
    allow_sparse_x = FALSE
  ))
  types <- if (mode == "regression") c("numeric", engine$intervals) else c("class", "prob")
  for (type in types) {
    arguments <- c(
      list(object = quote(object$fit), new_data = quote(new_data), type = type),
      if (type %in% engine$intervals) list(level = quote(level))
    )
    parsnip::set_pred(name, mode, "foretide", type, list(
      pre = NULL, post = parsnip_shapes[[type]], func = c(fun = "predict"), args = arguments
    ))
  }
}

# parsnip wants bare predictions, and names the columns itself.
parsnip_shapes <- list(
  numeric = function(result, object) result$.pred,
  class = function(result, object) result$.pred_class,
  prob = function(result, object) set_names(result, sub("^\\.pred_", "", names(result)))
)
