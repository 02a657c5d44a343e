#include "neighbours/vote.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace foretide::neighbours {
namespace {

// Turns each neighbour's share into its part of the whole vote. By distance, any that coincide with
// the query take it all.
void weigh(const Voters& voters, std::vector<Neighbour>& found) {
  const bool coincides = std::any_of(found.begin(), found.end(),
                                     [](const Neighbour& one) { return one.distance == 0.0; });
  double total = 0.0;
  for (Neighbour& one : found) {
    one.share *= voters.weights[one.point];
    if (voters.falloff > 0.0 && one.distance > 0.0) {
      one.share *= coincides ? 0.0 : std::pow(one.distance, -voters.falloff);
    }
    total += one.share;
  }
  for (Neighbour& one : found) one.share /= total;
}

std::vector<Query> read_batch(const Points& queries, const int* skips, std::size_t first) {
  std::vector<Query> batch(std::min(kBlockSize, queries.n - first));
  for (std::size_t i = 0; i < batch.size(); ++i) {
    for (std::size_t axis = 0; axis < queries.dimensions; ++axis) {
      batch[i].place.push_back(queries(first + i, axis));
    }
    batch[i].skip = skips[first + i] - 1;
  }
  return batch;
}

}  // namespace

void vote(const Voters& voters, const Points& queries, const int* skips, double* means,
          const Runner& runner) {
  const Tree tree(voters.points, voters.power);
  runner.for_each((queries.n + kBlockSize - 1) / kBlockSize, [&](std::size_t task, const Job& job) {
    std::size_t row = task * kBlockSize;
    for (auto& found : tree.nearest(read_batch(queries, skips, row), voters.k, job)) {
      weigh(voters, found);
      for (std::size_t column = 0; column < voters.values.dimensions; ++column) {
        double mean = 0.0;
        for (const Neighbour& one : found) mean += one.share * voters.values(one.point, column);
        means[column * queries.n + row] = mean;
      }
      ++row;
    }
  });
}

}  // namespace foretide::neighbours
