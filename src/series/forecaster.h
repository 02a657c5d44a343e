// Fitted values, forecasts and sample paths all come from one walk along a series. A model supplies
// only what happens in one step.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "parallel/runner.h"
#include "series/series.h"

namespace foretide {

// Stands just before a step, at first that of the series' first observation. It follows one path
// until branch() is called.
class Forecaster {
 public:
  virtual ~Forecaster() = default;

  // What the regressors add to a row, `elapsed` steps after the first observation. The other
  // methods work on the outcome less this.
  virtual double regression(const Series& /*series*/, std::size_t /*row*/,
                            double /*elapsed*/) const {
    return 0.0;
  }

  // The prediction for this step. The mean is NaN where the past says nothing about it.
  virtual double mean(std::size_t path) const = 0;
  virtual double sd(std::size_t path) const = 0;

  // Each moves on by one step. `values` has one element a path.
  virtual void observe(const double* values) = 0;
  virtual void skip() = 0;

  virtual void branch(std::size_t n_paths) = 0;
  virtual std::unique_ptr<Forecaster> clone() const = 0;
};

// A copy of one path's state for each path, for branch().
inline std::vector<double> repeated(const std::vector<double>& state, std::size_t n_paths) {
  std::vector<double> copies;
  copies.reserve(state.size() * n_paths);
  for (std::size_t path = 0; path < n_paths; ++path) {
    copies.insert(copies.end(), state.begin(), state.end());
  }
  return copies;
}

// Predicts each row of `target` from the observations of `past` before it. `mean` and `sd` are the
// whole panel's.
void predict_rows(Forecaster& forecaster, const Series& past, const Series& target, const Job& job,
                  double* mean, double* sd);

// The same, but each row is predicted from the observations up to its own step in `origins`, which
// is also the whole panel's. Rows come in order of origin.
void roll_rows(Forecaster& forecaster, const Series& past, const Series& target, const Job& job,
               const double* origins, double* mean, double* sd);

// A column-major matrix with the rows of the whole target panel and a column for each path.
struct Paths {
  std::size_t n_rows;
  std::size_t n_paths;
  const double* shocks;
  double* values;
};

// Draws the rows of `target` jointly, by predicting each and then observing the draw.
void simulate_rows(Forecaster& forecaster, const Series& past, const Series& target, const Job& job,
                   const Paths& paths);

}  // namespace foretide
