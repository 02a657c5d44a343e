#include "arima/sample.h"

#include <algorithm>
#include <cmath>

namespace foretide::arima {
namespace {

constexpr double kAliased = 1e-7;  // as in lm()

void subtract(Vector& values, double weight, const Vector& other) {
  for (std::size_t t = 0; t < values.size(); ++t) values[t] -= weight * other[t];
}

double largest_magnitude(const Vector& values) {
  double largest = 0.0;
  for (const double value : values) largest = std::abs(value) > largest ? std::abs(value) : largest;
  return largest;
}

void divide(Vector& values, double divisor) {
  for (double& value : values) value /= divisor;
}

// The errors of the model with no ARMA part, which are plain differences unless there are gaps.
Vector differences(const Vector& prepared, const Schedule& schedule, Whitener& whitener) {
  if (!schedule.has_gaps()) return prepared;
  const std::size_t lanes = lane_count();
  simd::Buffer<double> errors(schedule.n_errors * lanes);
  whitener.run(nullptr, {prepared.data(), true}, errors.data());
  Vector first_lane(schedule.n_errors);
  for (std::size_t t = 0; t < first_lane.size(); ++t) first_lane[t] = errors[t * lanes];
  return first_lane;
}

}  // namespace

Grid::Grid(const Series& series) {
  const std::vector<std::size_t> rows = series.observed_rows();
  n_observed = rows.size();
  if (rows.empty()) return;
  const std::int64_t start = series.step(rows.front());
  y.assign(series.step(rows.back()) - start + 1, kMissing);
  columns.assign(kFirstRegressor + series.n_regressors, y);
  for (const std::size_t row : rows) y.at(series.step(row) - start) = series.y[row];
  for (std::size_t j = 0; j < columns.size(); ++j) {
    for (const std::size_t row : rows) {
      const std::int64_t elapsed = series.step(row) - start;
      columns[j][elapsed] = regressor(series, row, j, static_cast<double>(elapsed));
    }
  }
}

Sample::Sample(const Grid& grid, const Differencing& differencing, bool intercept, bool drift,
               const Job& job)
    : schedule_(grid.y, differencing), loadings_(grid.columns.size()) {
  Whitener whitener(schedule_, job);
  std::vector<Vector> differenced;
  Vector loadings;
  for (std::size_t j = 0; j < grid.columns.size(); ++j) {
    if ((j == kIntercept && !intercept) || (j == kDrift && !drift)) continue;
    job.checkpoint();
    if (orthonormalise(grid.columns[j], kAliased, whitener, differenced, loadings)) {
      std::copy(loadings.begin(), loadings.end(), &loadings_(kept_.size(), 0));
      kept_.push_back(j);
    } else {
      aliased_.push_back(j);
    }
  }
  if (orthonormalise(grid.y, 0.0, whitener, differenced, outcome_loadings_)) {
    scale_ = outcome_loadings_.back();
  } else {
    columns_.emplace_back(schedule_.length, 0.0);
  }
  outcome_loadings_.resize(kept_.size());

  const std::size_t lanes = lane_count();
  if (kept_.empty()) return;
  blocks_.resize((columns_.size() + lanes - 1) / lanes * lanes * schedule_.length);
  for (std::size_t j = 0; j < columns_.size(); ++j) {
    double* lane = blocks_.data() + (j - j % lanes) * schedule_.length + j % lanes;
    for (std::size_t t = 0; t < schedule_.length; ++t) lane[t * lanes] = columns_[j][t];
  }
}

// One step of modified Gram-Schmidt. It adds a working column if more than `least_share` of `raw`
// is left.
bool Sample::orthonormalise(const Vector& raw, double least_share, Whitener& whitener,
                            std::vector<Vector>& differenced, Vector& loadings) {
  // Of the column's own size, so that a difference made only of rounding error counts as nothing.
  constexpr double kNegligible = 1e-10;
  loadings.assign(differenced.size(), 0.0);
  const double size = largest_magnitude(raw);
  if (size == 0.0) return false;
  Vector column = schedule_.prepare(raw);
  divide(column, size);
  Vector errors = differences(column, schedule_, whitener);
  const double norm_before = std::sqrt(dot(errors, errors));
  for (std::size_t j = 0; j < differenced.size(); ++j) {
    const double loading = dot(errors, differenced[j]);
    subtract(errors, loading, differenced[j]);
    subtract(column, loading, columns_[j]);
    loadings[j] = loading * size;
  }
  const double norm = std::sqrt(dot(errors, errors));
  const double floor = kNegligible * std::sqrt(static_cast<double>(errors.size()));
  if (!(norm > std::max(floor, least_share * norm_before))) return false;
  divide(errors, norm);
  divide(column, norm);
  loadings.push_back(norm * size);
  differenced.push_back(std::move(errors));
  columns_.push_back(std::move(column));
  return true;
}

void Sample::residual(const Vector& weights, Vector& values) const {
  values = columns_.back();
  for (std::size_t j = 0; j < weights.size(); ++j) subtract(values, weights[j], columns_[j]);
}

Vector Sample::coefficients(const Vector& weights) const {
  Vector total = outcome_loadings_;
  subtract(total, -scale_, weights);
  loadings_.solve_upper(total);
  return total;
}

Vector Sample::coefficient_change(Vector weight_change) const {
  for (double& change : weight_change) change *= scale_;
  loadings_.solve_upper(weight_change);
  return weight_change;
}

}  // namespace foretide::arima
