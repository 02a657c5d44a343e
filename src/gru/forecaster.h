// Trains networks on the windows of a panel, and forecasts with them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "gru/windows.h"
#include "neural/trainer.h"
#include "parallel/runner.h"

namespace foretide::gru {

// A window's place in the panel, and how many steps after it are wanted.
struct Origin {
  std::size_t place;
  std::size_t steps;
};

// An example is an index into `origins`. The loader and the origins must outlive the objective.
std::unique_ptr<neural::Objective> make_objective(const Loader& loader,
                                                  const std::vector<Origin>& origins);

// One network for each seed. The first `n_training` origins train it, and the rest validate it.
std::vector<neural::Trained> fit(const Loader& loader, const std::vector<Origin>& origins,
                                 std::size_t n_training, const neural::TrainingOptions& options,
                                 const std::vector<std::uint64_t>& seeds, const Runner& runner);

// Writes a column-major matrix to `values`, with a row for each step of each origin and a column
// for each output, averaged over the networks. Past the horizon, that average is read as the next
// window, except at places that are `closed`, which stay missing.
void forecast(const Loader& loader, const std::vector<neural::Floats>& networks,
              const std::vector<Origin>& origins, const std::vector<std::uint8_t>& closed,
              const Runner& runner, double* values);

// The weights of attention, lookback by horizon, averaged over the origins and the networks.
std::vector<double> mean_attention(const Loader& loader,
                                   const std::vector<neural::Floats>& networks,
                                   const std::vector<Origin>& origins, const Runner& runner);

}  // namespace foretide::gru
