# Writes mixed.rds: the answers of lme4, nlme and mgcv that test-mixed.R compares with.
# Run from this folder. The data sets are those that come with lme4 and nlme.

from_lme4 <- function(formula, data, method = "REML", weights = NULL) {
  arguments <- list(formula, data, REML = method == "REML", weights = if (length(weights)) data$w)
  model <- do.call(lme4::lmer, arguments)
  list(
    formula = deparse1(formula), data = as.data.frame(as.list(data)), method = method,
    weights = weights, logLik = as.double(stats::logLik(model)), sigma = stats::sigma(model),
    coef = lme4::fixef(model), fitted = unname(stats::fitted(model)),
    std.error = unname(sqrt(diag(as.matrix(stats::vcov(model)))))
  )
}

sleep <- transform(lme4::sleepstudy, w = 1 + Days %% 3)
ovary <- as.data.frame(as.list(nlme::Ovary))
ovary$visit <- stats::ave(ovary$Time, ovary$Mare, FUN = seq_along)
nugget <- nlme::lme(follicles ~ sin(2 * pi * Time), ovary, ~ 1 | Mare,
  correlation = nlme::corExp(form = ~visit, nugget = TRUE)
)
air <- stats::na.omit(datasets::airquality)
additive <- mgcv::gam(Ozone ~ s(Temp, bs = "cr") + s(Wind, bs = "cr", k = 6),
  data = air, method = "REML"
)
set.seed(1)
rows <- data.frame(hour = 0:23, x = runif(960), f = factor(rep(c("a", "b"), each = 480)))
rows$y <- with(rows, sinpi(hour / 12) + ifelse(f == "a", x, sinpi(2 * x))) + rnorm(960, sd = 0.2)
grouped <- mgcv::gam(y ~ f + s(hour, bs = "cc") + s(x, by = f, bs = "cr"),
  data = rows, knots = list(hour = seq(0, 24, length.out = 10)), method = "REML"
)

saveRDS(version = 2, file = "mixed.rds", list(
  lme4 = list(
    correlated = from_lme4(Reaction ~ Days + (Days | Subject), sleep),
    independent = from_lme4(Reaction ~ Days + (Days || Subject), sleep, "ML"),
    weighted = from_lme4(Reaction ~ offset(9 * Days) + (1 | Subject), sleep, weights = "w"),
    crossed = from_lme4(diameter ~ (1 | plate) + (1 | sample), lme4::Penicillin),
    nested = from_lme4(yield ~ nitro + (1 | Block / Variety), nlme::Oats),
    singular = from_lme4(Yield ~ (1 | Batch), lme4::Dyestuff2)
  ),
  nlme = list(data = ovary, logLik = as.double(stats::logLik(nugget))),
  mgcv = list(
    fitted = unname(stats::fitted(additive)), edf = as.vector(summary(additive)$edf),
    grouped_edf = as.vector(summary(grouped)$edf)
  )
))
