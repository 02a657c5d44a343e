# The tables that the members of a tabular model_auto() are fitted to.

# The formula's variables as plain columns, sorted and under names that can't clash.
member_features <- function(variables) {
  columns <- flat_columns(variables)
  columns <- lapply(columns, function(x) if (is.factor(x)) numbered_factor(x, nlevels(x)) else x)
  new_data_frame(set_names(columns, sprintf("x%05d", seq_along(columns))), n = nrow(variables))
}

# Stand-ins for missing values, for members that take none: the `typical` value of each column, and
# which columns have `gaps` to flag.
learn_fillers <- function(features) {
  typical <- function(x) {
    if (is.factor(x)) levels(x)[which.max(tabulate(x))] else stats::median(x, na.rm = TRUE) %|% 0
  }
  list(typical = lapply(features, typical), gaps = names(Filter(anyNA, features)))
}

features_for <- function(spec, features, fillers) {
  if (spec_can(spec, "missing")) {
    return(features)
  }
  flags <- lapply(features[fillers$gaps], function(x) as.double(is.na(x)))
  filled <- Map(function(x, typical) {
    if (anyNA(x)) replace(x, is.na(x), typical) else x
  }, features, fillers$typical)
  new_data_frame(c(filled, set_names(flags, sprintf("%s_gap", names(flags)))), n = nrow(features))
}

# A list for fit_input().
member_input <- function(spec, task) {
  data <- features_for(spec, task$features, task$fillers)
  data$y <- if (task$classes > 0L) numbered_factor(task$rows$y, task$classes) else task$rows$y
  data$weights <- task$rows$weights
  weights <- intersect("weights", names(data))
  list(data = data, index = character(), key = character(), weights = weights)
}

numbered_factor <- function(codes, n) {
  as_classes(codes, sprintf("level%04d", seq_len(n)))
}
