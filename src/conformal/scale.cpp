#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "conformal/series.h"

namespace foretide::conformal {
namespace {

// How many values' worth of belief each mean gives to what it leans on.
constexpr double kLasting = 2.0;
constexpr double kRecent = 8.0;
constexpr double kSeason = 5.0;
constexpr double kYear = 1.0;
// The lasting and seasonal means fade this many times more slowly than the recent one.
constexpr double kSlow = 16.0;
constexpr double kYearlyDecay = 0.8;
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

// A step's place in the season and in the year.
struct Place {
  std::size_t phase;
  std::size_t day;
};

Place place_of(std::size_t time, const Seasons& seasons) {
  const double day = seasons.daily ? std::fmod(static_cast<double>(time), 365.25) : 0.0;
  return {time % seasons.period, static_cast<std::size_t>(day) % 365};
}

// How much larger than usual the errors are at each point of a cycle.
class Factors {
 public:
  Factors(std::size_t n, double decay, double strength)
      : means_(n), values_(n, 1.0), decay_(decay), strength_(strength) {}

  double operator[](std::size_t point) const { return values_[point]; }

  void add(std::size_t point, double ratio) {
    if (values_.size() == 1) return;
    means_[point].add(ratio, decay_);
    values_[point] = means_[point].shrunk(1.0, strength_);
  }

 private:
  std::vector<FadingMean> means_;
  std::vector<double> values_;
  double decay_;
  double strength_;
};

// The typical size of one series' errors: a recent mean that leans on a lasting one, times factors
// for the point of the season and the day of the year.
class ErrorSize {
 public:
  explicit ErrorSize(const Seasons& seasons)
      : fast_(std::exp2(seasons.period > 7 ? -0.25 / seasons.period : -1.0 / 14.0)),
        slow_(std::pow(fast_, 1.0 / kSlow)),
        season_(seasons.period, std::pow(slow_, seasons.period), kSeason),
        year_(seasons.daily ? 365 : 1, kYearlyDecay, kYear) {}

  double at(Place place) const { return level_ * season_[place.phase] * year_[place.day]; }

  void observe(double size, Place place) {
    // One mistyped value must not widen the intervals for years.
    size = std::min(size, kClip * at(place));
    const double for_phase = season_[place.phase];
    const double for_day = year_[place.day];
    // Means of roots follow the ordinary days, where plain means would follow the few wild ones.
    const double root = std::sqrt(size / (for_phase * for_day));
    lasting_.add(root, slow_);
    recent_.add(root, fast_);
    const double usual_root = lasting_.shrunk(1.0, kLasting);
    const double usual = usual_root * usual_root;
    level_ = std::pow(recent_.shrunk(usual_root, kRecent), 2);
    season_.add(place.phase, size / (level_ * for_day));
    // Holidays move a little from year to year, so a day shares its ratio with its neighbours.
    latest_ = {latest_[1], latest_[2], size / (usual * for_phase)};
    if (seen_ > 1) year_.add(day_before_, (latest_[0] + latest_[1] + latest_[2]) / 3.0);
    day_before_ = place.day;
    ++seen_;
  }

 private:
  double fast_;
  double slow_;
  Factors season_;
  Factors year_;
  FadingMean lasting_;
  FadingMean recent_;
  double level_ = 1.0;
  std::array<double, 3> latest_{};
  std::size_t day_before_ = 0;
  std::size_t seen_ = 0;
};

// Shows each series the mean size of its errors for one time. Only the nearer horizons count, since
// errors from old origins stay large long after a shock has passed.
void observe_time(const arma::cube& errors, arma::uword time, const Seasons& seasons,
                  std::vector<ErrorSize>& sizes) {
  std::vector<double> sum(sizes.size());
  std::vector<double> count(sizes.size());
  const arma::uword near = std::min(errors.n_slices, std::max<arma::uword>(seasons.period, 7));
  for (arma::uword h = 0; h < near; ++h) {
    const double* column = errors.slice_colptr(h, time);
    for (std::size_t s = 0; s < sizes.size(); ++s) {
      if (std::isnan(column[s])) continue;
      sum[s] += std::abs(column[s]);
      count[s] += 1.0;
    }
  }
  const Place place = place_of(time, seasons);
  for (std::size_t s = 0; s < sizes.size(); ++s) {
    if (count[s] > 0.0) sizes[s].observe(sum[s] / count[s], place);
  }
}

double size_of(const std::vector<ErrorSize>& sizes, std::size_t series, Place place) {
  if (series < sizes.size()) return sizes[series].at(place);
  double total = 0.0;
  for (const ErrorSize& size : sizes) total += size.at(place);
  return total / static_cast<double>(sizes.size());
}

}  // namespace

arma::vec scale_errors(const arma::cube& errors, const Seasons& seasons,
                       const std::vector<Target>& targets, arma::cube& scores) {
  std::vector<ErrorSize> sizes(errors.n_rows, ErrorSize(seasons));
  scores.fill(arma::datum::nan);
  for (arma::uword next = 0; next < errors.n_cols; ++next) {
    for (arma::uword h = 0; h < std::min(errors.n_slices, errors.n_cols - next); ++h) {
      const Place place = place_of(next + h, seasons);
      for (arma::uword s = 0; s < errors.n_rows; ++s) {
        scores.at(s, next + h, h) = errors.at(s, next + h, h) / sizes[s].at(place);
      }
    }
    observe_time(errors, next, seasons, sizes);
  }
  arma::vec coming(targets.size());
  for (arma::uword i = 0; i < coming.n_elem; ++i) {
    const Place place = place_of(errors.n_cols + targets[i].horizon - 1, seasons);
    coming[i] = size_of(sizes, targets[i].series, place);
  }
  return coming;
}

}  // namespace foretide::conformal
