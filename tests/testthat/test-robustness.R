# A small panel with a random calendar, outcome, gaps and formula, often a degenerate one.
random_case <- function(seed) {
  withr::local_seed(seed)
  pick <- function(...) list(...)[[sample.int(...length(), 1)]]
  n <- pick(1, 2, 5, 13, 30, 60, 110)
  steps <- seq_len(n + 4)
  date <- pick(
    as.Date("2020-02-20") + steps, as.Date("2020-01-03") + 7 * steps, steps,
    seq(as.Date("2015-01-01"), by = "month", length.out = n + 4),
    as.POSIXct("2021-11-05", tz = "America/Chicago") + 3600 * steps
  )
  rows <- do.call(rbind, lapply(letters[seq_len(pick(1, 1, 3))], function(route) {
    noise <- stats::rnorm(n + 4)
    rides <- pick(
      50 + noise, cumsum(noise), 1e12 + 1e6 * noise, 1e-9 * exp(noise), 1.2^steps, 0 * steps, steps,
      stats::rpois(n + 4, 0.2), stats::rcauchy(n + 4), 5 + steps %% 7, 10 * (steps > n / 2)
    )
    rides[steps <= n & stats::runif(n + 4) < pick(0, 0, 0.1, 0.6)] <- NA
    temp <- pick(
      noise, 0 * noise, steps, 1e9 + noise, replace(noise, 2, NA), replace(rides, is.na(rides), 0)
    )
    kind <- sample(c("x", "y", "z")[seq_len(pick(1, 2, 3))], n + 4, replace = TRUE)
    data.frame(route, date, rides, temp, kind, is_past = steps <= n)
  }))
  outcome <- pick(quote(rides), quote(rides), quote(rides), quote(log1p(rides)), quote(sqrt(rides)))
  terms <- pick(
    "1", "1", "temp", "temp * kind", "0 + temp", "lag(temp, 2)", "lag(rides, 4)", "fourier(6, 2)",
    "trend() + offset(temp)", "poly(temp, 2)"
  )
  list(
    past = rows[rows$is_past, ], future = rows[!rows$is_past, ],
    formula = stats::reformulate(terms, outcome)
  )
}

# What became of a case: "answered", "refused" with a classed error, or else what went wrong.
outcome_of_case <- function(model, case) {
  # The class "format" is given to errors that are not foreseen.
  attempt <- function(expr) {
    tryCatch(expr, foretide_error = function(e) if (inherits(e, "foretide_error_format")) stop(e))
  }
  use <- function() {
    fitted <- attempt(fit_model(model, case$past, case$formula))
    if (is.null(fitted)) {
      return("refused")
    }
    attempt(list(glance(fitted), tidy(fitted), utils::capture.output(print(fitted))))
    values <- c(attempt(augment(fitted))$.fitted, attempt(simulate(fitted, 2, 1, case$future))$.sim)
    attempt(augment(advance(fitted, case$future)))
    ahead <- with_warnings(attempt(numbers(forecast(fitted, case$future))))
    values <- c(values, ahead$value)
    faults <- c(
      "NaN" = any(is.nan(values)), "an infinite forecast" = any(is.infinite(ahead$value[, 1])),
      "a silent NA" = anyNA(ahead$value) && length(ahead$warnings) == 0,
      "a negative value" = all(c(case$past$rides, 0) >= 0, na.rm = TRUE) &&
        any(values < 0, na.rm = TRUE),
      refused = all(is.na(ahead$value)), answered = TRUE
    )
    names(which(faults))[[1]]
  }
  tryCatch(quietly(use()), error = conditionMessage, warning = conditionMessage)
}

# No model has a reason to refuse a fair number of rows and a formula that can't fail.
is_plain_case <- function(case) {
  rows <- rbind(case$past, case$future)
  min(tapply(!is.na(case$past$rides), case$past$route, sum)) >= 20 && !anyNA(rows$temp) &&
    !grepl("kind|lag|poly", deparse(case$formula[[3]])) &&
    (is.symbol(case$formula[[2]]) || all(rows$rides >= 0, na.rm = TRUE))
}

for_each_model("random panels give an answer or a classed error", function(model) {
  seeds <- seq_len(as.integer(Sys.getenv("FORETIDE_TEST_CASES", "30")))
  cases <- lapply(stats::setNames(seeds, seeds), random_case)
  outcomes <- vapply(cases, outcome_of_case, "", model = model)
  expect_equal(outcomes[!outcomes %in% c("answered", "refused")], outcomes[0])
  expect_equal(unique(outcomes[vapply(cases, is_plain_case, TRUE)]), "answered")
  expect_gt(mean(outcomes == "answered"), 0.5)
})

test_that("sorting a data.table in place does not reach into a fit", {
  skip_if_not_installed("data.table")
  rows <- data.table::as.data.table(routes()$past)
  model <- fit(model_baseline(rides ~ 1), rows, date, route)
  before <- augment(model)$.resid
  data.table::setorderv(rows, "temp")
  expect_equal(augment(model)$.resid, before)
})

for_each_model("fits work in forked processes", function(model) {
  skip_on_os("windows")
  skip_on_cran()
  data <- routes(n_days = 60)
  work <- function(i) numbers(quietly(forecast(fit_model(model, data$past), data$future)))
  here <- work(1)
  expect_identical(parallel::mclapply(1:2, work, mc.cores = 2), list(here, here))
})
