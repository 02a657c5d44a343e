#include <algorithm>
#include <cmath>
#include <vector>

#include "conformal/series.h"

namespace foretide::conformal {
namespace {

// How many steps' worth of belief each mean gives to what it leans on.
constexpr double kLasting = 2.0;
constexpr double kRecent = 8.0;
constexpr double kSeason = 5.0;
// The lasting and seasonal means fade this many times more slowly than the recent one.
constexpr double kSlow = 16.0;
// No step counts as more than this many times the size expected of it.
constexpr double kClip = 20.0;

class FadingMean {
 public:
  void add(double value, double decay) {
    sum_ = decay * sum_ + value;
    weight_ = decay * weight_ + 1.0;
  }

  // The mean, with `prior` counted as `strength` more values.
  double shrunk(double prior, double strength) const {
    return (sum_ + strength * prior) / (weight_ + strength);
  }

 private:
  double sum_ = 0.0;
  double weight_ = 0.0;
};

// The typical size of one series' errors: a recent mean that leans on a lasting one, times a factor
// for each point of the season.
class ErrorSize {
 public:
  ErrorSize(std::size_t period, double half_life)
      : fast_(std::exp2(-1.0 / half_life)),
        slow_(std::exp2(-1.0 / (kSlow * half_life))),
        seasonal_(std::pow(slow_, static_cast<double>(period))),
        phases_(period),
        factors_(period, 1.0) {}

  double at(std::size_t phase) const { return level_ * factors_[phase]; }

  void observe(double size, std::size_t phase) {
    // One mistyped value must not widen the intervals for years.
    size = std::min(size, kClip * at(phase));
    const double adjusted = size / factors_[phase];
    lasting_.add(adjusted, slow_);
    recent_.add(adjusted, fast_);
    level_ = recent_.shrunk(lasting_.shrunk(1.0, kLasting), kRecent);
    if (phases_.size() > 1) {
      phases_[phase].add(size / level_, seasonal_);
      factors_[phase] = phases_[phase].shrunk(1.0, kSeason);
    }
  }

 private:
  double fast_;
  double slow_;
  double seasonal_;
  FadingMean lasting_;
  FadingMean recent_;
  std::vector<FadingMean> phases_;
  std::vector<double> factors_;
  double level_ = 1.0;
};

// Shows each series the mean size of its errors for one time, over the horizons.
void observe_time(const arma::cube& errors, arma::uword time, std::size_t phase,
                  std::vector<ErrorSize>& sizes) {
  std::vector<double> sum(sizes.size());
  std::vector<double> count(sizes.size());
  for (arma::uword h = 0; h < errors.n_slices; ++h) {
    const double* column = errors.slice_colptr(h, time);
    for (std::size_t s = 0; s < sizes.size(); ++s) {
      if (std::isnan(column[s])) continue;
      sum[s] += std::abs(column[s]);
      count[s] += 1.0;
    }
  }
  for (std::size_t s = 0; s < sizes.size(); ++s) {
    if (count[s] > 0.0) sizes[s].observe(sum[s] / count[s], phase);
  }
}

}  // namespace

arma::mat scale_errors(const arma::cube& errors, std::size_t period, double half_life,
                       arma::cube& scores) {
  std::vector<ErrorSize> sizes(errors.n_rows, ErrorSize(period, half_life));
  arma::mat coming(errors.n_rows, period);
  scores.fill(arma::datum::nan);
  for (arma::uword next = 0; next < errors.n_cols; ++next) {
    for (arma::uword h = 0; h < std::min(errors.n_slices, errors.n_cols - next); ++h) {
      const std::size_t phase = (next + h) % period;
      for (arma::uword s = 0; s < errors.n_rows; ++s) {
        scores.at(s, next + h, h) = errors.at(s, next + h, h) / sizes[s].at(phase);
      }
    }
    observe_time(errors, next, next % period, sizes);
  }
  for (arma::uword h = 0; h < period; ++h) {
    for (arma::uword s = 0; s < errors.n_rows; ++s) {
      coming(s, h) = sizes[s].at((errors.n_cols + h) % period);
    }
  }
  return coming;
}

}  // namespace foretide::conformal
