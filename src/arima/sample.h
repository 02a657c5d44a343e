// A series and its regressors, made ready for the likelihood.
#pragma once

#include <cstddef>
#include <vector>

#include "arima/whitener.h"
#include "series/series.h"

namespace foretide::arima {

// The regression's columns are the intercept, the drift, and then the user's.
enum Column : std::size_t { kIntercept, kDrift, kFirstRegressor };

inline double regressor(const Series& series, std::size_t row, std::size_t column, double elapsed) {
  if (column == kIntercept) return 1.0;
  return column == kDrift ? elapsed + 1.0 : series.x(row, column - kFirstRegressor);
}

// Every step from a series' first observation to its last, NaN in the gaps.
struct Grid {
  explicit Grid(const Series& series);

  Vector y;
  std::vector<Vector> columns;
  std::size_t n_observed = 0;
};

// The regressors are swapped for ones that are orthonormal after differencing, and the outcome for
// its scaled residual on them. That finds aliased columns, frees the fit from the data's units, and
// keeps the normal equations accurate.
class Sample {
 public:
  Sample(const Grid& grid, const Differencing& differencing, bool intercept, bool drift,
         const Job& job);

  const Schedule& schedule() const { return schedule_; }
  std::size_t n_errors() const { return schedule_.n_errors; }
  std::size_t n_regressors() const { return kept_.size(); }

  // The grid's columns that are used, and those that were wanted but add nothing.
  const std::vector<std::size_t>& kept() const { return kept_; }
  const std::vector<std::size_t>& aliased() const { return aliased_; }

  // The regression leaves no residual, so there is nothing for an ARMA model to explain.
  bool is_exact() const { return scale_ == 0.0; }
  double scale() const { return scale_; }

  // The working regressors and then the working outcome, singly and in the whitener's blocks.
  const std::vector<Vector>& columns() const { return columns_; }
  const simd::Buffer<double>& blocks() const { return blocks_; }

  // The working outcome less the working regressors times `weights`.
  void residual(const Vector& weights, Vector& values) const;

  // From weights of the working regressors to coefficients of the kept columns.
  Vector coefficients(const Vector& weights) const;
  // The same map without its constant part, for errors in the weights.
  Vector coefficient_change(Vector weight_change) const;

 private:
  bool orthonormalise(const Vector& raw, double least_share, Whitener& whitener,
                      std::vector<Vector>& differenced, Vector& loadings);

  Schedule schedule_;
  std::vector<std::size_t> kept_;
  std::vector<std::size_t> aliased_;
  std::vector<Vector> columns_;
  simd::Buffer<double> blocks_;
  SmallMatrix loadings_;  // row j: kept column j in terms of the working regressors
  Vector outcome_loadings_;
  double scale_ = 0.0;
};

}  // namespace foretide::arima
