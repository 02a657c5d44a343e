# Builds data/chicago_rides.rda from modeldata::Chicago. Run from the package's root.

source_data <- as.data.frame(modeldata::Chicago)
stations <- sort(modeldata::stations)
lag_days <- 14

# The station columns are in thousands and 14 days late. `ridership` is Clark/Lake on the day
# itself, which confirms the lag.
earlier <- match(source_data$date - lag_days, source_data$date)
stopifnot(
  all(diff(source_data$date) == 1),
  all(source_data$Clark_Lake == source_data$ridership[earlier], na.rm = TRUE)
)

spaced <- c("Oak_Park", "Merchandise_Mart", "Irving_Park", "Jefferson_Park")
labels <- ifelse(stations %in% spaced, sub("_", " ", stations), sub("_", "/", stations))
labels[stations == "Archer_35th"] <- "35th/Archer"

rides <- data.frame(
  date = rep(source_data$date - lag_days, length(stations)),
  station = rep(labels, each = nrow(source_data)),
  rides = as.integer(round(1000 * unlist(source_data[stations], use.names = FALSE)))
)

# Weather is for the day itself. Left out: wind_max (up to 406 mph) and pressure_change (up to 27
# inches), which hold impossible values, and the sports columns, whose baseball flags are all alike.
weather <- with(source_data, data.frame(
  date, temp, temp_min, temp_max,
  precipitation = percip, precipitation_max = percip_max,
  rain = round(weather_rain, 3), snow = round(weather_snow, 3), humidity, wind
))
with(weather, stopifnot(
  !anyNA(weather),
  temp_min <= temp, temp <= temp_max, temp_min > -30, temp_max < 110,
  precipitation >= 0, precipitation <= precipitation_max, precipitation_max < 3,
  rain >= 0, rain <= 1, snow >= 0, snow <= 1, snow[format(date, "%m") == "07"] == 0,
  humidity > 0, humidity <= 100, wind >= 0, wind < 40
))

chicago_rides <- merge(rides, weather, by = "date")
chicago_rides <- chicago_rides[order(chicago_rides$station, chicago_rides$date, method = "radix"), ]
chicago_rides <- tibble::as_tibble(chicago_rides)
save(chicago_rides, file = "data/chicago_rides.rda", compress = "xz", version = 3)
