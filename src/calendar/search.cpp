#include "calendar/search.h"

#include <algorithm>
#include <cmath>

#include "numeric/quasi_newton.h"

namespace foretide::calendar {
namespace {

// A random walk is an autoregression that takes a million steps to forget. For a drift it is fewer,
// so that the season itself stays well determined.
constexpr double kWalk = 1.0 - 1e-6;
constexpr double kDrift = 1.0 - 1e-4;
constexpr double kTrendWalk = 1.0 - 1e-8;
// The segments' levels are all but free: their prior's scale is sinh() of this.
constexpr double kSegmentPrior = 7.0;
// The knobs have a normal prior of this variance, which settles them where a series is short.
constexpr double kKnobVariance = 4.0;
// A fall in the deviance of less than this does not change a forecast.
constexpr double kTolerance = 0.1;

struct Range {
  double usual;
  double ceiling;

  double at(double knob) const {
    return ceiling / (1.0 + (ceiling / usual - 1.0) * std::exp(-knob));
  }
  double slope(double knob) const { return at(knob) * (1.0 - at(knob) / ceiling); }
};

// The first ceiling keeps some noise, which is what an outlier is put down to. The trend's keeps a
// shock from passing for a slope, which would then be carried forward.
Range range_of(Size knob, const Settings& settings) {
  const double slow = 1.0 / settings.trend_memory;
  const std::array<Range, kKnobs> ranges{{{0.6, 1.3},
                                          {0.7, 2.3},
                                          {1.5 * std::sqrt(slow), 4.0},
                                          {settings.trend_sd, 10.0 * settings.trend_sd},
                                          {0.3 * std::sqrt(slow), 2.0}}};
  return ranges[knob];
}

// The places of a knob among the state's parameters.
std::vector<Size> places_of(Size knob, const Settings& settings) {
  constexpr std::array<Size, kKnobs> kFirst{0, 1, 2, 4, 7};
  std::vector<Size> places(knob == kDriftSd ? settings.n_drifts : 1);
  for (Size i = 0; i < places.size(); ++i) places[i] = kFirst[knob] + 2 * i;
  return places;
}

class Deviance : public Objective {
 public:
  Deviance(mixed::System& system, const Settings& settings, const Search& what, Point& point)
      : system_(system),
        settings_(settings),
        point_(point),
        columns_(what.columns),
        n_priors_(point.priors.size()),
        n_knobs_(what.state ? Size{kKnobs} : 0) {}

  Vector start() const {
    Vector x(point_.priors.data(), point_.priors.data() + n_priors_);
    x.insert(x.end(), point_.knobs.data(), point_.knobs.data() + n_knobs_);
    return x;
  }

  double value(const Vector& x) override {
    std::copy_n(x.data(), n_priors_, point_.priors.data());
    std::copy_n(x.data() + n_priors_, n_knobs_, point_.knobs.data());
    double penalty = 0.0;
    for (const double knob : point_.knobs) penalty += knob * knob / kKnobVariance;
    return penalty + system_.evaluate(all_parameters(point_, settings_));
  }

  void differentiate(Vector& gradient, SmallMatrix* curvature) override {
    const Vector slopes = system_.gradient();
    const double* state_slopes = &slopes[n_priors_ + 1];
    std::copy_n(slopes.data(), n_priors_, gradient.data());
    for (Size k = 0; k < n_knobs_; ++k) {
      double sum = 0.0;
      for (const Size place : places_of(k, settings_)) sum += state_slopes[place];
      const double knob = point_.knobs[k];
      gradient[n_priors_ + k] =
          sum * range_of(k, settings_).slope(knob) + 2.0 * knob / kKnobVariance;
    }
    if (curvature != nullptr) *curvature = rough_curvature();
  }

 private:
  // A process of scale s among unit noise has about n s values that the data can tell apart; and
  // one that is summed twice, n sqrt(s).
  SmallMatrix rough_curvature() const {
    // The engine's guess for the state's first parameter is the number of rows.
    const double n = system_.parameters().curvature[n_priors_ + 1];
    SmallMatrix curvature(n_priors_ + n_knobs_);
    for (Size i = 0; i < n_priors_; ++i) curvature(i, i) = std::min(2.0 * columns_[i], 40.0);
    for (Size k = 0; k < n_knobs_; ++k) {
      const double scale = std::min(range_of(k, settings_).at(point_.knobs[k]), 1.0);
      const double share =
          k < kLevelSd ? 0.08 : 0.4 * (k == kTrendSd ? 0.2 * std::sqrt(scale) : scale);
      curvature(n_priors_ + k, n_priors_ + k) = n * share + 2.0 / kKnobVariance;
    }
    return curvature;
  }

  mixed::System& system_;
  const Settings& settings_;
  Point& point_;
  const Vector& columns_;
  Size n_priors_;
  Size n_knobs_;
};

}  // namespace

// Each process has a scale and then its partial autocorrelations. With the first of those at 1, the
// trend's steps are an autoregression whose coefficient is minus the second.
Vector state_parameters(const Point& point, const Settings& settings) {
  const double damping = std::exp(-1.0 / settings.trend_memory);
  Vector state{0.0, 0.0, 0.0, std::atanh(kWalk), 0.0, std::atanh(kTrendWalk), -std::atanh(damping)};
  state.resize(state.size() + 2 * settings.n_drifts, std::atanh(kDrift));
  for (Size k = 0; k < kKnobs; ++k) {
    for (const Size place : places_of(k, settings)) {
      state[place] = range_of(k, settings).at(point.knobs[k]);
    }
  }
  return state;
}

Vector all_parameters(const Point& point, const Settings& settings) {
  Vector all = point.priors;
  all.push_back(kSegmentPrior);
  for (const double parameter : state_parameters(point, settings)) all.push_back(parameter);
  return all;
}

double search(mixed::System& system, const Settings& settings, const Search& what, Point& point) {
  if (!what.state) system.hold_state(all_parameters(point, settings));
  Deviance deviance(system, settings, what, point);
  MinimiseOptions options;
  options.tolerance = kTolerance;
  options.longest_step = 1.5;
  options.max_iterations = what.max_iterations;
  options.refresh_above = std::numeric_limits<double>::infinity();
  const Minimum best = minimise(deviance, deviance.start(), options);
  // The last evaluation is not the best if a line search failed.
  return best.x == deviance.start() ? best.value : deviance.value(best.x);
}

}  // namespace foretide::calendar
