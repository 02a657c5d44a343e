# The bridge to lightgbm. A learner is a list of the model as `text`, its number of `trees`, each
# column's share of the `gain`, the `seed`, and the `centre` and `spread` of the outcome.

boost_objectives <- c(squared = "regression", absolute = "regression_l1", huber = "huber")

is_direct <- function(engine) {
  inherits(engine, "foretide_direct_engine")
}

# The number of trees where no rows can be spared to choose it.
unvalidated_trees <- 100

#' @export
learner_fit.foretide_boost_engine <- function(engine, training, validation) {
  spread <- stats::sd(training$y) %|% 0
  learner <- list(
    seed = sample.int(1e9, 1L), centre = mean(training$y), spread = if (spread > 0) spread else 1
  )
  # lightgbm numbers classes from 0.
  if (n_classes(engine) > 0L) learner[c("centre", "spread")] <- 1
  trees <- engine$spec$settings$trees %||% if (is_direct(engine)) 500 else 2000
  if (length(validation$y) == 0L) {
    return(grow_trees(engine, learner, training, min(trees, unvalidated_trees)))
  }
  grow_trees(engine, learner, training, trees, validation)
}

#' @export
learner_refit.foretide_boost_engine <- function(engine, learner, rows) {
  learner <- grow_trees(engine, learner, rows, learner$trees)
  learner$gain <- split_gains(learner$text, colnames(rows$x))
  learner
}

#' @export
learner_predict.foretide_boost_engine <- function(engine, learner, x) {
  check_package("lightgbm", "for boosting")
  if (nrow(x) == 0L) {
    return(if (n_classes(engine) > 0L) matrix(0, 0L, n_classes(engine)) else numeric())
  }
  booster <- lightgbm::lgb.load(model_str = learner$text)
  threads <- list(num_threads = boost_threads(engine))
  given <- stats::predict(booster, unname(x), params = threads)
  if (n_classes(engine) == 0L) {
    return(learner$centre + learner$spread * given)
  }
  if (is.matrix(given)) given else cbind(1 - given, given, deparse.level = 0L)
}

grow_trees <- function(engine, learner, training, trees, validation = NULL) {
  parameters <- boost_parameters(engine, learner, length(training$y))
  as_dataset <- function(rows, ...) {
    # lightgbm keeps labels in single precision, and refuses some column names.
    lightgbm::lgb.Dataset(
      unname(rows$x), parameters, label = (rows$y - learner$centre) / learner$spread,
      weight = rows$weights, categorical_feature = rows$categorical, ...
    )
  }
  data <- as_dataset(training)
  booster <- with_failure(kind = "boost", message = "lightgbm could not fit the model.", {
    lightgbm::lgb.train(
      parameters, data, trees, verbose = -1L, serializable = FALSE,
      valids = if (is.null(validation)) list() else list(held_out = as_dataset(validation, data)),
      early_stopping_rounds = if (!is.null(validation)) engine$spec$settings$patience
    )
  })
  learner$trees <- as.integer(max(if (is.null(validation)) trees else booster$best_iter, 1L))
  # The settings that follow the trees include the number of threads.
  text <- booster$save_model_to_string(learner$trees)
  learner$text <- sub("(?s)\nparameters:.*", "\n", text, perl = TRUE)
  learner
}

# lightgbm's threads spin while they wait, which on a busy machine makes a fit many times slower,
# and they do not survive a fork.
boost_threads <- function(engine) {
  engine$spec$settings$parameters$num_threads %||% 1L
}

boost_parameters <- function(engine, learner, n) {
  settings <- engine$spec$settings
  # A series' many features say much the same, and random thresholds keep trees from memorising it.
  series <- is_direct(engine)
  defaults <- list(
    learning_rate = settings$learn_rate %||% if (series) 0.1 else 0.05,
    num_leaves = settings$leaves %||% if (series) 63 else 31,
    min_data_in_leaf = settings$min_rows %||% min(max(n %/% 100, 2), 20), extra_trees = series,
    feature_fraction = if (series) 0.6 else 0.8, alpha = 0.5, min_data_in_bin = 1,
    bagging_fraction = 0.8,
    bagging_freq = as.integer(n >= 50), lambda_l2 = 1, feature_pre_filter = FALSE,
    seed = learner$seed, deterministic = TRUE, force_col_wise = TRUE,
    num_threads = boost_threads(engine), verbosity = -1L
  )
  utils::modifyList(c(boost_objective(engine), defaults), as.list(settings$parameters))
}

boost_objective <- function(engine) {
  n <- n_classes(engine)
  if (n > 2L) {
    return(list(objective = "multiclass", num_class = n))
  }
  loss <- engine$spec$settings$loss %||% "squared"
  list(objective = if (n == 2L) "binary" else boost_objectives[[loss]])
}

# Read from the model's text, since lightgbm's own table of them takes longer than the fit.
split_gains <- function(text, terms) {
  lines <- strsplit(text, "\n", fixed = TRUE)[[1L]]
  field <- function(name) {
    values <- substring(lines[startsWith(lines, name)], nchar(name) + 1L)
    as.double(unlist(strsplit(values, " ", fixed = TRUE)))
  }
  column <- factor(field("split_feature="), seq_along(terms) - 1L)
  gain <- set_names(vapply(split(field("split_gain="), column), sum, 0), terms)
  sort(gain / max(sum(gain), .Machine$double.xmin), decreasing = TRUE)
}
