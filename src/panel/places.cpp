#include "panel/places.h"

#include <cmath>
#include <utility>

namespace foretide::panel {
namespace {

std::pair<int, double> at(const Places& rows, std::size_t i) {
  return {rows.series[rows.sorted[i] - 1], rows.place[rows.sorted[i] - 1]};
}

}  // namespace

void gaps(const Places& rows, double* out) {
  for (std::size_t i = 0; i < rows.n_rows; ++i) {
    const bool follows = i > 0 && at(rows, i).first == at(rows, i - 1).first;
    out[i] = follows ? at(rows, i).second - at(rows, i - 1).second : NAN;
  }
}

void earlier_rows(const Places& rows, double back, int* out) {
  for (std::size_t i = 0, earlier = 0; i < rows.n_rows; ++i) {
    auto wanted = at(rows, i);
    wanted.second -= back;
    while (earlier < i && at(rows, earlier) < wanted) ++earlier;
    if (at(rows, earlier) == wanted) out[rows.sorted[i] - 1] = rows.sorted[earlier];
  }
}

}  // namespace foretide::panel
