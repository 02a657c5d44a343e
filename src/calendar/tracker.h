// Follows the state through a series with the parameters fixed. Unlike the engine's filter, it
// decides as it goes which rows are outliers and where the level jumps, from earlier rows alone.
#pragma once

#include <unordered_map>
#include <vector>

#include "calendar/calendar.h"
#include "mixed/parameters.h"
#include "mixed/transition.h"

namespace foretide::calendar {

// The state at a step. Variances are relative to Fit::variance.
struct Belief {
  Vector mean;
  // Row-major.
  Vector covariance;
  double step;
};

// What was made of a row when it was observed.
struct Verdict {
  // The one-step error, and its variance for an ordinary row.
  double error = 0.0;
  double variance = 0.0;
  // The variance of the noise that it was given, which is larger for an outlier.
  double noise = 0.0;
  // The variance of the level's jump just before it.
  double jump = 0.0;
};

// An error of more standard deviations than this is an outlier.
constexpr double kOutlier = 3.0;

class Tracker {
 public:
  Tracker(const Rows& rows, const Settings& settings, const Fit& fit);

  // Takes in the rows up to this step.
  void observe_until(double step, const Job& job);

  bool has_observed() const { return n_observed_ > 0; }
  const Belief& belief() const { return belief_; }
  const std::vector<Verdict>& verdicts() const { return verdicts_; }
  Size dimension() const { return belief_.mean.size(); }

  // The steps of a Kalman filter, for any belief and any rows.
  Belief first_belief() const;
  const mixed::Move& over(double gap);
  void move(Belief& belief, double step);
  void jump(Belief& belief, double variance) const;
  const Vector& loading(const Rows& rows, Size row);
  double noise(const Rows& rows, Size row) const { return noises_[rows.kind[row] - 1]; }

 private:
  Verdict update(Size row, double jump_variance);
  void observe(Size row);

  const Rows& rows_;
  const Settings& settings_;
  const double variance_;
  const Vector remainders_;
  const std::vector<Size> orders_;
  const mixed::Dynamics dynamics_;
  Vector noises_;
  std::unordered_map<double, mixed::Move> moves_;
  std::unordered_map<double, mixed::Transition> transitions_;
  Belief belief_;
  std::vector<Verdict> verdicts_;
  Size next_ = 0;
  Size n_observed_ = 0;
  // The latest outliers that lie in a row on one side, and the belief before them.
  std::vector<Size> run_;
  Belief before_run_;
  Belief before_row_;
  Vector loading_, spread_, moved_;
};

// The trend has two elements, and every other process one.
constexpr Size element_of(Size process) { return process + (process > kTrend ? 1 : 0); }

// out = a x, for a square matrix in rows.
inline void apply(const double* a, const Vector& x, Vector& out) {
  const Size m = x.size();
  out.resize(m);
  for (Size i = 0; i < m; ++i) {
    double sum = 0.0;
    for (Size j = 0; j < m; ++j) sum += a[i * m + j] * x[j];
    out[i] = sum;
  }
}

// out = a' x
inline void apply_transposed(const double* a, const Vector& x, Vector& out) {
  const Size m = x.size();
  out.assign(m, 0.0);
  for (Size i = 0; i < m; ++i) {
    for (Size j = 0; x[i] != 0.0 && j < m; ++j) out[j] += a[i * m + j] * x[i];
  }
}

// Conditions on an error of this variance, whose covariance with the state is `spread`.
void condition(Belief& belief, const Vector& spread, double error, double variance);

}  // namespace foretide::calendar
