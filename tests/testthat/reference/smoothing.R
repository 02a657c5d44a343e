# Stores the forecast package's answers: Rscript smoothing.R, from this folder.

tasks <- list(
  Nile = list("ANN", FALSE), WWWusage = list("AAN", TRUE), USAccDeaths = list("AAA", FALSE),
  UKgas = list("MAM", FALSE), AirPassengers = list("MAM", TRUE), nottem = list("MNA", FALSE)
)
rows <- Map(names(tasks), tasks, f = function(name, task) {
  y <- get(name)
  n <- length(y)
  # Its log-likelihood leaves out a constant.
  constant <- n / 2 * (log(n) - log(2 * pi) - 1)
  chosen <- forecast::ets(y)
  theta <- forecast::thetaf(y, h = 10)$mean
  data.frame(
    name = name, form = task[[1]], damped = task[[2]],
    logLik = forecast::ets(y, task[[1]], task[[2]])$loglik + constant,
    best_AICc = chosen$aicc - 2 * constant, theta_1 = theta[[1]], theta_10 = theta[[10]]
  )
})
write.csv(do.call(rbind, rows), "smoothing.csv", row.names = FALSE)
