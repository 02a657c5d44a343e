#include "neural/optimiser.h"

#include <algorithm>
#include <cmath>

#include "neural/pack.h"
#include "numeric/normal.h"

namespace foretide::neural {

double rate_factor(Schedule schedule, double progress) {
  constexpr double kWarmUp = 0.02;
  if (schedule == Schedule::kConstant) return 1;
  return std::min(progress / kWarmUp, (1 + std::cos(kPi * progress)) / 2);
}

void Adam::step(const Floats& gradient, double scale, double learn_rate, Floats& weights) {
  constexpr float kEpsilon = 1e-8F;
  ++steps_;
  const float factor = scale;
  const float mean_gain = 1 - options_.mean_decay;
  const float square_gain = 1 - options_.square_decay;
  // Both averages start from zero, and are scaled up to make up for it.
  const float rate = learn_rate / (1 - std::pow(options_.mean_decay, steps_));
  const float square_scale = 1 / (1 - std::pow(options_.square_decay, steps_));
  const float kept = 1 - learn_rate * options_.weight_decay;
  const float* raw = gradient.data();
  float* means = mean_.data();
  float* squares = square_.data();
  float* values = weights.data();
  for_each_pack(weights.size(), [=](auto at) FORETIDE_KERNEL {
    const auto slope = at(raw) * factor;
    const auto mean = at(means) + (slope - at(means)) * mean_gain;
    const auto square = at(squares) + (slope * slope - at(squares)) * square_gain;
    at.put(means, mean);
    at.put(squares, square);
    at.put(values, at(values) * kept - mean * rate / (sqrt(square * square_scale) + kEpsilon));
  });
}

}  // namespace foretide::neural
