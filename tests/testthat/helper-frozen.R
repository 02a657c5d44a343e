# Every model and wrapper, through every verb. frozen/make.R stores what release 0.1.0 answered.

frozen_rides <- function() {
  data <- routes(n_days = 84, ahead = 6)
  data$past <- data$past[-c(20, 61:62), ]
  lapply(data, function(rows) transform(rows, rides = rides + 200))
}

frozen_table <- function() {
  withr::local_seed(1)
  rows <- data.frame(a = stats::rnorm(186), b = stats::runif(186), g = c("p", "q", "r"))
  rows$y <- 30 + 2 * rows$a + sin(6 * rows$b) + (rows$g == "q") + stats::rnorm(186)
  rows$high <- rows$y > 32
  rows$third <- cut(rows$y, c(-Inf, 29, 31.5, Inf), c("low", "middle", "top"))
  rows$gappy <- replace(rows$b, seq(4, 186, by = 9), NA)
  rows$w <- 1 + seq_len(186) %% 3
  list(past = rows[1:120, ], calibration = rows[121:180, ], future = rows[181:186, ])
}

frozen_series_specs <- function() {
  ar <- model_arima(rides ~ temp, order = c(1, 0, 0))
  pair <- list(ar = ar, ets = model_ets(rides ~ 1))
  works <- data.frame(event = "works", start = "2021-04-05", end = "2021-04-07", route = "red")
  gru <- function(...) model_gru(rides ~ temp, hidden_units = 8, epochs = 2, ...)
  list(
    arima = model_arima(rides ~ temp), arima_log = model_arima(log(rides) ~ lag(temp, 1)),
    ets = model_ets(rides ~ 1), theta = model_theta(sqrt(rides) ~ 1),
    baseline = model_baseline(rides ~ 1), drift = model_baseline(log1p(rides) ~ 1, "drift"),
    calendar = model_calendar(rides ~ s(temp), events = works, season = "additive"),
    multiplicative = model_calendar(rides ~ temp, season = "multiplicative"),
    mixed = model_mixed(rides ~ day_type + s(temp) + (1 | route) + ar1(date | route)),
    linear = model_linear(rides ~ route * day_type + offset(temp)),
    gru = gru(), gru_quantile = gru(loss = "quantile", interval = "quantile"),
    mlp = model_mlp(rides ~ temp, hidden_units = 8, epochs = 2, networks = 1),
    boost = model_boost(rides ~ temp, trees = 5, loss = "squared"),
    conformal = conformalize(ar, horizon = 6), conformal_gru = conformalize(gru(), horizon = 6),
    pid = conformalize(model_ets(rides ~ 1), method = "pid", horizon = 3, refit = FALSE),
    custom = conformalize(custom_regression(rides ~ temp + day_type), horizon = 6),
    ensemble = model_ensemble(pair), median = model_ensemble(c(pair, list(gru())), "median"),
    nested = model_ensemble(list(model_ensemble(pair), model_theta(log(rides) ~ 1)), horizon = 6),
    auto = model_auto(rides ~ temp), auto_log = model_auto(log(rides) ~ temp, horizon = 6),
    conformal_auto = conformalize(model_auto(rides ~ 1), horizon = 6)
  )
}

frozen_table_specs <- function() {
  line <- model_linear(y ~ a + poly(b, 2) + g)
  logistic <- model_linear(high ~ a + g)
  mlp <- function(formula) model_mlp(formula, hidden_units = 8, epochs = 3, folds = 3)
  list(
    mean = model_baseline(y ~ 1), least_squares = line, knn = model_knn(y ~ a + b + g),
    bootstrap = model_linear(y ~ a, "bootstrap", times = 200),
    bayes = model_linear(y ~ a + b, "bayes"), additive = model_mixed(y ~ a + s(b) + (1 | g)),
    table_mlp = mlp(y ~ a + gappy + g), table_boost = model_boost(y ~ a + gappy + g, trees = 5),
    table_auto = model_auto(y ~ a + gappy + g, folds = 2),
    table_custom = custom_regression(y ~ a + g), split = conformalize(line),
    by_group = conformalize(line, 0.5, by = "g", symmetric = FALSE),
    cqr = conformalize(line, 0.5, "cqr", normalise = ~b),
    cv_plus = conformalize(model_mixed(y ~ a + (1 | g)), method = "cv_plus", folds = 3),
    jackknife = conformalize(line, method = "jackknife_plus"),
    prior = model_baseline(third ~ 1), logistic = logistic, class_mlp = mlp(third ~ a + b),
    class_boost = model_boost(third ~ a + b, trees = 5), class_knn = model_knn(third ~ a + b),
    class_auto = model_auto(high ~ a + gappy, folds = 2), sets = conformalize(logistic),
    decided = logistic |> balance_classes("oversample") |> calibrate() |> choose_threshold() |>
      conformalize()
  )
}

