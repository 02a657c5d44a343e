#include "neural/optimiser.h"

#include <algorithm>
#include <cmath>

#include "neural/pack.h"
#include "numeric/normal.h"

namespace foretide::neural {

double cycles_done(double progress) { return std::log2(1 + 15 * progress); }

double rate_factor(Schedule schedule, double progress) {
  constexpr double kWarmUp = 0.02;
  if (schedule == Schedule::kConstant) return 1;
  if (schedule == Schedule::kCycles) return (1 - std::cos(2 * kPi * cycles_done(progress))) / 2;
  return std::min(progress / kWarmUp, (1 + std::cos(kPi * progress)) / 2);
}

double restraint_factor(Schedule schedule, double progress) {
  if (schedule != Schedule::kCycles || progress < 0.5) return 1;
  return (1 - std::cos(2 * kPi * progress)) / 2;
}

Adam::Adam(std::size_t size, const Options& options)
    : options_(options), mean_(size), square_(size) {
  if (options_.paces.empty()) options_.paces = {{size}};
}

void Adam::step(const Floats& gradient, double scale, double learn_rate, double restraint,
                Floats& weights) {
  constexpr float kEpsilon = 1e-8F;
  ++steps_;
  const float factor = scale;
  const float mean_gain = 1 - options_.mean_decay;
  const float square_gain = 1 - options_.square_decay;
  // Both averages start from zero, and are scaled up to make up for it.
  const double full_rate = learn_rate / (1 - std::pow(options_.mean_decay, steps_));
  const float square_scale = 1 / (1 - std::pow(options_.square_decay, steps_));
  std::size_t first = 0;
  for (const Pace& pace : options_.paces) {
    const float rate = full_rate * pace.rate;
    const float kept = 1 - learn_rate * options_.weight_decay * restraint * pace.decay;
    const float* raw = gradient.data() + first;
    float* means = mean_.data() + first;
    float* squares = square_.data() + first;
    float* values = weights.data() + first;
    for_each_pack(pace.size, [=](auto at) FORETIDE_KERNEL {
      const auto slope = at(raw) * factor;
      const auto mean = at(means) + (slope - at(means)) * mean_gain;
      const auto square = at(squares) + (slope * slope - at(squares)) * square_gain;
      at.put(means, mean);
      at.put(squares, square);
      at.put(values, at(values) * kept - mean * rate / (sqrt(square * square_scale) + kEpsilon));
    });
    first += pace.size;
  }
}

}  // namespace foretide::neural
