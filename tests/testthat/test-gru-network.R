# A fit to under 32 windows with gaps, and the loss and gradient of any weights on all of them.
tiny_problem <- function(...) {
  withr::local_seed(1)
  data <- data.frame(id = rep(1:2, each = 18), time = 1:18, x = rnorm(36), y = rnorm(36))
  data$y[c(7, 12, 30)] <- NA
  spec <- model_gru(y ~ x, 7, 4, period = 3, embedding = 2, validation = 0, ...)
  model <- fit(spec, data, index = "time", key = "id")
  shape <- engine_of(model)$learnt$shape
  rows <- series_rows(open_core(model)$past(), 3)
  grid <- gru_grid(engine_of(model), rows, c(17, 17))
  windows <- gru_windows(rows, grid, c(17, 17), c(17, 17), shape)
  observed <- function(place, steps) sum(!is.na(grid$y[place + seq_len(steps)]))
  list(
    weights = coef(model)[[1]], targets = sum(mapply(observed, windows$place, windows$steps)),
    evaluate = function(weights) gru_gradient(shape, grid, windows, weights, seed = 1L)
  )
}

expect_gradients_match <- function(..., step = 0.01, tolerance = 0.002) {
  # Adding a number to every score leaves a softmax as it was, so that bias has no gradient.
  expect_true_gradients(tiny_problem(epochs = 1, ...), step, tolerance, "attention.score.bias")
}

test_that("every layer's gradient matches finite differences, in every kernel", {
  for_each_kernel(function() {
    for (attention in attention_kinds) {
      expect_gradients_match(
        attention = attention, hidden_units = 13, layers = 2, dropout = 0.2, teacher_forcing = 0.5
      )
    }
    expect_gradients_match(hidden_units = 32, difference = FALSE, step = 0.003)
  })
})

test_that("the gradients of the losses with corners match too", {
  for (loss in c("absolute", "quantile")) {
    expect_gradients_match(loss = loss, hidden_units = 5, step = 0.001, tolerance = 0.01)
  }
})

test_that("the forward pass matches PyTorch's, in every kernel", {
  reference <- utils::read.csv(test_path("reference", "gru.csv"))
  data <- data.frame(time = 1:45, y = 10 + 3 * sin(1:45) + 1:45 / 10, flag = 1:45 %% 3 == 0)
  for (case in split(reference, reference$attention)) {
    spec <- model_gru(y ~ flag,
      lookback = 9, horizon = 5, hidden_units = 21, attention = case$attention[[1]],
      layers = case$layers[[1]], epochs = 1, difference = FALSE
    )
    model <- with_learnt(fit(spec, data[1:40, ], index = time), function(learnt) {
      replace(learnt, "weights", list(lapply(learnt$weights, scrambled)))
    })
    for_each_kernel(function() {
      expect_equal(predict(model, data[41:45, ])$.pred, case$forecast, tolerance = 1e-5)
    })
  }
})

test_that("training takes the steps of AdamW on the clipped mean gradient", {
  settings <- list(hidden_units = 4, schedule = "constant", clip = 0.2, weight_decay = 0.5)
  problem <- do.call(tiny_problem, c(settings, epochs = 1, learn_rate = 1e-30))
  weights <- unlist(problem$weights)
  first <- second <- 0
  for (t in 1:5) {
    as_matrices <- split(weights, rep(names(problem$weights), lengths(problem$weights)))
    gradient <- unlist(problem$evaluate(as_matrices)$gradient) / problem$targets
    gradient <- gradient * min(1, 0.2 / sqrt(sum(gradient^2)))
    first <- 0.9 * first + 0.1 * gradient
    second <- 0.999 * second + 0.001 * gradient^2
    change <- first / (1 - 0.9^t) / (sqrt(second / (1 - 0.999^t)) + 1e-8)
    weights <- weights - 0.05 * (change + 0.5 * weights)
  }
  for_each_kernel(function() {
    trained <- do.call(tiny_problem, c(settings, epochs = 5, learn_rate = 0.05))
    expect_equal(unlist(trained$weights), weights, tolerance = 1e-4)
  })
})

test_that("weights of the wrong shape are refused", {
  problem <- tiny_problem(epochs = 1)
  problem$weights$output.weight <- 1
  expect_error(problem$evaluate(problem$weights), "weights")
})
