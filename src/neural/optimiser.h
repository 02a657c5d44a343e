#pragma once

#include <cstddef>
#include <vector>

#include "neural/layout.h"

namespace foretide::neural {

// kCycles is RealMLP's: the rate rises from zero and returns to it four times, each cycle twice as
// long as the last, while dropout and weight decay fade out over the second half of the run.
enum class Schedule { kCosine, kConstant, kCycles };

// How many of those cycles are done at `progress`, from 0 to 4.
double cycles_done(double progress);

// The share of the full learning rate to use when `progress`, from 0 to 1, of a run is done.
double rate_factor(Schedule schedule, double progress);

// The same for dropout and weight decay.
double restraint_factor(Schedule schedule, double progress);

// Adam, with weight decay apart from the gradient (AdamW).
class Adam {
 public:
  struct Options {
    double weight_decay = 0;
    double mean_decay = 0.9;
    double square_decay = 0.999;
    std::vector<Pace> paces = {};  // From Layout::paces(). If empty, all weights move alike.
  };

  Adam(std::size_t size, const Options& options);

  // One step against `scale` times `gradient`, with a share `restraint` of the weight decay.
  void step(const Floats& gradient, double scale, double learn_rate, double restraint,
            Floats& weights);

 private:
  Options options_;
  Floats mean_;
  Floats square_;
  double steps_ = 0;
};

}  // namespace foretide::neural
