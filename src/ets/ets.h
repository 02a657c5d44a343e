// Exponential smoothing in innovations form, and the Theta method as a case of it. See
// docs/smoothing.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "numeric/small_matrix.h"
#include "parallel/runner.h"
#include "series/forecaster.h"
#include "series/series.h"

namespace foretide::ets {

// In the order of `ets_trends` and `ets_kinds` in R/model-ets.R.
enum class Trend : std::uint8_t { kNone, kAdditive, kDamped };
enum class Kind : std::uint8_t { kNone, kAdditive, kMultiplicative };

struct Form {
  Kind error = Kind::kAdditive;
  Trend trend = Trend::kNone;
  Kind season = Kind::kNone;
};

// The states are those just before the first observation. A part that the form lacks has a weight
// and states of zero, so one recursion serves every form.
struct Model {
  Form form;
  double alpha = 0.0, beta = 0.0, gamma = 0.0, phi = 1.0;
  double level = 0.0, slope = 0.0;
  Vector seasons{0.0};
  double sigma = kMissing;  // relative to the mean, under multiplicative errors
};

enum class Status : std::uint8_t { kOk, kTooShort, kNotPositive, kNoLikelihood };

struct Fit : Model {
  Status status = Status::kNoLikelihood;
  double log_likelihood = kMissing;
  std::size_t n_parameters = 0;  // with sigma
  std::size_t n_observations = 0;
};

// The form among `forms` with the lowest AICc. A seasonal form needs two periods of data.
Fit fit(const Series& series, const std::vector<Form>& forms, std::size_t period, const Job& job);

// With `test_season`, the season is used only if the autocorrelation at `period` is significant.
Fit fit_theta(const Series& series, Kind season, bool test_season, std::size_t period,
              const Job& job);

std::unique_ptr<Forecaster> make_forecaster(const Model& model);

}  // namespace foretide::ets
