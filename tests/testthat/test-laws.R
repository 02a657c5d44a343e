for_each_wrapping("row and column order change only the order of the output", function(model) {
  data <- routes(seed = 2)
  expected <- fit_model(model, data$past)
  withr::local_seed(2)
  past_order <- sample(nrow(data$past))
  future_order <- sample(nrow(data$future))
  shuffled <- fit_model(model, data$past[past_order, sample(5)])
  ahead <- forecast(shuffled, data$future[future_order, sample(5)])
  expect_equal(ahead$date, data$future$date[future_order])
  expect_equal(numbers(ahead), numbers(forecast(expected, data$future))[future_order, ])
  expect_equal(fitted(shuffled), fitted(expected)[past_order])
})

for_each_wrapping("the outcome's units change only the scale of the output", function(model) {
  data <- routes(seed = 3)
  expected <- numbers(forecast(fit_model(model, data$past), data$future))
  for (unit in c(1e6, 1e-6)) {
    scaled <- fit_model(model, transform(data$past, rides = rides * unit))
    expect_equal(
      numbers(forecast(scaled, data$future)) / unit, expected, tolerance = model$tolerance
    )
  }
})

for_each_wrapping("absent rows and missing outcomes are the same thing", function(model) {
  data <- routes(seed = 4)
  gaps <- c(20, 61:64, 150, 230)
  blanked <- data$past
  blanked$rides[gaps] <- NA
  expect_equal(
    numbers(forecast(fit_model(model, data$past[-gaps, ]), data$future)),
    numbers(forecast(fit_model(model, blanked), data$future)),
    tolerance = model$tolerance
  )
})

for_each_wrapping("a row's horizon comes from its time stamp", function(model) {
  data <- routes(seed = 5)
  fitted <- fit_model(model, data$past, rides ~ 1)
  whole <- forecast(fitted, data$future)
  some <- forecast(fitted, data$future[c(13, 5), ])
  expect_equal(some$.horizon, c(6L, 5L))
  expect_equal(numbers(some), numbers(whole)[c(13, 5), ], tolerance = model$tolerance)
  expect_equal(numbers(forecast(fitted, horizon = 7)), numbers(whole))
})

for_each_wrapping("a panel equals each series alone", having = "per_series", function(model) {
  data <- routes(names = c("blue", "green", "red"), seed = 6)
  past <- data$past[-c(1:30, 200:204), ]
  together <- forecast(fit_model(model, past), data$future)
  for (name in unique(past$route)) {
    alone <- fit_model(model, past[past$route == name, ], key = NULL)
    rows <- data$future$route == name
    expect_equal(numbers(forecast(alone, data$future[rows, ])), numbers(together)[rows, ])
  }
})

for_each_wrapping("the outcome in future rows is never read", function(model) {
  data <- routes(seed = 7)
  fitted <- fit_model(model, data$past)
  expected <- numbers(forecast(fitted, data$future))
  expect_identical(numbers(forecast(fitted, transform(data$future, rides = "no"))), expected)
  expect_identical(numbers(forecast(fitted, data$future[names(data$future) != "rides"])), expected)
})

for_each_wrapping("no later row changes a fitted value", having = "built_in", function(model) {
  data <- routes(seed = 8)
  fitted <- fit_model(model, data$past)
  cut <- sort(unique(data$future$date))[[4]]
  corrupt <- transform(data$future, rides = ifelse(date >= cut, 5 * rides, rides))
  honest <- augment(advance(fitted, data$future))
  expect_equal(
    augment(quietly(advance(fitted, corrupt)))$.fitted[honest$date <= cut],
    honest$.fitted[honest$date <= cut]
  )
  first <- data$future[data$future$date == min(data$future$date), ]
  expect_equal(
    honest$.fitted[honest$date == first$date[[1]]], forecast(fitted, first)$.pred,
    tolerance = model$tolerance
  )
})

for_each_wrapping("advancing in two calls equals advancing in one", function(model) {
  data <- routes(seed = 9)
  fitted <- fit_model(model, data$past)
  parts <- split(
    data$future, findInterval(as.integer(data$future$date - max(data$past$date)), c(3, 6))
  )
  expect_equal(
    numbers(forecast(advance(advance(fitted, parts[[1]]), parts[[2]]), parts[[3]])),
    numbers(forecast(advance(fitted, rbind(parts[[1]], parts[[2]])), parts[[3]])),
    tolerance = model$tolerance
  )
})

for_each_wrapping("one thread equals two", function(model) {
  data <- routes(names = letters[1:4], seed = 10)
  results <- lapply(1:2, function(threads) {
    withr::local_options(foretide.threads = threads)
    fitted <- fit_model(model, data$past)
    list(numbers(forecast(fitted, data$future)), simulate(fitted, 3, 1, data$future)$.sim)
  })
  expect_identical(results[[1]], results[[2]])
})

for_each_wrapping("a fit is plain data, and no more", having = "built_in", function(model) {
  is_plain <- function(x) {
    parts <- c(if (is.list(x) || is.call(x)) as.list(unclass(x)), attributes(x))
    !typeof(x) %in% c("environment", "closure", "externalptr") &&
      all(vapply(seq_along(parts), function(i) {
        identical(parts[[i]], rlang::missing_arg()) || is_plain(parts[[i]])
      }, TRUE))
  }
  warm <- function(x) pmax(x - threshold, 0)
  threshold <- 15
  fitted <- fit_model(model, transform(routes()$past, secret = "a password"), rides ~ warm(temp))
  expect_true(is_plain(fitted))
  expect_length(grepRaw("a password", serialize(fitted, NULL), fixed = TRUE), 0)
})

test_that("a saved fit gives the same answers in a new R process", {
  skip_on_cran()
  skip_if_not_installed("callr")
  data <- routes(seed = 11)
  warm <- function(x) pmax(x - threshold, 0)
  threshold <- 15
  usable <- Filter(
    function(model) rlang::is_installed(c("stats", model$package)), wrapped_forecasters()
  )
  fits <- lapply(usable, fit_model, data$past, log(rides) ~ warm(temp) + poly(temp, 2))
  path <- withr::local_tempfile(fileext = ".rds")
  saveRDS(fits, path)
  elsewhere <- callr::r(args = list(path, data$future), function(path, future) {
    lapply(readRDS(path), foretide::forecast, future)
  })
  expect_identical(lapply(elsewhere, numbers), lapply(lapply(fits, forecast, data$future), numbers))
})

for_each_wrapping("nothing after an origin changes its backtest", function(model) {
  past <- routes(n_days = 90, seed = 12)$past
  origin <- max(past$date) - 5
  run <- function(rows) {
    spec <- model_spec(model, rides ~ temp)
    quietly(withr::with_seed(1, backtest(spec, rows, date, route, 5, origins = origin - 1:0)))
  }
  honest <- run(past)
  corrupt <- run(transform(past, rides = ifelse(date > origin, 5 * rides, rides)))
  expect_false(anyNA(numbers(honest)))
  expect_equal(numbers(corrupt), numbers(honest))
})
