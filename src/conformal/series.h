// Conformal calibration of forecasts. See docs/conformal.md for the method.
//
// Errors and scores are cubes of series by time by horizon, with NaN where there is none. Time is
// that of the outcome, and the last column is each series' latest step.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "numeric/linalg.h"
#include "parallel/runner.h"

namespace foretide::conformal {

struct Target {
  std::size_t series;  // one that has no errors takes the average of the others
  std::size_t horizon;
};

struct Sizes {
  // For each target, which lies after the last time.
  std::vector<double> coming;
  // For each series, over the long run.
  std::vector<double> lasting;
  // Column-major factors for each series and point of the season, from the first time's.
  std::vector<double> season;
};

// The sizes that each series' errors give reason to expect. Unless `scores` is empty, it gets each
// error over the size that was expected at its origin. Daily errors may also be sized `by_day` of
// the year. Past its horizons, recent errors fade.
Sizes scale_errors(const arma::cube& errors, arma::uword period, bool by_day,
                   const std::vector<Target>& targets, arma::cube& scores);

// A few quantiles of the size of a score: in a row for each series, from its recent scores shrunk
// towards the pool's, and in a last row for the pool. They are infinite if the pool is too small.
arma::mat shapes(const arma::cube& scores, double half_life);

// In the order of `series_methods` in R/layer-record.R.
enum class Method : std::uint8_t { kSplit, kWeighted, kAci, kPid };

enum class Side : std::uint8_t { kUpper, kLower, kBoth };

struct Settings {
  Method method;
  double half_life;  // of a score's weight, in steps
  double rate;       // of learning, for ACI and PID
};

// For each horizon (rows) and each of `probs`, the bound that the next score should stay under with
// that probability: the score itself, its negative or its absolute value, as `side` says.
arma::mat thresholds(const arma::cube& scores, Side side, const arma::vec& probs,
                     const Settings& settings, const Runner& runner);

}  // namespace foretide::conformal
