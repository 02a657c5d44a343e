# Users' tables and the columns in them, as plain data frames and vectors.

as_table <- function(data, arg = caller_arg(data)) {
  if (!is.data.frame(data)) {
    fail_argument(data, arg, "a data frame")
  }
  columns <- .subset(data, seq_along(data))
  # data.table sorts and edits columns in place, which would reach into a fit that shared them.
  if (inherits(data, "data.table")) columns <- duplicate(columns)
  new_data_frame(columns, n = nrow(data))
}

as_tidy <- function(columns) {
  tibble::new_tibble(new_data_frame(as.list(columns)))
}

# `arg` names the argument that holds `selection`, a quosure.
select_columns <- function(data, selection, arg, single = FALSE) {
  if (quo_is_null(selection)) {
    return(character())
  }
  chosen <- with_failure(
    names(tidyselect::eval_select(selection, data, allow_rename = FALSE, error_call = NULL)),
    "column", "Can't find the columns that {.arg {arg}} names."
  )
  if (single && length(chosen) != 1L) {
    fail("column", "{.arg {arg}} must name one column, not {length(chosen)}.")
  }
  chosen
}

# The named columns, in types that the rest of the package can compute on.
take_columns <- function(data, columns, arg) {
  absent <- setdiff(columns, names(data))
  if (length(absent) > 0L) {
    fail("column", "{.arg {arg}} has no {cli::qty(absent)}column{?s} {.field {absent}}.")
  }
  repeated <- intersect(columns, names(data)[duplicated(names(data))])
  if (length(repeated) > 0L) {
    fail("column", c(
      "{.arg {arg}} has more than one column named {.field {repeated}}.",
      i = "Rename or drop the extra ones."
    ))
  }
  new_data_frame(lapply(.subset(data, columns), plain_column), n = nrow(data))
}

plain_column <- function(x) {
  if (!inherits(x, "integer64")) {
    return(x)
  }
  check_package("bit64", "to read integer64 columns")
  # Identifiers can be too long for a double, and would then run together.
  too_long <- any(abs(x) > bit64::as.integer64(2^53), na.rm = TRUE)
  if (too_long) as.character(x) else as.double(x)
}

# `rows` gives each element's row in the user's data.
as_number <- function(x, name, rows = seq_along(x)) {
  check_not_text_numbers(x, name)
  x <- plain_column(x)
  if (!is.numeric(x) && !(is.logical(x) && all(is.na(x))) || NCOL(x) != 1L) {
    fail("column_type", "{.field {name}} must be numeric, not {.cls {class(x)}}.")
  }
  x <- as.double(unclass(x))
  check_finite(x, name, rows)
  x
}

check_finite <- function(x, name, rows) {
  infinite <- is.infinite(x)
  if (any(infinite)) {
    rows <- rows[rowSums(as.matrix(infinite)) > 0]
    fail("infinite", rows = rows, c(
      "{.field {name}} is infinite in {name_rows(rows)}.",
      i = "Correct those values, or set them to {.code NA} if they are unknown."
    ))
  }
}

# Numbers read as text would otherwise become categories. A factor of plain numbers was made on
# purpose, but one with separators in its levels came from a file.
check_not_text_numbers <- function(x, name) {
  if (!is.character(x) && !is.factor(x)) {
    return(invisible())
  }
  values <- trimws(setdiff(unique(x), c(NA, "")))
  numeric <- grepl("^[-+(]?\\p{Sc}? ?\\.?\\d[\\d.,'\\p{Zs}]*([eE][-+]?\\d+)?[%)\\p{Sc}]?$",
    enc2utf8(values),
    perl = TRUE
  )
  separated <- numeric & is.na(suppressWarnings(as.numeric(values)))
  if (sum(numeric) > length(values) / 2 && (is.character(x) || any(separated))) {
    fail_text_numbers(name, values[c(which(separated), which(!numeric), which(numeric))])
  }
}

fail_text_numbers <- function(name, values) {
  column <- paste0("data$", as_code(name))
  grouped <- sprintf("as.numeric(gsub(\",\", \"\", %s))", column)
  decimal <- sprintf(
    "as.numeric(chartr(\",\", \".\", gsub(\".\", \"\", %s, fixed = TRUE)))", column
  )
  commas <- grep(",", values, fixed = TRUE, value = TRUE)
  thousands <- all(grepl("^\\D*\\d{1,3}(,\\d{3})+(\\.\\d+)?\\D*$", commas))
  fail("text_numbers", c(
    "{.field {name}} holds numbers as text, such as {.val {values[[1]]}}.",
    i = if (length(commas) == 0L) {
      "Remove any symbols, then use {.code as.numeric({column})}."
    } else if (thousands) {
      "If the commas mark thousands, use {.code {grouped}}."
    } else {
      "If the commas are decimal marks, use {.code {decimal}}."
    },
    i = "If these are categories of a regressor, make it a factor with plain labels."
  ))
}
