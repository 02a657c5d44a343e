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
// However flat a stretch, no size falls below this share of what it leans on.
constexpr double kFloor = 0.1;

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

double recent_decay(arma::uword period) {
  return std::exp2(period > 7 ? -0.25 / period : -1.0 / 14.0);
}

// How much larger than usual the errors are on each day of the year.
class DayFactors {
 public:
  explicit DayFactors(bool is_used) : days_(is_used ? 365 : 0) {}

  double at(arma::uword time) const {
    return days_.empty() ? 1.0 : std::max(days_[day_of(time)].shrunk(1.0, kYear), kFloor);
  }

  // Holidays move a little from year to year, so a day shares its ratio with its neighbours.
  void add(arma::uword time, double ratio) {
    if (days_.empty()) return;
    latest_ = {latest_[1], latest_[2], ratio};
    if (seen_ > 1) days_[day_before_].add((latest_[0] + latest_[1] + ratio) / 3.0, kYearlyDecay);
    day_before_ = day_of(time);
    ++seen_;
  }

 private:
  static std::size_t day_of(arma::uword time) {
    return static_cast<std::size_t>(std::fmod(time, 365.25)) % 365;
  }

  std::vector<FadingMean> days_;
  std::array<double, 3> latest_{};
  std::size_t day_before_ = 0;
  std::size_t seen_ = 0;
};

// The typical size of one series' errors: a recent mean that leans on a lasting one, times factors
// for the point of the season and the day of the year.
class ErrorSize {
 public:
  ErrorSize(arma::uword period, bool by_day)
      : fast_(recent_decay(period)),
        slow_(std::pow(fast_, 1.0 / kSlow)),
        each_season_(std::pow(slow_, period)),
        phases_(period),
        season_(period, 1.0),
        year_(by_day) {}

  // `memory` is how much of the recent mean's news is left at the horizon.
  double at(arma::uword time, double memory) const {
    return (usual_ + memory * (level_ - usual_)) * season(time) * year_.at(time);
  }
  double usual() const { return usual_; }
  double season(arma::uword time) const { return season_[time % season_.size()]; }

  void observe(double size, arma::uword time) {
    size = std::min(size, kClip * at(time, 1.0));
    const double for_day = year_.at(time);
    // Means of roots follow the ordinary days, where plain means would follow the few wild ones.
    const double root = std::sqrt(size / (season(time) * for_day));
    lasting_.add(root, slow_);
    recent_.add(root, fast_);
    const double usual_root = std::max(lasting_.shrunk(1.0, kLasting), kFloor);
    usual_ = usual_root * usual_root;
    level_ = std::max(std::pow(recent_.shrunk(usual_root, kRecent), 2), kFloor * usual_);
    year_.add(time, size / (usual_ * season(time)));
    if (season_.size() == 1) return;
    const arma::uword phase = time % season_.size();
    phases_[phase].add(size / (level_ * for_day), each_season_);
    season_[phase] = std::max(phases_[phase].shrunk(1.0, kSeason), kFloor);
  }

 private:
  double fast_;
  double slow_;
  double each_season_;
  std::vector<FadingMean> phases_;
  std::vector<double> season_;
  DayFactors year_;
  FadingMean lasting_;
  FadingMean recent_;
  double usual_ = 1.0;
  double level_ = 1.0;
};

// Shows each series the mean size of its errors for one time. Only the nearer horizons count, since
// errors from old origins stay large long after a shock has passed.
void observe_time(const arma::cube& errors, arma::uword time, arma::uword period,
                  std::vector<ErrorSize>& sizes) {
  std::vector<double> sum(sizes.size());
  std::vector<double> count(sizes.size());
  const arma::uword near = std::min(errors.n_slices, std::max<arma::uword>(period, 7));
  for (arma::uword h = 0; h < near; ++h) {
    const double* column = errors.slice_colptr(h, time);
    for (std::size_t s = 0; s < sizes.size(); ++s) {
      if (std::isnan(column[s])) continue;
      sum[s] += std::abs(column[s]);
      count[s] += 1.0;
    }
  }
  for (std::size_t s = 0; s < sizes.size(); ++s) {
    if (count[s] > 0.0) sizes[s].observe(sum[s] / count[s], time);
  }
}

double size_of(const std::vector<ErrorSize>& sizes, std::size_t series, arma::uword time,
               double memory) {
  if (series < sizes.size()) return sizes[series].at(time, memory);
  double total = 0.0;
  for (const ErrorSize& size : sizes) total += size.at(time, memory);
  return total / static_cast<double>(sizes.size());
}

}  // namespace

Sizes scale_errors(const arma::cube& errors, arma::uword period, bool by_day,
                   const std::vector<Target>& targets, arma::cube& scores) {
  std::vector<ErrorSize> sizes(errors.n_rows, ErrorSize(period, by_day));
  scores.fill(arma::datum::nan);
  for (arma::uword next = 0; next < errors.n_cols; ++next) {
    for (arma::uword h = 0; h < std::min(scores.n_slices, errors.n_cols - next); ++h) {
      for (arma::uword s = 0; s < errors.n_rows; ++s) {
        scores.at(s, next + h, h) = errors.at(s, next + h, h) / sizes[s].at(next + h, 1.0);
      }
    }
    observe_time(errors, next, period, sizes);
  }
  // A rough spell widens next week's intervals, and not next year's.
  const double decay = std::sqrt(recent_decay(period));
  const std::size_t scored = std::max<std::size_t>(scores.n_slices, 1);
  Sizes result;
  for (const Target& target : targets) {
    const double memory = std::pow(decay, target.horizon - std::min(target.horizon, scored));
    const arma::uword time = errors.n_cols + target.horizon - 1;
    result.coming.push_back(size_of(sizes, target.series, time, memory));
  }
  for (const ErrorSize& size : sizes) result.lasting.push_back(size.usual());
  for (arma::uword phase = 0; phase < period; ++phase) {
    for (const ErrorSize& size : sizes) result.season.push_back(size.season(phase));
  }
  return result;
}

}  // namespace foretide::conformal
