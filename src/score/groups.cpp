#include "score/groups.h"

namespace foretide::score {

std::vector<double> means(const Groups& groups, const double* values) {
  std::vector<double> sums(groups.n_groups, 0.0);
  std::vector<double> totals(groups.n_groups, 0.0);
  for (std::size_t row = 0; row < groups.n_rows; ++row) {
    const double weight = groups.weights == nullptr ? 1.0 : groups.weights[row];
    if (groups.of_row[row] < 1 || weight == 0.0) continue;
    sums.at(groups.of_row[row] - 1) += weight * values[row];
    totals[groups.of_row[row] - 1] += weight;
  }
  for (std::size_t group = 0; group < sums.size(); ++group) sums[group] /= totals[group];
  return sums;
}

}  // namespace foretide::score
