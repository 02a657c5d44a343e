// One series of a panel, as the per-series models see it.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace foretide {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

// A view of the series' rows. Steps rise over the rows that are observed.
struct Series {
  std::size_t size;
  const double* steps;
  const double* y;  // NaN where missing
  const double* regressors;
  std::size_t n_regressors;
  std::size_t column_stride;
  std::size_t first_row;  // in the panel

  std::int64_t step(std::size_t row) const { return static_cast<std::int64_t>(steps[row]); }
  double x(std::size_t row, std::size_t column) const {
    return regressors[column * column_stride + row];
  }

  std::vector<std::size_t> observed_rows() const {
    std::vector<std::size_t> rows;
    rows.reserve(size);
    for (std::size_t row = 0; row < size; ++row) {
      if (!std::isnan(y[row])) rows.push_back(row);
    }
    return rows;
  }
};

}  // namespace foretide
