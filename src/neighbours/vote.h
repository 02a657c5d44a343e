#pragma once

#include <cstddef>

#include "neighbours/tree.h"
#include "parallel/runner.h"

namespace foretide::neighbours {

struct Voters {
  Points points;
  Points values;  // what each point votes for
  const double* weights;
  double power;
  std::size_t k;
  double falloff;  // a vote is divided by its distance to this power
};

// Writes each query's weighted mean of its neighbours' values into `means`, column by column.
// `skips` has a point, from 1, for each query to ignore; or 0.
void vote(const Voters& voters, const Points& queries, const int* skips, double* means,
          const Runner& runner);

}  // namespace foretide::neighbours
