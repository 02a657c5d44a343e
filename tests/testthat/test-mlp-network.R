# Under 32 rows with every kind of column, and the loss and gradient of any weights on all of them.
mlp_problem <- function(classes, ...) {
  withr::local_seed(1)
  n <- 29
  features <- data.frame(
    a = rnorm(n), b = replace(rexp(n), 3:5, NA), few = factor(rep_len(c("x", "y", NA), n)),
    many = factor(rep_len(c(letters[1:9], NA), n))
  )
  y <- if (classes > 0) rep_len(seq_len(classes), n) else rnorm(n)
  weights <- runif(n, 0.5, 1.5)
  settings <- model_mlp(y ~ 1, epochs = 1, folds = 1, ...)$settings
  bag <- fit_mlp(features, y, weights, classes, settings)
  inputs <- mlp_inputs(features, bag$encoding)
  targets <- mlp_targets(bag, inputs, y, weights, rep(TRUE, n))
  list(
    bag = bag, features = features, targets = targets, weights = bag$weights[[1]],
    evaluate = function(weights) mlp_gradient(bag$shape, inputs, targets, weights, seed = 1L)
  )
}

# The network of the help page in double precision, with a column for each row. One for each member.
plain_outputs <- function(problem, w, curve) {
  data <- problem$features
  squash <- function(x) {
    z <- (x - median(x, na.rm = TRUE)) / IQR(x, na.rm = TRUE)
    ifelse(is.na(z), 0, z / sqrt(1 + (z / 3)^2))
  }
  numbers <- rbind(squash(data$a), squash(data$b))
  waves <- lapply(1:2, function(i) {
    cosines <- cos(2 * pi * outer(w$waves.frequency[, i], numbers[i, ]) + w$waves.phase[, i])
    crossprod(w$waves.weight[, 3 * i - 2:0], cosines) + w$waves.bias[3 * i - 2:0]
  })
  features <- rbind(
    numbers, waves[[1]], waves[[2]], data$few %in% "x", data$few %in% "y",
    w$category2[, match(data$many, letters, 0) + 1], is.na(data$b)
  )
  lapply(seq_len(problem$bag$shape$members), function(member) {
    x <- features
    for (layer in c("hidden1", "hidden2")) {
      part <- function(name) w[[paste0(layer, ".", name)]]
      x <- part("weight") %*% (x * (part("before.scale")[, member] %||% 1)) + drop(part("bias"))
      x <- x * (part("after.scale")[, member] %||% 1) + (part("after.shift")[, member] %||% 0)
      x <- x + drop(part("alpha")) * (curve(x) - x)
    }
    t(w[[paste0("head", member, ".weight")]] %*% x + drop(w[[paste0("head", member, ".bias")]]))
  })
}

selu <- function(x) 1.0507009873554805 * ifelse(x > 0, x, 1.6732632423543772 * expm1(x))
mish <- function(x) x * tanh(log1p(exp(x)))

test_that("the network equals its formulas, in every kernel", {
  for_each_kernel(function() {
    problem <- mlp_problem(0L, hidden_units = c(13, 20), dropout = 0)
    weights <- scrambled(problem$weights)
    errors <- plain_outputs(problem, weights, mish)[[1]] - problem$targets$values
    expected <- sum(problem$targets$weights * errors^2)
    expect_equal(problem$evaluate(weights)$loss, expected, tolerance = 1e-5)

    problem <- mlp_problem(3L, hidden_units = c(13, 20), members = 3)
    problem$bag$weights <- list(scrambled(problem$weights))
    members <- lapply(plain_outputs(problem, problem$bag$weights[[1]], selu), softmax)
    expect_equal(
      predict_mlp(problem$bag, problem$features), Reduce(`+`, members) / 3,
      tolerance = 1e-5, ignore_attr = TRUE
    )
  })
})

test_that("every layer's gradient matches finite differences, in every kernel", {
  # Scales near 1 keep the signal alive through the layers.
  check <- function(classes, ...) {
    problem <- mlp_problem(classes, hidden_units = c(13, 20), dropout = 0.2, ...)
    evaluate <- problem$evaluate
    lifted <- grepl("scale$", names(problem$weights))
    problem$evaluate <- function(weights) evaluate(Map(`+`, weights, lifted))
    expect_true_gradients(problem, step = 0.003, tolerance = 0.005)
  }
  for_each_kernel(function() {
    check(0L)
    check(3L, members = 2, activation = "mish", periodic = FALSE)
  })
})

# Steps that single precision can resolve would straddle the kink in this curve.
test_that("gradients through selu match those of the formulas in double precision", {
  problem <- mlp_problem(2L, hidden_units = c(13, 20), members = 2, dropout = 0)
  weights <- scrambled(problem$weights)
  loss_at <- function(change, name, direction) {
    weights[[name]] <- weights[[name]] + change * direction
    mean(vapply(plain_outputs(problem, weights, selu), function(scores) {
      observed <- of_observed_class(softmax(scores), problem$targets$values + 1)
      -sum(problem$targets$weights * log(observed))
    }, 0))
  }
  gradient <- problem$evaluate(weights)$gradient
  for (name in names(weights)) {
    direction <- sign(gradient[[name]]) * (1.5 + sin(seq_along(weights[[name]])))
    slope <- (loss_at(1e-7, name, direction) - loss_at(-1e-7, name, direction)) / 2e-7
    expect_equal(sum(gradient[[name]] * direction), slope, tolerance = 1e-3, label = name)
  }
})
