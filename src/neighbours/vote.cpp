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

}  // namespace

void vote(const Voters& voters, const Points& queries, const int* skips, double* means,
          const Runner& runner) {
  constexpr std::size_t kQueriesInTask = 64;
  const Tree tree(voters.points, voters.power);
  const std::size_t n_tasks = (queries.n + kQueriesInTask - 1) / kQueriesInTask;
  runner.for_each(n_tasks, [&](std::size_t task, const Job& job) {
    std::vector<double> query(queries.dimensions);
    const std::size_t end = std::min(queries.n, (task + 1) * kQueriesInTask);
    for (std::size_t row = task * kQueriesInTask; row < end; ++row) {
      job.checkpoint();
      for (std::size_t axis = 0; axis < query.size(); ++axis) query[axis] = queries(row, axis);
      std::vector<Neighbour> found = tree.nearest(query, voters.k, skips[row] - 1);
      weigh(voters, found);
      for (std::size_t column = 0; column < voters.values.dimensions; ++column) {
        double mean = 0.0;
        for (const Neighbour& one : found) mean += one.share * voters.values(one.point, column);
        means[column * queries.n + row] = mean;
      }
    }
  });
}

}  // namespace foretide::neighbours
