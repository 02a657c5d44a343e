// Conformal calibration of forecasts. See docs/conformal.md for the method.
//
// Errors and scores are cubes of series by time by horizon, with NaN where there is none. Time is
// that of the outcome, and the last column is each series' latest step.
#pragma once

#include <cstddef>
#include <cstdint>

#include "numeric/linalg.h"
#include "parallel/runner.h"

namespace foretide::conformal {

// Divides each error by the size of those that its series had made by its origin, at that point of
// the season. Returns the sizes for the next `period` steps, with a row for each series.
arma::mat scale_errors(const arma::cube& errors, std::size_t period, double half_life,
                       arma::cube& scores);

// In the order of `series_methods` in R/calibration.R.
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
