// The search for the variances. The calendar model ties some of the engine's parameters together
// and fixes others, so it searches over fewer numbers of its own.
#pragma once

#include <array>

#include "calendar/calendar.h"
#include "mixed/system.h"

namespace foretide::calendar {

// The state's free numbers, each on a logistic scale.
enum Knob : Size { kShare, kMemory, kLevelSd, kTrendSd, kDriftSd, kKnobs };

struct Point {
  // The engine's parameter for each penalised term.
  Vector priors;
  // From the state's usual values.
  std::array<double, kKnobs> knobs{};
};

// The engine's parameters for the state.
Vector state_parameters(const Point& point, const Settings& settings);

// All the engine's parameters, for a problem whose last penalised term is the segments' levels.
Vector all_parameters(const Point& point, const Settings& settings);

struct Search {
  // The number of columns under each prior.
  Vector columns;
  // Whether the state's knobs are sought too.
  bool state;
  Size max_iterations;
};

// Moves `point` towards the least deviance, which it returns, and leaves `system` evaluated there.
double search(mixed::System& system, const Settings& settings, const Search& what, Point& point);

}  // namespace foretide::calendar
