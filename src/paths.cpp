#include "paths/paths.h"

#include <algorithm>
#include <climits>
#include <cmath>

#include "linalg_bindings.h"

using namespace foretide;

// `moment` numbers the rows' steps from 1, and `series` their rows of `loadings`.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix paths_shocks(const Rcpp::NumericMatrix& loadings,
                                 const Rcpp::IntegerVector& series,
                                 const Rcpp::IntegerVector& moment, int n_paths, int seed,
                                 const Rcpp::List& runtime) {
  require(series.size() == moment.size() && loadings.ncol() > 0, "shape of the shocks");
  std::vector<std::vector<Size>> moments;
  Size row = 0;
  for (const Size place : from_zero(moment, moment.size())) {
    moments.resize(std::max(moments.size(), place + 1));
    moments[place].push_back(row++);
  }
  Rcpp::NumericMatrix shocks(static_cast<int>(row), n_paths);
  arma::mat out = view(shocks);
  paths::draw_shocks(view(loadings), from_zero(series, loadings.nrow()), moments, seed,
                     as_runner(runtime), out);
  return shocks;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix paths_replay(const Rcpp::NumericVector& scores,
                                 const Rcpp::IntegerVector& series,
                                 const Rcpp::IntegerVector& horizon,
                                 const Rcpp::NumericVector& weights, double bandwidth,
                                 bool symmetric, int n_paths, int seed, const Rcpp::List& runtime) {
  const arma::cube record = view_cube(scores);
  require(series.size() == horizon.size() && weights.size() > 0, "shape of the paths");
  require(!std::all_of(record.begin(), record.end(), [](double x) { return std::isnan(x); }),
          "past errors");
  const R_xlen_t reach = std::min<R_xlen_t>(record.n_slices, record.n_cols - weights.size() + 1);
  Rcpp::NumericMatrix values(static_cast<int>(series.size()), n_paths);
  arma::mat out = view(values);
  paths::replay(
      record,
      {from_zero(series, INT_MAX), from_zero(horizon, reach), view(weights), bandwidth, symmetric},
      seed, as_runner(runtime), out);
  return values;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix paths_join(const Rcpp::NumericMatrix& passing_shocks,
                               const Rcpp::NumericMatrix& lasting_shocks,
                               const Rcpp::List& dependence, const Rcpp::NumericVector& shape,
                               const Rcpp::List& runtime) {
  const auto shares = [&](const char* name) {
    const auto values = Rcpp::as<std::vector<double>>(dependence[name]);
    const auto is_share = [](double x) { return x >= 0.0 && x <= 1.0; };
    require(values.size() == static_cast<Size>(passing_shocks.nrow()) &&
                std::all_of(values.begin(), values.end(), is_share),
            name);
    return arma::vec(values);
  };
  require(lasting_shocks.nrow() == passing_shocks.nrow() &&
              lasting_shocks.ncol() == passing_shocks.ncol() && shape.size() > 1 &&
              !has_nan(lasting_shocks) && !has_nan(passing_shocks),
          "shape of the paths");
  Rcpp::NumericMatrix values = Rcpp::clone(passing_shocks);
  arma::mat out = view(values);
  paths::join(view(lasting_shocks), {shares("lasting"), shares("holds"), shares("echoes")},
              view(shape), as_runner(runtime), out);
  return values;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix paths_match(const Rcpp::NumericMatrix& draws, const Rcpp::NumericVector& means,
                                const std::vector<bool>& floored, const Rcpp::List& runtime) {
  require(means.size() == draws.nrow() && floored.size() == static_cast<Size>(draws.nrow()) &&
              draws.ncol() > 0,
          "shape of the paths");
  Rcpp::NumericMatrix values = Rcpp::clone(draws);
  arma::mat out = view(values);
  paths::match(view(means), floored, as_runner(runtime), out);
  return values;
}
