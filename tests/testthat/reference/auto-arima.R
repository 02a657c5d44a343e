# Writes auto-arima.csv: what forecast::auto.arima() chooses for some of R's own series.

names <- c(
  "AirPassengers", "austres", "BJsales", "co2", "JohnsonJohnson", "LakeHuron", "ldeaths", "lh",
  "lynx", "nhtemp", "Nile", "nottem", "UKDriverDeaths", "UKgas", "USAccDeaths", "WWWusage"
)
rows <- lapply(names, function(name) {
  model <- forecast::auto.arima(getExportedValue("datasets", name))
  data.frame(name = name, d = model$arma[[6]], D = model$arma[[7]], AICc = model$aicc)
})
write.csv(do.call(rbind, rows), "auto-arima.csv", row.names = FALSE)
