# Draws the README's forecast: Rscript tools/readme-figure.R

source("tools/setup.R")
install_foretide(suggested = "ggplot2")
library(foretide)

shown <- subset(chicago_rides, station %in% c("Belmont", "Clark/Lake") & date < "2016-01-18")
plot <- model_auto(rides ~ temp + precipitation, holidays = "US") |>
  fit(subset(shown, date < "2015-11-16"), index = date, key = station) |>
  forecast(subset(shown, date >= "2015-11-16"), level = 0.9) |>
  autoplot(history = 28)
ggplot2::ggsave("man/figures/forecast.png", plot, width = 9, height = 3, dpi = 110, bg = "white")