# Each result is a list of plain columns. A verb that fails gives the class of its error.
frozen_answers <- function(verbs) {
  lapply(verbs, function(verb) {
    value <- tryCatch(withr::with_seed(2, quietly(verb())), error = function(e) class(e)[[1]])
    if (!is.data.frame(value)) value else lapply(as.list(value), unname)
  })
}

model_answers <- function(model, data) {
  future <- data$future
  predicted <- function(...) function() predict(model, future, ...)
  frozen_answers(list(
    forecast = function() forecast(model, future, level = 0.8, quantile_levels = 0.3)[-(1:5)],
    numeric = predicted("numeric"), pred_int = predicted("pred_int", 0.8),
    conf_int = predicted("conf_int"), prob = predicted("prob"), class = predicted("class"),
    set = predicted("set", 0.8), simulate = function() simulate(model, 3, 1, future)$.sim,
    total = function() forecast_total(model, future, level = 0.8, nsim = 100),
    advance = function() predict(advance(model, future[c(1, 2, 7), ]), future[5:6, ], "pred_int"),
    fitted = function() utils::tail(fitted(model), 8),
    residuals = function() utils::tail(residuals(model, "standardised"), 8),
    tidy = function() tidy(model), glance = function() glance(model),
    components = function() {
      if (inherits(model, c("foretide_calendar_fit", "foretide_mixed_fit"))) {
        components(model, future)
      }
    },
    print = function() utils::capture.output(print(model))
  ))
}

fit_frozen <- function(name) {
  spec <- frozen_series_specs()[[name]]
  withr::local_seed(1)
  if (is.null(spec)) {
    return(quietly(fit(frozen_table_specs()[[name]], frozen_table()$past)))
  }
  quietly(fit(spec, frozen_rides()$past, "date", "route"))
}

# Models that are wrapped after they were fitted, and a panel with a series that falls back.
frozen_fits <- function() {
  rides <- frozen_rides()$past
  table <- frozen_table()
  late <- rides$date > max(rides$date) - 25
  flat <- transform(rides, rides = ifelse(route == "red", 300, rides))
  logistic <- function() fit(model_linear(high ~ a + g), table$past, weights = "w")
  list(
    later_series = function() {
      conformalize(fit(model_ets(rides ~ 1), rides[!late, ], "date", "route"), rides[late, ])
    },
    fallback = function() fit(model_arima(rides ~ temp), flat, "date", "route"),
    later_table = function() conformalize(fit(model_knn(y ~ a), table$past), table$calibration),
    later_decided = function() {
      calibrate(logistic(), table$calibration, "isotonic") |>
        conformalize(table$calibration, by = "high") |>
        choose_threshold(table$calibration)
    }
  )
}

frozen_comparisons <- function() {
  rides <- frozen_rides()$past
  table <- frozen_table()
  back <- function() {
    specs <- frozen_series_specs()[c("ets", "conformal", "ensemble")]
    backtest(specs, rides, "date", "route", horizon = 3, origins = 3, refit_every = 2, level = 0.8)
  }
  folds <- function(names) cross_validate(frozen_table_specs()[names], table$past, 3, level = 0.8)
  predictions <- function(results) results[startsWith(names(results), ".")]
  foreign <- function() conformalize(stats::lm(y ~ a, table$past), table$calibration, "cqr")
  frozen_answers(list(
    backtest = function() predictions(back()),
    leaderboard = function() leaderboard(back())[c(".model", "mase", "skill", "coverage", "elo")],
    numbers = function() predictions(folds(c("least_squares", "split", "jackknife"))),
    classes = function() predictions(folds(c("logistic", "decided"))),
    foreign = function() predict(foreign(), table$future, "pred_int", 0.8)
  ))
}

frozen_case_names <- function() {
  c(names(frozen_series_specs()), names(frozen_table_specs()), names(frozen_fits()))
}

frozen_model <- function(name) {
  make <- frozen_fits()[[name]]
  if (is.null(make)) fit_frozen(name) else withr::with_seed(1, quietly(make()))
}

frozen_data <- function(name) {
  is_series <- name %in% c(names(frozen_series_specs()), "later_series", "fallback")
  if (is_series) frozen_rides() else frozen_table()
}
