#include "score/groups.h"

#include <cmath>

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

std::vector<double> maxima(const Groups& groups, const double* values, double if_empty) {
  std::vector<double> largest(groups.n_groups, if_empty);
  std::vector<char> met(groups.n_groups, 0);
  for (std::size_t row = 0; row < groups.n_rows; ++row) {
    if (groups.of_row[row] < 1) continue;
    const std::size_t group = groups.of_row[row] - 1;
    if (met.at(group) == 0 || values[row] > largest[group] || std::isnan(values[row])) {
      largest[group] = values[row];
    }
    met[group] = 1;
  }
  return largest;
}

}  // namespace foretide::score
