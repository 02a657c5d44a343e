// The training loop for any network: batches, threads, clipping, the schedule and early stopping.
#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <vector>

#include "neural/layout.h"
#include "neural/loss.h"
#include "neural/optimiser.h"
#include "numeric/random.h"
#include "parallel/runner.h"

namespace foretide::neural {

// Examples are numbers that mean something only to the objective.
using Examples = std::vector<std::size_t>;

// A network with its data and its loss. Each thread has its own.
class Objective {
 public:
  virtual ~Objective() = default;

  // The loss on `n` examples, kLanes at most. If the pass has a gradient, that of the loss's total
  // is added to it. Must not throw.
  virtual LossSum evaluate(const Pass& pass, const std::size_t* examples, std::size_t n) = 0;
};

struct Problem {
  std::function<std::unique_ptr<Objective>()> make_objective;
  Examples training;
  Examples validation;  // If empty, all epochs run and the last weights are kept.
};

struct TrainingOptions {
  std::size_t epochs;
  std::size_t epoch_size;  // Examples in an epoch, if there are more than this.
  std::size_t batch_size;
  std::size_t patience;  // Epochs without a better validation loss before training stops.
  double learn_rate;
  double clip;  // The greatest norm of a batch's mean gradient.
  Schedule schedule;
  Adam::Options adam;
  // Whether threads may share a batch. Not doing so is quicker where each has a run of its own.
  bool shared_batches = true;
  // A run that would take longer goes through its schedule by the clock.
  double seconds = std::numeric_limits<double>::infinity();
};

struct Trained {
  Floats weights;
  std::vector<double> training_loss;
  std::vector<double> validation_loss;
  std::size_t kept_epoch = 0;  // Counted from 1. Zero if the run diverged in its first epoch.
  bool diverged = false;
};

// Reports each epoch as a unit of progress. The result does not depend on `threads`.
Trained train(const Problem& problem, const TrainingOptions& options, Floats weights,
              Random& random, std::size_t threads, Job& job);

}  // namespace foretide::neural
