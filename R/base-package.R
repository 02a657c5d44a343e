#' @keywords internal
#' @rawNamespace import(rlang, except = "%|%")
#' @import vctrs
#' @importFrom Rcpp sourceCpp
#' @useDynLib foretide, .registration = TRUE
"_PACKAGE"
