// What the bindings of the per-series models share. See R/per-series.R for the other side.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "bindings.h"
#include "series/forecaster.h"

namespace foretide {

// Views of the chosen series (numbered from 1) in a list from series_rows(), which must outlive
// them.
inline std::vector<Series> as_series(const Rcpp::List& rows, const Rcpp::IntegerVector& chosen) {
  const Rcpp::IntegerVector ends = rows["ends"];
  const SEXP step = rows["step"];
  const SEXP y = rows["y"];
  const SEXP x = rows["x"];
  require(Rf_isReal(step) && Rf_isReal(y) && Rf_isReal(x) && Rf_isMatrix(x), "panel types");
  const auto n_rows = static_cast<std::size_t>(Rf_nrows(x));
  require(Rf_xlength(step) == Rf_nrows(x) && Rf_xlength(y) == Rf_nrows(x), "panel lengths");

  std::vector<Series> series;
  for (const int number : chosen) {
    require(number >= 1 && number <= ends.size(), "series number");
    const auto first = static_cast<std::size_t>(number == 1 ? 0 : ends[number - 2]);
    const auto end = static_cast<std::size_t>(ends[number - 1]);
    require(first <= end && end <= n_rows, "series bounds");
    series.push_back({end - first, REAL(step) + first, REAL(y) + first, REAL(x) + first,
                      static_cast<std::size_t>(Rf_ncols(x)), n_rows, first});
  }
  return series;
}

// Runs on a worker thread, for the i-th of the chosen series.
using MakeForecaster = std::function<std::unique_ptr<Forecaster>(std::size_t i)>;

// The body of a series_predict() method. Rows of other series are NA.
inline Rcpp::List predict_series(const Rcpp::IntegerVector& chosen, const MakeForecaster& make,
                                 const Rcpp::List& past_rows, const Rcpp::List& target_rows,
                                 const Rcpp::Nullable<Rcpp::NumericMatrix>& shocks,
                                 const Rcpp::List& runtime) {
  const std::vector<Series> past = as_series(past_rows, chosen);
  const std::vector<Series> target = as_series(target_rows, chosen);
  const R_xlen_t n_rows = Rf_xlength(target_rows["step"]);
  const auto for_each_series = [&](const auto& walk) {
    as_runner(runtime).for_each(past.size(), [&](std::size_t i, const Job& job) {
      if (target[i].size > 0) walk(*make(i), past[i], target[i], job);
    });
  };

  if (shocks.isNull()) {
    Rcpp::NumericVector mean(n_rows, NA_REAL);
    Rcpp::NumericVector sd(n_rows, NA_REAL);
    if (target_rows.containsElementNamed("origin")) {
      const Rcpp::NumericVector origins = target_rows["origin"];
      require(origins.size() == n_rows, "number of origins");
      for_each_series([from = origins.begin(), mean = mean.begin(), sd = sd.begin()](
                          auto&&... series) { roll_rows(series..., from, mean, sd); });
    } else {
      for_each_series([mean = mean.begin(), sd = sd.begin()](auto&&... series) {
        predict_rows(series..., mean, sd);
      });
    }
    return Rcpp::List::create(Rcpp::Named("mean") = mean, Rcpp::Named("sd") = sd);
  }

  const Rcpp::NumericMatrix draws(shocks.get());
  require(draws.nrow() == n_rows && draws.ncol() > 0, "shape of the shocks");
  Rcpp::NumericMatrix values(draws.nrow(), draws.ncol());
  values.fill(NA_REAL);
  const Paths paths{static_cast<std::size_t>(n_rows), static_cast<std::size_t>(draws.ncol()),
                    draws.begin(), values.begin()};
  for_each_series([&paths](auto&&... series) { simulate_rows(series..., paths); });
  return Rcpp::List::create(Rcpp::Named("paths") = values);
}

// One field of each result, as a column for R.
template <class Column, class Result, class Field>
Column collect(const std::vector<Result>& results, const Field& field) {
  Column column(results.size());
  for (std::size_t i = 0; i < results.size(); ++i) column[i] = std::invoke(field, results[i]);
  return column;
}

}  // namespace foretide
