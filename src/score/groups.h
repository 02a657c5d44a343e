#pragma once

#include <cstddef>
#include <vector>

namespace foretide::score {

struct Groups {
  std::size_t n_rows;
  std::size_t n_groups;
  const int* of_row;      // from 1; a row with anything less belongs to none
  const double* weights;  // or null
};

// The weighted mean of each group, or NaN for one with no weight.
std::vector<double> means(const Groups& groups, const double* values);

// NaN for a group that holds one.
std::vector<double> maxima(const Groups& groups, const double* values, double if_empty);

}  // namespace foretide::score
