# An ensemble's tables, for tidy() and glance().

ensemble_table <- function(layer, history, type = "weights", ...) {
  check_no_dots(...)
  check_choice(type, c("weights", "leaderboard"))
  if (has_index(history)) {
    return(if (type == "weights") weight_table(layer) else series_ranking(layer))
  }
  labels <- names(layer$verdicts)
  weights <- unname(layer$weights[1L, ][labels]) %|% 0
  if (type == "weights") {
    return(data_frame(term = labels, estimate = weights, std.error = NA_real_))
  }
  loss <- unname(layer$losses[1L, ][c(labels, "combined")])
  table <- data_frame(
    .model = c(labels, "combined"), loss = loss, weight = c(weights, NA),
    .status = c(unname(layer$verdicts), "ok")
  )
  names(table)[[2L]] <- if (is.null(history$classes)) "rmse" else "log_loss"
  vec_slice(table, order(loss))
}

weight_table <- function(layer) {
  weights <- layer$weights
  n <- length(layer$status)
  place <- as.vector(row(weights)) - 1L
  band <- place %/% n + 1L
  table <- data_frame(
    series = place %% n + 1L, from = c(0, layer$bands)[band] + 1, to = layer$bands[band],
    term = colnames(weights)[col(weights)], estimate = as.vector(weights), std.error = NA_real_
  )
  vec_slice(table, order(table$series, table$from))
}

series_ranking <- function(layer) {
  errors <- layer$losses
  ratios <- log(errors / errors[, "combined"])
  ratios <- ratios[is.finite(rowSums(ratios)), , drop = FALSE]
  table <- data_frame(
    .model = colnames(errors), mae = unname(colMeans(errors, na.rm = TRUE)) %|% NA_real_,
    relative_mae = unname(exp(colMeans(ratios))) %|% NA_real_,
    weight = c(unname(colMeans(layer$weights)), NA)
  )
  vec_slice(table, order(table$relative_mae))
}

#' @export
layer_glance.foretide_ensemble_layer <- function(layer) {
  is_table <- !is.null(layer$verdicts)
  leaders <- apply(series_weights(layer$weights, length(layer$status)), 1L, function(weight) {
    leading <- names(sort(weight[weight > 0], decreasing = TRUE))
    paste(utils::head(leading, if (is_table) Inf else 3L), collapse = " + ")
  })
  data_frame(
    series = if (!is_table) seq_along(leaders), method = unname(leaders),
    mae = if (!is_table) unname(layer$losses[, "combined"]), nobs = layer$nobs,
    .status = layer$status
  )
}
