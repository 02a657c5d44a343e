# Columns that many engines give to tidy() and glance().

with_wald_tests <- function(table, df = Inf) {
  table$statistic <- table$estimate / table$std.error
  table$p.value <- 2 * stats::pt(-abs(table$statistic), df)
  table
}

# `df` counts every estimated parameter, variances too.
information_criteria <- function(log_likelihood, df, nobs) {
  aic <- 2 * df - 2 * log_likelihood
  data_frame(
    logLik = log_likelihood, AIC = aic, AICc = aic + 2 * df * (df + 1) / pmax(nobs - df - 1, 0),
    BIC = log(nobs) * df - 2 * log_likelihood, df = df, nobs = nobs
  )
}

# Adds a learner's own numbers to a table for glance(), in the rows that it fitted.
with_learner_statistics <- function(table, ...) {
  fitted <- ifelse(table$.status == "ok", 1L, NA)
  added <- lapply(list(...), `*`, fitted)
  data_frame(table[names(table) != ".status"], !!!added, .status = table$.status)
}

# A learner of tables has its intervals, and so its other statistics, from the layer above.
#' @export
engine_glance.foretide_table_learner_engine <- function(engine) {
  data_frame(method = engine$spec$title, nobs = engine$learnt$nobs, .status = "ok")
}
