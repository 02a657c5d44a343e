#' Unpack data that know their own index and key
#'
#' @param data A data frame, tsibble or `ts`.
#' @param index,key Quosures of the user's selections, which win over the container's.
#' @param outcome A string: the name for the values of a univariate `ts`.
#' @return A list of a plain data frame, the index and key names, the empty rows that were
#'   `dropped`, and the period of a `ts`.
#' @noRd
unpack_data <- function(data, index, key, outcome) {
  own <- if (stats::is.ts(data)) {
    unpack_ts(data, outcome)
  } else if (inherits(data, "tbl_ts")) {
    list(
      data = as_table(data), index = as.character(attr(data, "index")),
      key = setdiff(names(attr(data, "key")), ".rows")
    )
  } else {
    list(data = as_table(data), index = character(), key = character())
  }
  if (!quo_is_null(index)) own$index <- select_columns(own$data, index, "index", single = TRUE)
  if (!quo_is_null(key)) own$key <- select_columns(own$data, key, "key")
  own$dropped <- unlist(lapply(own$index, empty_rows, data = own$data))
  if (length(own$dropped) > 0L) own$data <- vec_slice(own$data, -own$dropped)
  own
}

unpack_ts <- function(x, outcome) {
  frequency <- stats::frequency(x)
  time <- as.double(stats::time(x))
  if (frequency %in% c(4, 12)) {
    time <- month_start(round(time * 12) - 1970 * 12)
  }
  values <- if (NCOL(x) > 1L) as.data.frame(x) else set_names(list(as.double(x)), outcome)
  list(
    data = new_data_frame(c(list(time = time), lapply(values, as.double))),
    index = "time", key = character(), period = max(1, round(frequency))
  )
}

# A data frame in the place of the list from unpack_data().
table_input <- function(data, weights = character()) {
  list(data = data, index = character(), key = character(), weights = weights)
}
