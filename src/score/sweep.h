// One pass down the sorted scores, which gives every threshold's counts, and the areas under the
// curves that they trace.
#pragma once

#include <vector>

#include "score/groups.h"

namespace foretide::score {

struct Ranking {
  Groups groups;
  const double* scores;  // not NaN in any row that has a group
  const int* classes;
  int event;
};

// An entry for each distinct score in each group, highest first, with the weight of the events and
// of the other rows that reach it.
struct Sweep {
  std::vector<int> group;
  std::vector<double> threshold;
  std::vector<double> hits;
  std::vector<double> false_alarms;
};

Sweep sweep(const Ranking& ranking);

// For each group; NaN where it lacks the classes that the area needs.
struct Areas {
  std::vector<double> roc_auc;
  std::vector<double> average_precision;
};

Areas areas(const Ranking& ranking);

}  // namespace foretide::score
