#' Daily rides at 20 Chicago 'L' stations
#'
#' Entries at 20 stations of Chicago's rapid transit system on each day from 22 January 2001 to
#' 14 August 2016, with the day's weather. No day is missing. Counts at or near zero are as
#' recorded, and mark days when a station was closed: Polk on weekends until 2005, and a few
#' weekends elsewhere. Use `sqrt()` or `log1p()`, not `log()`, on series that have them.
#'
#' The source gives its station columns in thousands and 14 days late; both are undone here. It
#' does not define its weather columns, so the meanings below are read from their names and values.
#' Its sports columns, and two weather columns with impossible values, are left out.
#'
#' @format A tibble with 113,680 rows:
#' \describe{
#'   \item{date}{The day.}
#'   \item{station}{The station's name.}
#'   \item{rides}{People who entered the station.}
#'   \item{temp, temp_min, temp_max}{The typical, lowest and highest temperature, in degrees
#'     Fahrenheit.}
#'   \item{precipitation}{The typical hourly reading, in inches. It is zero unless much of the day
#'     was wet.}
#'   \item{precipitation_max}{The highest hourly reading, in inches.}
#'   \item{rain, snow}{The share of the day's weather reports that had each.}
#'   \item{humidity}{Relative humidity, in percent.}
#'   \item{wind}{Wind speed, in miles an hour.}
#' }
#' @source Ridership from the Chicago Transit Authority, assembled with the weather by Max Kuhn and
#'   Kjell Johnson for *Feature Engineering and Selection* (Chapman and Hall/CRC, 2020), and
#'   published as `Chicago` in the modeldata package under the MIT licence.
#' @examples
#' aggregate(rides ~ station, chicago_rides, mean)
"chicago_rides"
