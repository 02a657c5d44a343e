#pragma once

#include <cstddef>

#include "neural/block.h"

namespace foretide::neural {

enum class Schedule { kCosine, kConstant };

// The share of the full learning rate to use when `progress`, from 0 to 1, of a run is done.
double rate_factor(Schedule schedule, double progress);

// Adam, with weight decay apart from the gradient (AdamW).
class Adam {
 public:
  struct Options {
    double weight_decay = 0;
    double mean_decay = 0.9;
    double square_decay = 0.999;
  };

  Adam(std::size_t size, const Options& options) : options_(options), mean_(size), square_(size) {}

  // One step against `scale` times `gradient`.
  void step(const Floats& gradient, double scale, double learn_rate, Floats& weights);

 private:
  Options options_;
  Floats mean_;
  Floats square_;
  double steps_ = 0;
};

}  // namespace foretide::neural
