// Walks along a panel's rows in time order. In R each would copy the whole panel several times.
#pragma once

#include <cstddef>

namespace foretide::panel {

// Rows are numbered from 1, as in R. `sorted` lists them in order of series and then of place.
struct Places {
  std::size_t n_rows;
  const int* series;
  const double* place;
  const int* sorted;
};

// For each of the sorted rows, how far it lies after the one before; NaN for a series' first.
void gaps(const Places& rows, double* out);

// For each row, the one of its series that lies `back` earlier. `out` is left alone if none does.
void earlier_rows(const Places& rows, double back, int* out);

}  // namespace foretide::panel
