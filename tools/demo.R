# Installs foretide, forecasts 20 stations and scores the forecasts: Rscript tools/demo.R

source("tools/setup.R")
install_foretide()
library(foretide)

past <- subset(chicago_rides, date < "2015-09-01")
future <- subset(chicago_rides, date >= "2015-09-01")
specs <- list(
  auto = model_auto(rides ~ temp + precipitation, holidays = "US"),
  arima = model_arima(rides ~ temp + precipitation),
  baseline = model_baseline(rides ~ 1)
)

scores <- lapply(specs, function(spec) {
  seconds <- system.time(model <- fit(spec, past, index = date, key = station))[["elapsed"]]
  ahead <- forecast(model, future, level = 0.9)
  data.frame(
    RMSE = score_rmse(ahead, rides, .pred)$.estimate,
    MAE = score_mae(ahead, rides, .pred)$.estimate,
    MASE = score_mase(ahead, rides, .pred)$.estimate,
    coverage_90 = score_coverage(ahead, rides)$.estimate,
    seconds_to_fit = seconds
  )
})

cat("\nDaily rides at 20 Chicago stations, forecast from", format(min(future$date)), "to ")
cat(format(max(future$date)), "\n\n")
print(do.call(rbind, scores), digits = 3)
