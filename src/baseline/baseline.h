// All four baselines predict `last + rate * k`, with variance `sigma^2 (k + k^2 / exposure)`.
// `last` is the latest value at the same point of the season, k seasons back; for the mean it is 0,
// and k is 1.
#pragma once

#include <cstddef>
#include <limits>
#include <memory>

#include "series/forecaster.h"

namespace foretide::baseline {

enum class Method { kSeasonal, kNaive, kDrift, kMean };

struct Model {
  Method method = Method::kNaive;
  std::size_t period = 1;
  double rate = 0.0;
  double exposure = std::numeric_limits<double>::infinity();  // steps that `rate` is a mean over
  double sigma = std::numeric_limits<double>::infinity();     // infinite if it can't be estimated
};

struct Fit : Model {
  double log_likelihood = kMissing;
  std::size_t n_errors = 0;
};

Fit fit(const Series& series, Method method, std::size_t period);

std::unique_ptr<Forecaster> make_forecaster(const Model& model);

}  // namespace foretide::baseline
