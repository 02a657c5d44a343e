#include "calendar/tracker.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace foretide::calendar {
namespace {

// Once an outlier has begun a run, errors of this many standard deviations continue it.
constexpr double kStillOut = 2.0;
// The variance of the first level, which is as good as unknown.
constexpr double kUnknown = 1e6;
// The share of a jump's variance by which the seasons may change with it.
constexpr double kDriftInJump = 0.1;

}  // namespace

void condition(Belief& belief, const Vector& spread, double error, double variance) {
  const Size m = spread.size();
  const double precision = 1.0 / variance;
  for (Size i = 0; i < m; ++i) {
    belief.mean[i] += spread[i] * error * precision;
    for (Size j = 0; j < m; ++j) belief.covariance[i * m + j] -= spread[i] * spread[j] * precision;
  }
}

Tracker::Tracker(const Rows& rows, const Settings& settings, const Fit& fit)
    : rows_(rows),
      settings_(settings),
      variance_(fit.variance),
      remainders_(remainders(rows, fit)),
      orders_(state_layout(settings).orders),
      dynamics_(state_layout(settings), fit.state.data()),
      noises_(fit.noises),
      belief_(first_belief()),
      verdicts_(rows.size),
      loading_(dimension()) {
  for (double& noise : noises_) noise *= dynamics_.noise();
  for (Size process = 0; process < kFirstDrift; ++process) loading_[element_of(process)] = 1.0;
}

Belief Tracker::first_belief() const {
  const Matrix start = dynamics_.over(std::numeric_limits<double>::infinity()).covariance;
  const Size m = start.rows();
  Belief belief{Vector(m), Vector(start[0], start[m]), rows_.size > 0 ? rows_.step[0] : 0.0};
  belief.covariance[kLevel * m + kLevel] += kUnknown;
  return belief;
}

const mixed::Move& Tracker::over(double gap) {
  if (const auto known = moves_.find(gap); known != moves_.end()) return known->second;
  // Horizons mostly come one after another.
  const auto shorter = moves_.find(gap - 1.0);
  if (gap < 2.0 || shorter == moves_.end()) return moves_[gap] = dynamics_.over(gap);
  const mixed::Move& before = shorter->second;
  return moves_[gap] = mixed::chain(before, over(1.0));
}

void Tracker::move(Belief& belief, double step) {
  const double gap = step - std::exchange(belief.step, step);
  const mixed::Move& move = over(gap);
  const mixed::Transition& transition =
      transitions_.try_emplace(gap, move.transition, orders_).first->second;
  const Size m = dimension();
  apply(move.transition[0], belief.mean, moved_);
  belief.mean = moved_;
  moved_.resize(2 * m * m);
  transition.around(simd::Scalars{m}, belief.covariance.data(), &moved_[m * m], moved_.data());
  for (Size i = 0; i < m * m; ++i) belief.covariance[i] = moved_[i] + move.covariance[0][i];
}

void Tracker::jump(Belief& belief, double variance) const {
  const Size m = dimension();
  belief.covariance[kLevel * (m + 1)] += variance;
  for (Size i = element_of(kFirstDrift); i < m; ++i) {
    belief.covariance[i * (m + 1)] += kDriftInJump * variance;
  }
}

const Vector& Tracker::loading(const Rows& rows, Size row) {
  const Size n = settings_.n_drifts;
  std::copy_n(rows.drifts + row * n, n, loading_.data() + element_of(kFirstDrift));
  return loading_;
}

// An outlier is given the noise that makes its error just an ordinary one, so the larger it is the
// less it moves the state.
Verdict Tracker::update(Size row, double jump_variance) {
  move(belief_, rows_.step[row]);
  jump(belief_, jump_variance);
  const Vector& z = loading(rows_, row);
  apply(belief_.covariance.data(), z, spread_);
  const double error = remainders_[row] - dot(z, belief_.mean);
  const double variance = std::max(dot(z, spread_), 0.0) + noise(rows_, row);
  const double widened = std::max(variance, error * error / (kOutlier * kOutlier * variance_));
  condition(belief_, spread_, error, widened);
  return {error, variance, noise(rows_, row) + (widened - variance), jump_variance};
}

void Tracker::observe(Size row) {
  before_row_ = belief_;
  const Verdict& verdict = verdicts_[row] = update(row, 0.0);
  const double size = std::abs(verdict.error) / std::sqrt(verdict.variance * variance_);
  if (!run_.empty() && (size < kStillOut || verdict.error * verdicts_[run_[0]].error < 0.0)) {
    run_.clear();
  }
  if (run_.empty()) {
    if (size <= kOutlier) return;
    before_run_ = before_row_;
  }
  run_.push_back(row);
  if (run_.size() < settings_.patience) return;
  double squares = 0.0;
  for (const Size member : run_) squares += std::pow(verdicts_[member].error, 2) / variance_;
  belief_ = before_run_;
  for (const Size member : run_) {
    verdicts_[member] = update(member, member == run_[0] ? squares / run_.size() : 0.0);
  }
  run_.clear();
}

void Tracker::observe_until(double step, const Job& job) {
  for (; next_ < rows_.size && rows_.step[next_] <= step; ++next_) {
    if (next_ % 4096 == 0) job.checkpoint();
    if (std::isnan(remainders_[next_])) continue;
    observe(next_);
    ++n_observed_;
  }
}

}  // namespace foretide::calendar
