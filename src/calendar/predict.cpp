#include <algorithm>
#include <cmath>
#include <limits>

#include "calendar/tracker.h"

namespace foretide::calendar {

double Scale::forward(double y) const {
  return ((multiplicative ? std::log(std::max(y + shift, floor)) : y) - centre) / spread;
}

double Scale::inverse(double z) const {
  const double value = centre + spread * z;
  return multiplicative ? std::max(std::exp(value) - shift, 0.0) : value;
}

double Scale::slope(double z) const {
  return multiplicative ? spread * std::exp(centre + spread * z) : spread;
}

mixed::State state_layout(const Settings& settings) {
  mixed::State state;
  state.orders.assign(kFirstDrift + settings.n_drifts, 1);
  state.orders[kTrend] = 2;
  return state;
}

void add_effects(const mixed::Term& term, const Vector& effects, Size n_rows, double* sums) {
  for (Size row = 0; row < n_rows && !effects.empty(); ++row) {
    if (!term.touches(row)) continue;
    const double* values = term.values_of(row);
    const double* own = &effects[term.level_of(row) * term.width];
    for (Size j = 0; j < term.width; ++j) sums[row] += values[j * term.n_values] * own[j];
  }
}

Vector total_effects(const Rows& rows, const Fit& fit) {
  Vector sums(rows.size);
  for (Size k = 0; k < rows.terms.size(); ++k) {
    add_effects(rows.terms[k], fit.effects[k], rows.size, sums.data());
  }
  return sums;
}

Vector remainders(const Rows& rows, const Fit& fit) {
  Vector rest = total_effects(rows, fit);
  for (Size row = 0; row < rows.size; ++row) rest[row] = fit.scale.forward(rows.y[row]) - rest[row];
  return rest;
}

namespace {

constexpr double kEnd = std::numeric_limits<double>::infinity();

// The variance of a forecast over what it would be if the effects were known.
double estimation_factor(const Fit& fit) { return 1.0 + fit.degrees / fit.n_observed; }

}  // namespace

void predict(const Rows& past, const Rows& target, const Settings& settings, const Fit& fit,
             const Windows& windows, const Job& job, double* medians, double* sds) {
  Tracker tracker(past, settings, fit);
  const Belief& belief = tracker.belief();
  const Vector effects = total_effects(target, fit);
  const double unit = fit.variance * estimation_factor(fit);
  Vector reach, spread;
  for (Size i = 0; i < windows.size; ++i) {
    if (i % 4096 == 0) job.checkpoint();
    const Size row = windows.rows[i];
    tracker.observe_until(windows.origins[i], job);
    if (!tracker.has_observed() || std::isnan(effects[row])) continue;
    const mixed::Move& move = tracker.over(std::max(target.step[row] - belief.step, 0.0));
    const Vector& z = tracker.loading(target, row);
    apply(move.covariance[0], z, spread);
    double variance = dot(z, spread) + tracker.noise(target, row);
    apply_transposed(move.transition[0], z, reach);
    apply(belief.covariance.data(), reach, spread);
    variance += std::max(dot(reach, spread), 0.0);
    const double centre = effects[row] + dot(reach, belief.mean);
    medians[i] = fit.scale.inverse(centre);
    sds[i] = fit.scale.slope(centre) * std::sqrt(unit * variance);
  }
}

// Each draw is observed in turn. The paths share one covariance, and so one gain.
void simulate(const Rows& past, const Rows& target, const Settings& settings, const Fit& fit,
              const Job& job, const double* shocks, Size stride, Size n_paths, double* paths) {
  Tracker tracker(past, settings, fit);
  tracker.observe_until(kEnd, job);
  Belief belief = tracker.belief();
  const Vector effects = total_effects(target, fit);
  const double unit = fit.variance * estimation_factor(fit);
  std::vector<Vector> states(n_paths, belief.mean);
  Vector spread, moved;
  for (Size row = 0; row < target.size; ++row) {
    job.checkpoint();
    const double step = std::max(target.step[row], belief.step);
    const mixed::Move& move = tracker.over(step - belief.step);
    tracker.move(belief, step);
    const Vector& z = tracker.loading(target, row);
    apply(belief.covariance.data(), z, spread);
    const double variance = std::max(dot(z, spread), 0.0) + tracker.noise(target, row);
    condition(belief, spread, 0.0, variance);
    for (Size path = 0; path < n_paths; ++path) {
      const double error = std::sqrt(unit * variance) * shocks[path * stride + row];
      apply(move.transition[0], states[path], moved);
      paths[path * stride + row] = fit.scale.inverse(effects[row] + dot(z, moved) + error);
      for (Size i = 0; i < z.size(); ++i) states[path][i] = moved[i] + spread[i] * error / variance;
    }
  }
}

// Filters again with the verdicts settled, then carries back what later rows say (`pull`).
void smooth(const Rows& rows, const Settings& settings, const Fit& fit, const Job& job, Size stride,
            double* parts) {
  Tracker tracker(rows, settings, fit);
  tracker.observe_until(kEnd, job);
  const Vector rest = remainders(rows, fit);
  std::vector<Belief> priors;
  Vector errors(rows.size), variances(rows.size), spread, moved;
  Belief belief = tracker.first_belief();
  for (Size row = 0; row < rows.size; ++row) {
    const Verdict& verdict = tracker.verdicts()[row];
    tracker.move(belief, rows.step[row]);
    tracker.jump(belief, verdict.jump);
    priors.push_back(belief);
    if (std::isnan(rest[row])) continue;
    const Vector& z = tracker.loading(rows, row);
    apply(belief.covariance.data(), z, spread);
    errors[row] = rest[row] - dot(z, belief.mean);
    variances[row] = std::max(dot(z, spread), 0.0) + verdict.noise;
    condition(belief, spread, errors[row], variances[row]);
  }
  Vector pull(tracker.dimension());
  for (Size row = rows.size; row-- > 0;) {
    const Belief& prior = priors[row];
    const Vector& z = tracker.loading(rows, row);
    if (!std::isnan(rest[row])) {
      apply(prior.covariance.data(), z, spread);
      const double news = (errors[row] - dot(spread, pull)) / variances[row];
      for (Size i = 0; i < z.size(); ++i) pull[i] += z[i] * news;
    }
    apply(prior.covariance.data(), pull, moved);
    for (Size process = 0; process < kFirstDrift + settings.n_drifts; ++process) {
      const Size i = element_of(process);
      parts[process * stride + row] = z[i] * (prior.mean[i] + moved[i]);
    }
    if (row == 0) break;
    apply_transposed(tracker.over(rows.step[row] - rows.step[row - 1]).transition[0], pull, moved);
    pull = moved;
  }
}

}  // namespace foretide::calendar
