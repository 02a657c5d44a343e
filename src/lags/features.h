// What a direct forecaster knows of a series at an origin. R/engine-direct-features.R names the
// columns. Each is a difference from a base forecast or from the level, and so free of any trend.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "parallel/runner.h"
#include "series/series.h"

namespace foretide::lags {

struct Settings {
  std::vector<std::int64_t> periods;  // shortest first; at least one
  std::int64_t year;                  // a whole number of the longest period, or 0
  double horizon;                     // the longest that was learnt

  std::size_t n_features() const { return 10 + 6 * periods.size() + (year > 0 ? 2 : 0); }
};

// Column-major output for the whole panel of targets, which has `n_rows`.
struct Output {
  std::size_t n_rows;
  double* base;
  double* features;
};

// `past` is in units of its usual change, and its zero is at `level` in those units. `origins` are
// the whole panel's. No value after a target's origin is read.
void features(const Series& past, double level, const Series& targets, const double* origins,
              const Settings& settings, const Job& job, const Output& out);

}  // namespace foretide::lags
