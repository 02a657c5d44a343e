#' @keywords internal
#' @import rlang
#' @import vctrs
#' @importFrom Rcpp sourceCpp
#' @useDynLib foretide, .registration = TRUE
"_PACKAGE"
