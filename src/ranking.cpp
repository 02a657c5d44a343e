#include <Rcpp/Lightest>
#include <algorithm>

#include "ranking/elo.h"

// `wins` has a square table in each column.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix elo_ratings(const Rcpp::NumericMatrix& wins, int n_models) {
  if (n_models < 1 || wins.nrow() != n_models * n_models) Rcpp::stop("shape of the wins");
  Rcpp::NumericMatrix ratings(n_models, wins.ncol());
  for (int j = 0; j < wins.ncol(); ++j) {
    const std::vector<double> column = foretide::ranking::elo(&wins(0, j), n_models);
    std::copy(column.begin(), column.end(), &ratings(0, j));
  }
  return ratings;
}
