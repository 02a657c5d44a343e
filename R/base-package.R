#' @keywords internal
#' @rawNamespace import(rlang, except = "%|%")
#' @import vctrs
#' @importFrom Rcpp sourceCpp
#' @importFrom tibble as_tibble
#' @useDynLib foretide, .registration = TRUE
"_PACKAGE"
