// What the bindings of the per-series models share. See R/engine-per-series.R for the other side.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <vector>

#include "bindings.h"
#include "series/forecaster.h"

namespace foretide {

// Series that are numbered from 1, as indices. Each writes its own rows from some thread, so none
// may come twice.
inline std::vector<std::size_t> distinct_series(const Rcpp::IntegerVector& numbers, R_xlen_t last) {
  std::vector<std::size_t> indices = from_zero(numbers, last);
  std::vector<bool> met(last);
  for (const std::size_t index : indices) {
    require(!met[index], "series number");
    met[index] = true;
  }
  return indices;
}

// Where the rows of each series begin, and then where the last one's end.
inline std::vector<std::size_t> as_bounds(const Rcpp::NumericVector& ends, std::size_t n_rows) {
  std::vector<std::size_t> bounds = as_counts(ends, "series bounds");
  bounds.insert(bounds.begin(), 0);
  require(std::is_sorted(bounds.begin(), bounds.end()) && bounds.back() <= n_rows, "series bounds");
  return bounds;
}

// Far more steps than check_gaps() in R/data-history-checks.R lets a row bring to its series.
constexpr double kStepsPerRow = 100;

// Models walk, and may store, every step from a series' first observation. The further steps allow
// for the longest horizon, and for the clocks changing in a series of milliseconds.
inline double reach_of(const Series& past) { return 4e6 + kStepsPerRow * past.size; }

inline void require_within_reach(const Series& past, const double* steps, std::size_t n) {
  require_steps(steps, n);
  std::size_t first = 0;
  while (first < past.size && std::isnan(past.y[first])) ++first;
  const auto is_near = [&](double step) {
    return std::abs(step - past.steps[first]) <= reach_of(past);
  };
  require(first == past.size || std::all_of(steps, steps + n, is_near), "span of the steps");
}

// Views of the chosen series (numbered from 1) in a list from series_rows(), which must outlive
// them.
inline std::vector<Series> view_series(const Rcpp::List& rows, const Rcpp::IntegerVector& chosen) {
  const SEXP step = rows["step"];
  const SEXP y = rows["y"];
  const SEXP x = rows["x"];
  require(Rf_isReal(step) && Rf_isReal(y) && Rf_isReal(x) && Rf_isMatrix(x), "panel types");
  const auto n_rows = static_cast<std::size_t>(Rf_nrows(x));
  require(Rf_xlength(step) == Rf_nrows(x) && Rf_xlength(y) == Rf_nrows(x), "panel lengths");

  const std::vector<std::size_t> bounds = as_bounds(rows["ends"], n_rows);

  std::vector<Series> series;
  for (const std::size_t i : distinct_series(chosen, static_cast<R_xlen_t>(bounds.size()) - 1)) {
    const std::size_t first = bounds[i];
    series.push_back({bounds[i + 1] - first, REAL(step) + first, REAL(y) + first, REAL(x) + first,
                      static_cast<std::size_t>(Rf_ncols(x)), n_rows, first});
  }
  return series;
}

// The same, for series that are to be walked.
inline std::vector<Series> as_series(const Rcpp::List& rows, const Rcpp::IntegerVector& chosen) {
  std::vector<Series> series = view_series(rows, chosen);
  for (const Series& one : series) require_within_reach(one, one.steps, one.size);
  return series;
}

// Paths branch after the last observed row, and can take in no observation from then on.
inline void require_last_is_latest(const Series& past) {
  const std::vector<std::size_t> rows = past.observed_rows();
  const auto is_behind = [&](std::size_t row) { return past.step(row) <= past.step(rows.back()); };
  require(std::all_of(rows.begin(), rows.end(), is_behind), "order of the steps");
}

// Runs on a worker thread, for the i-th of the chosen series.
using MakeForecaster = std::function<std::unique_ptr<Forecaster>(std::size_t i)>;

// The body of a series_predict() method. Rows of other series are NA.
inline Rcpp::List predict_series(const Rcpp::IntegerVector& chosen, const MakeForecaster& make,
                                 const Rcpp::List& past_rows, const Rcpp::List& target_rows,
                                 const Rcpp::Nullable<Rcpp::NumericMatrix>& shocks,
                                 const Rcpp::List& runtime) {
  const std::vector<Series> past = as_series(past_rows, chosen);
  const std::vector<Series> target = view_series(target_rows, chosen);
  const R_xlen_t n_rows = Rf_xlength(target_rows["step"]);
  const auto for_each_series = [&](const auto& walk) {
    as_runner(runtime).for_each(past.size(), [&](std::size_t i, const Job& job) {
      require_within_reach(past[i], target[i].steps, target[i].size);
      if (target[i].size > 0) walk(*make(i), past[i], target[i], job);
    });
  };

  if (shocks.isNull()) {
    Rcpp::NumericVector mean(n_rows, NA_REAL);
    Rcpp::NumericVector sd(n_rows, NA_REAL);
    if (target_rows.containsElementNamed("origin")) {
      const Rcpp::NumericVector origins = target_rows["origin"];
      require(origins.size() == n_rows, "number of origins");
      for (std::size_t i = 0; i < past.size(); ++i) {
        require_within_reach(past[i], origins.begin() + target[i].first_row, target[i].size);
      }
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
  for (const Series& series : past) require_last_is_latest(series);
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
