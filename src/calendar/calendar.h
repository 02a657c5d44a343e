// The calendar model of one series: effects from the mixed-model engine, and a state that follows
// what they leave. docs/calendar.md describes the method.
#pragma once

#include <vector>

#include "mixed/problem.h"
#include "numeric/small_matrix.h"

namespace foretide::calendar {

// The state's processes, in order. Each that follows is a season's drift.
enum Process : Size { kPassing, kLevel, kTrend, kFirstDrift };

// What all the series of a panel share.
struct Settings {
  // The number of steps in which a slope fades by a factor of e.
  double trend_memory;
  // The usual size of a step's change in the slope, over that of the noise.
  double trend_sd;
  // This many outliers in a row, on one side, are a change of level.
  Size patience;
  Size n_drifts;
  Size n_kinds;
};

// One series' rows, in time order. Arrays are borrowed.
struct Rows {
  Size size;
  const double* step;
  // NaN where it is not observed.
  const double* y;
  // From 1. Each kind of row, such as an hour of the day, has its own noise.
  const int* kind;
  // Row-major: how much of each drift a row sees.
  const double* drifts;
  // The penalised terms, then the fixed effects.
  std::vector<mixed::Term> terms;
};

// Maps the outcome to the scale on which the parts add up.
struct Scale {
  bool multiplicative = false;
  // Added before the logarithm.
  double shift = 0.0;
  // No logarithm is taken of less than this.
  double floor = 0.0;
  double centre = 0.0;
  double spread = 1.0;

  double forward(double y) const;
  double inverse(double z) const;
  // The derivative of inverse().
  double slope(double z) const;
};

// Everything but `scale` is on the scale that it maps to.
struct Fit {
  enum Status { kOk, kTooShort, kNotPositive, kNoLikelihood, kTooLarge };

  Status status = kOk;
  Scale scale;
  // By term; empty for one that the series does not use.
  std::vector<Vector> effects;
  Vector standard_errors;
  // The engine's parameters for the state, and the variance that they are relative to.
  Vector state;
  double variance = 1.0;
  // A multiple of the noise's variance for each kind of row.
  Vector noises;

  double degrees = 0.0;
  double sigma = 0.0;
  Size n_observed = 0;
  Size n_outliers = 0;
  Size n_changepoints = 0;
};

enum class Form { kChoose, kAdditive, kMultiplicative };

// `spans` has, for each penalised term, the steps that a series must span to learn it. `fixed`
// lists the fixed effects to estimate; the first is the intercept.
Fit fit(const Rows& rows, const Settings& settings, Form form, const Vector& spans,
        const std::vector<Size>& fixed, const Job& job);

// Adds a term's part in each row to `sums`.
void add_effects(const mixed::Term& term, const Vector& effects, Size n_rows, double* sums);

Vector total_effects(const Rows& rows, const Fit& fit);

// The outcome on the model's scale, less the effects: what the state has to follow.
Vector remainders(const Rows& rows, const Fit& fit);

mixed::State state_layout(const Settings& settings);

// A forecast for each of `rows`, which number the rows of the target from 0, from the observations
// up to its step in `origins`. These must not fall.
struct Windows {
  Size size;
  const int* rows;
  const double* origins;
};

// The median and a standard deviation, on the outcome's scale.
void predict(const Rows& past, const Rows& target, const Settings& settings, const Fit& fit,
             const Windows& windows, const Job& job, double* medians, double* sds);

// `shocks` and `paths` are column-major, with a row for each of the target's and `stride` in all.
void simulate(const Rows& past, const Rows& target, const Settings& settings, const Fit& fit,
              const Job& job, const double* shocks, Size stride, Size n_paths, double* paths);

// Each process's part in each row, given all the rows. Column-major, with `stride` rows in all.
void smooth(const Rows& rows, const Settings& settings, const Fit& fit, const Job& job, Size stride,
            double* parts);

}  // namespace foretide::calendar
