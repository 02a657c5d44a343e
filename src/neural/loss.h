#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "neural/kernels.h"

namespace foretide::neural {

// A weighted sum of losses, to be divided once the whole batch is in.
struct LossSum {
  double total = 0;
  double weight = 0;

  double mean() const { return total / weight; }
  LossSum& operator+=(const LossSum& other) {
    total += other.total;
    weight += other.weight;
    return *this;
  }
};

struct RegressionLoss {
  enum class Kind { kSquared, kAbsolute, kQuantile };

  Kind kind;
  std::vector<double> levels;  // For the quantile loss, the probability of each output.

  std::size_t outputs() const { return kind == Kind::kQuantile ? levels.size() : 1; }

  // The loss of `y`, averaged over its outputs, and its gradient `dy`. `target` and `weight` are
  // single rows. A lane that has no target must have a weight of zero.
  LossSum operator()(ConstBlock y, const float* target, const float* weight, Block dy) const {
    LossSum sum;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const double share = weight[lane] / static_cast<double>(y.rows);
      for (std::size_t row = 0; row < y.rows; ++row) {
        const double error = y(row, lane) - target[lane];
        const double gradient = slope(error, row);
        sum.total += share * gradient * (kind == Kind::kSquared ? error / 2 : error);
        dy(row, lane) = static_cast<float>(share * gradient);
      }
      sum.weight += weight[lane];
    }
    return sum;
  }

 private:
  double slope(double error, std::size_t output) const {
    if (kind == Kind::kSquared) return 2 * error;
    if (kind == Kind::kAbsolute) return std::copysign(1.0, error);
    return static_cast<double>(error > 0) - levels[output];
  }
};

// The cross-entropy of scores `y`, and its gradient `dy`. `target` holds classes, counted from 0.
inline LossSum class_loss(ConstBlock y, const float* target, const float* weight, Block dy) {
  copy(y, dy);
  softmax(dy);
  LossSum sum;
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    float& observed = dy(static_cast<std::size_t>(target[lane]), lane);
    sum += {-weight[lane] * std::log(observed), weight[lane]};
    observed -= 1;
    for (std::size_t row = 0; row < y.rows; ++row) dy(row, lane) *= weight[lane];
  }
  return sum;
}

}  // namespace foretide::neural
