// A series laid out for smoothing, and first guesses at its states.
#pragma once

#include <cstddef>

#include "ets/ets.h"

namespace foretide::ets {

struct Sample {
  explicit Sample(const Series& series);
  explicit Sample(Vector values);

  Vector y;  // one for each step from the first observation to the last, NaN in the gaps
  std::size_t n_observations = 0;
  bool positive = true;
  double typical_change = 0.0;
};

// The classical decomposition's seasonal figure, from the first `n_periods` periods at most.
Vector seasonal_figure(const Vector& y, Kind kind, std::size_t period, std::size_t n_periods);

Vector without_season(Vector y, Kind kind, const Vector& figure);

struct Line {
  double intercept;  // one step before the first value
  double slope;
};

// By least squares, through the first `n` observations.
Line leading_line(const Vector& y, std::size_t n);

}  // namespace foretide::ets
