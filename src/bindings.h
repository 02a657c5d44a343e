// Conversions that every binding shares. Only bindings include this; the core never sees R.
#pragma once

#include <Rcpp/Lightest>
#include <stdexcept>
#include <vector>

#include "numeric/linalg.h"
#include "parallel/runner.h"

namespace foretide {

// A stored fit may have been edited, and the core trusts its input.
inline void require(bool holds, const char* what) {
  if (!holds) throw std::invalid_argument(what);
}

// `runtime` comes from new_runtime() in R/runtime.R.
inline Runner as_runner(const Rcpp::List& runtime) {
  const Rcpp::Function report = runtime["report"];
  return {Rcpp::as<std::size_t>(runtime["threads"]), [report](std::size_t done, std::size_t total) {
            Rcpp::checkUserInterrupt();
            report(static_cast<double>(done), static_cast<double>(total));
          }};
}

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

// Numbers that R counts from 1 to `last`, as indices.
inline std::vector<std::size_t> from_zero(const Rcpp::IntegerVector& numbers, R_xlen_t last) {
  std::vector<std::size_t> indices;
  indices.reserve(numbers.size());
  for (const int number : numbers) {
    require(number >= 1 && number <= last, "an index");
    indices.push_back(number - 1);
  }
  return indices;
}

}  // namespace foretide
