// Conversions to and from Armadillo, which adds seconds to the compiling of each file that has it.
#pragma once

#include "bindings.h"
#include "numeric/linalg.h"

namespace foretide {

// Views share R's memory. Keep the R object alive, and write only to one that the binding made.
inline arma::vec view(const Rcpp::NumericVector& x) {
  return {const_cast<double*>(x.begin()), static_cast<arma::uword>(x.size()), false, true};
}

inline arma::mat view(const Rcpp::NumericMatrix& x) {
  return {const_cast<double*>(x.begin()), static_cast<arma::uword>(x.nrow()),
          static_cast<arma::uword>(x.ncol()), false, true};
}

inline arma::cube view_cube(const Rcpp::NumericVector& x) {
  const Rcpp::IntegerVector dim = x.attr("dim");
  require(dim.size() == 3 && x.size() > 0, "shape of the errors");
  return {const_cast<double*>(x.begin()),
          static_cast<arma::uword>(dim[0]),
          static_cast<arma::uword>(dim[1]),
          static_cast<arma::uword>(dim[2]),
          false,
          true};
}

inline Rcpp::NumericVector to_r(const arma::vec& x) { return {x.begin(), x.end()}; }

inline Rcpp::NumericMatrix to_r(const arma::mat& x) {
  return {static_cast<int>(x.n_rows), static_cast<int>(x.n_cols), x.begin()};
}

}  // namespace foretide
