# Fits the inner layer with its classes reweighted or resampled, as its `options` from
# balance_classes() say. It keeps the `scales` of the odds that would undo that in a perfect model.

#' @export
layer_fit.foretide_balance_layer <- function(layer, history) {
  options <- layer$options
  levels <- history$classes$levels
  past <- layer_outcomes(layer, history)
  past$weights <- weights_of(past)
  past$y[past$weights == 0] <- NA
  before <- class_totals(past, length(levels))
  times <- balance_factors(before, options, levels)[past$y]
  if (options$method != "weights") times <- draw_copies(times, past$y, history$data)
  past$weights <- past$weights * (times %|% 0)
  after <- class_totals(past, length(levels))
  # A constant total keeps penalties and standard errors on the scale of the real rows.
  history$data$.balance <- past$weights * min(1, sum(before) / sum(after))
  history$weights <- ".balance"
  layer$inner <- layer_fit(layer$inner, history)
  layer$scales <- ifelse(after > 0, before / after, 1)
  layer
}

#' @export
layer_predict.foretide_balance_layer <- function(layer, history, targets, probs = numeric()) {
  layer_predict(layer$inner, history, targets)
}

balance_factors <- function(totals, options, levels) {
  if (!is.null(options$weights)) {
    lapply(names(options$weights), check_choice, levels, arg = "names(class_weights)")
    return(as.double(options$weights[levels]) %|% 1)
  }
  if (options$method == "undersample") {
    pmin(1, min(totals[totals > 0]) / options$ratio / totals)
  } else {
    pmax(1, options$ratio * max(totals) / totals)
  }
}

# How often each row appears: its class's factor, rounded up for some rows and down for the rest.
draw_copies <- function(factors, classes, data) {
  times <- floor(factors)
  sorted <- order_by_value(data)
  for (rows in split(sorted, classes[sorted])) {
    factor <- factors[[rows[[1L]]]]
    extra <- rows[sample.int(length(rows), max(round(factor %% 1 * length(rows)), factor < 1))]
    times[extra] <- times[extra] + 1
  }
  times
}

# Iterative scaling, from the scales that would undo the weights of a perfect model.
learn_correction <- function(balance, held_out) {
  probabilities <- held_out$probabilities
  rows <- data_frame(y = held_out$truth, weights = held_out$weights)
  wanted <- class_totals(rows, ncol(probabilities))
  scales <- balance$scales
  for (pass in seq_len(200L)) {
    totals <- scales * drop(crossprod(probabilities, held_out$weights / (probabilities %*% scales)))
    changes <- ifelse(totals > 0 & wanted > 0, wanted / totals, 1)
    if (max(abs(changes - 1)) < 1e-6) break
    # A model that is certain of every row can't be moved, and would drive the scales to extremes.
    scales <- pmin(pmax(scales * changes, 1e-8), 1e8)
  }
  replace(balance, c("scales", "correct"), list(scales, TRUE))
}

correct_balance <- function(balance, probabilities) {
  if (!isTRUE(balance$correct)) {
    return(probabilities)
  }
  as_shares(probabilities * rep(balance$scales, each = nrow(probabilities)))
}
