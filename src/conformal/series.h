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

struct Seasons {
  arma::uword period;
  bool daily;  // and so with a yearly cycle too
};

struct Target {
  std::size_t series;  // one that has no errors takes the average of the others
  std::size_t horizon;
};

// Divides each error by the size that its series' errors up to its origin gave reason to expect.
// Returns that size for each of `targets`, which lie after the last time.
arma::vec scale_errors(const arma::cube& errors, const Seasons& seasons,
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
