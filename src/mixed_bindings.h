// What the bindings of the models on the mixed-model engine share.
#pragma once

#include <algorithm>

#include "bindings.h"
#include "mixed/problem.h"

namespace foretide {

// Problems borrow R's memory, so nothing may be coerced on the way.
inline const double* doubles(SEXP x, std::size_t n) {
  require(TYPEOF(x) == REALSXP && static_cast<std::size_t>(Rf_xlength(x)) == n,
          "mixed model numbers");
  return REAL(x);
}

inline const int* codes(SEXP x, std::size_t n, int least, std::size_t most) {
  require(TYPEOF(x) == INTSXP && static_cast<std::size_t>(Rf_xlength(x)) == n, "mixed model codes");
  const int* first = INTEGER(x);
  const auto in_range = [&](int code) { return code >= least && code <= static_cast<int>(most); };
  require(std::all_of(first, first + n, in_range), "mixed model codes");
  return first;
}

inline const int* optional_codes(SEXP x, std::size_t n, int least, std::size_t most) {
  return Rf_isNull(x) ? nullptr : codes(x, n, least, most);
}

// Each level or group takes memory, whether or not any of the `n` rows has it.
inline std::size_t levels_in(const Rcpp::List& list, const char* name, std::size_t n) {
  return count_in(list, name, 1, 1e6 + n);
}

inline mixed::Term as_term(const Rcpp::List& from, std::size_t n) {
  mixed::Term term;
  const SEXP values = from["values"];
  require(Rf_isReal(values), "mixed model numbers");
  term.prior = mixed::Prior(count_in(from, "prior", 0, 3));
  term.n_values = Rf_nrows(values);
  term.width = Rf_ncols(values);
  term.values = doubles(values, term.n_values * term.width);
  term.n_levels = levels_in(from, "n_levels", n);
  term.separate = Rcpp::as<bool>(from["separate"]);
  term.unit = Rcpp::as<double>(from["unit"]);
  term.level = optional_codes(from["level"], n, 0, term.n_levels);
  term.index = optional_codes(from["index"], n, 1, term.n_values);
  require(term.index != nullptr || term.n_values == 1 || term.n_values == n, "mixed model term");
  return term;
}

}  // namespace foretide
