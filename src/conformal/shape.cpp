#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "conformal/quantile.h"
#include "conformal/series.h"

namespace foretide::conformal {
namespace {

constexpr std::array<double, 4> kLadder{0.5, 0.8, 0.9, 0.95};
// Errors for one time are much alike from one horizon to the next, so a few horizons will do.
constexpr arma::uword kHorizons = 5;
// A series' own scores fade this many times faster than the pool's.
constexpr double kFaster = 12.0;
// How many steps' worth of belief a series gives to the pool.
constexpr double kPoolSteps = 30.0;

arma::vec fading_weights(arma::uword n, double half_life) {
  arma::vec weights(n);
  for (arma::uword time = 0; time < n; ++time) {
    weights[time] = std::exp2((time + 1.0 - n) / half_life);
  }
  return weights;
}

// Adds the sizes of one series' scores to `sample`. Returns their weight, in steps.
double gather(const arma::cube& scores, arma::uword series, const arma::vec& weights,
              std::vector<Score>& sample) {
  const arma::uword n = std::min(kHorizons, scores.n_slices);
  double mass = 0.0;
  for (arma::uword k = 0; k < n; ++k) {
    const arma::uword h = k * (scores.n_slices - 1) / std::max<arma::uword>(n - 1, 1);
    for (arma::uword time = 0; time < scores.n_cols; ++time) {
      const double score = scores.at(series, time, h);
      if (std::isnan(score)) continue;
      sample.push_back({std::abs(score), weights[time]});
      mass += weights[time];
    }
  }
  return mass / static_cast<double>(n);
}

arma::rowvec ladder_of(std::vector<Score>& sample) {
  arma::rowvec rungs(kLadder.size());
  for (arma::uword j = 0; j < rungs.n_elem; ++j) rungs[j] = weighted_quantile(sample, kLadder[j]);
  return rungs;
}

}  // namespace

arma::mat shapes(const arma::cube& scores, double half_life) {
  const arma::vec lasting = fading_weights(scores.n_cols, half_life);
  const arma::vec recent = fading_weights(scores.n_cols, half_life / kFaster);
  std::vector<Score> sample;
  for (arma::uword s = 0; s < scores.n_rows; ++s) gather(scores, s, lasting, sample);
  const arma::rowvec pooled = ladder_of(sample);
  arma::mat result = arma::repmat(pooled, scores.n_rows + 1, 1);
  for (arma::uword s = 0; s < scores.n_rows; ++s) {
    sample.clear();
    const double steps = gather(scores, s, recent, sample);
    const arma::rowvec own = ladder_of(sample);
    if (own.is_finite()) result.row(s) += (own - pooled) * steps / (steps + kPoolSteps);
  }
  return result;
}

}  // namespace foretide::conformal
