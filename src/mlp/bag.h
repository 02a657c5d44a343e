// A bag of networks, each of which holds out one fold of the rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "mlp/network.h"

namespace foretide::mlp {

struct Recipe {
  neural::TrainingOptions options;   // Its `seconds` are for the whole bag.
  std::vector<std::uint64_t> seeds;  // One for each network.
  neural::Examples rows;           // Those to use, in an order that does not depend on the table's.
  std::vector<std::size_t> folds;  // For each of `rows`, the network that holds it out, if any.
};

// Each network is kept as it was at its best on the rows that it held out. Its predictions for
// those go in `held_out`, which has the table's rows and a column for each output.
std::vector<neural::Trained> fit(const Architecture& shape, const Table& table,
                                 const Targets& targets, const Recipe& recipe, const Runner& runner,
                                 double* held_out);

// Adds the mean of the networks' predictions to `values`, which is shaped like `held_out`.
void predict(const Architecture& shape, const Table& table, const std::vector<Floats>& networks,
             const Runner& runner, double* values);

}  // namespace foretide::mlp
