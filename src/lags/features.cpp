#include "lags/features.h"

#include <algorithm>
#include <cmath>

namespace foretide::lags {
namespace {

using Step = std::int64_t;

// The mean value and the mean step of some observations; NaN if there are none.
struct Mean {
  double y;
  double step;
};

// A forecast of `step` from `origin`, along a trend of this slope.
struct Pair {
  Step origin;
  Step step;
  double slope;

  double carry(const Mean& mean) const {
    return mean.y + slope * (static_cast<double>(step) - mean.step);
  }
};

double first_known(double value, double otherwise) { return std::isnan(value) ? otherwise : value; }

// Running totals of a series at each point of a season, so that any trailing mean takes two reads.
class Trailing {
 public:
  // `values` has every step from `first`, with NaN in the gaps.
  Trailing(const std::vector<double>& values, Step first, Step period)
      : first_(first), period_(period), reach_(values.size()), totals_{{0.0, 0.0}} {
    const auto size = static_cast<Step>(values.size());
    for (Step phase = 0; phase < std::min(period, size); ++phase) {
      for (Step i = phase; i < size; i += period) {
        if (!std::isnan(values[i])) {
          totals_.push_back(
              {totals_.back().y + values[i], totals_.back().step + static_cast<double>(first + i)});
        }
        reach_[i] = static_cast<Step>(totals_.size()) - 1;
      }
      starts_.push_back(phase == 0 ? 0 : reach_[latest_place(phase - 1, size - 1)]);
    }
  }

  // Of the latest `count` values at the pair's point of the season, less the latest `skip`.
  Mean latest(const Pair& pair, Step count, Step skip = 0) const {
    const Step start = up_to(pair, first_ - 1);
    const Step to = std::max(up_to(pair, pair.origin) - skip, start);
    return between(std::max(to - count, start), to);
  }

  // Of those in the `steps` that end `skip` steps before the origin.
  Mean within(const Pair& pair, Step steps, Step skip = 0) const {
    return between(up_to(pair, pair.origin - skip - steps), up_to(pair, pair.origin - skip));
  }

 private:
  Step latest_place(Step phase, Step place) const { return place - (place - phase) % period_; }

  Step up_to(const Pair& pair, Step step) const {
    const Step phase = ((pair.step - first_) % period_ + period_) % period_;
    if (phase >= static_cast<Step>(starts_.size())) return 0;
    const Step place = std::min(step - first_, static_cast<Step>(reach_.size()) - 1);
    return place < phase ? starts_[phase] : reach_[latest_place(phase, place)];
  }

  Mean between(Step from, Step to) const {
    if (to <= from) return {kMissing, kMissing};
    const auto count = static_cast<double>(to - from);
    return {(totals_[to].y - totals_[from].y) / count,
            (totals_[to].step - totals_[from].step) / count};
  }

  Step first_;
  Step period_;
  std::vector<Step> starts_;  // of each point of the season, in `totals_`
  std::vector<Step> reach_;   // for each step, the total that includes it
  std::vector<Mean> totals_;
};

class Memory {
 public:
  Memory(const std::vector<double>& values, Step first, const Settings& settings)
      : first_(first),
        period_(settings.periods.back()),
        year_(settings.year),
        level_(values, first, 1) {
    for (const Step period : settings.periods) seasons_.emplace_back(values, first, period);
  }

  // Trees can't leave the range that they saw, so a trend is carried outside them. It is the lesser
  // of the slopes between three stretches, and zero if they disagree: a step or a dip is no trend.
  double steady_slope(const Pair& pair) const {
    const Step longest = std::max<Step>(year_ > 0 ? year_ : 8 * period_, 8);
    const Step steps = std::min(longest, period_ * ((pair.origin - first_ + 1) / (3 * period_)));
    const auto slope = [&](Step back) {
      const Mean later = level_.within(pair, steps, back * steps);
      const Mean earlier = level_.within(pair, steps, (back + 1) * steps);
      return (later.y - earlier.y) / (later.step - earlier.step);
    };
    const double recent = slope(0);
    const double older = slope(1);
    if (std::isnan(recent + older)) return 0.0;
    return std::max(std::min(recent, older), 0.0) + std::min(std::max(recent, older), 0.0);
  }

  // The forecast that the learner corrects: the latest values at the target's point of the season,
  // giving way to a whole year's as the horizon grows.
  double base(const Pair& pair) const {
    const bool yearly = year_ == period_;
    const double recent = first_known(pair.carry(seasons_.back().latest(pair, yearly ? 2 : 4)),
                                      pair.carry(level_.latest(pair, 4)));
    if (yearly || year_ == 0) return recent;
    const double usual = first_known(pair.carry(seasons_.back().within(pair, year_)), recent);
    const double years = static_cast<double>(pair.step - pair.origin) / static_cast<double>(year_);
    return usual + (recent - usual) * std::exp(-4.0 * years);
  }

  template <class Put>
  void describe(const Pair& pair, double base, const Put& put) const {
    for (const Trailing& season : seasons_) {
      for (const Step skip : {0, 1, 2}) put(pair.carry(season.latest(pair, 1, skip)) - base);
      for (const Step count : {4, 13, 52}) put(pair.carry(season.latest(pair, count)) - base);
    }
    const Step period = std::max<Step>(period_, 2);
    const double usual = pair.carry(level_.within(pair, 4 * period));
    for (const Step steps : {period, 13 * period, year_ > 0 ? year_ : 52 * period}) {
      put(pair.carry(level_.within(pair, steps)) - usual);
    }
    for (const Step back : {0, 1, 2})
      put(surprise({pair.origin - back, pair.origin - back, pair.slope}));
    if (year_ == 0) return;
    const Step years = (pair.step - pair.origin + year_ - 1) / year_;
    for (const Step back : {years * year_, (years + 1) * year_}) {
      put(missed({pair.origin - back, pair.step - back, pair.slope}));
    }
  }

 private:
  // How far the value at the origin lay from those of earlier seasons.
  double surprise(const Pair& pair) const {
    return seasons_.back().within(pair, 1).y - pair.carry(seasons_.back().latest(pair, 3, 1));
  }

  // What the base forecast missed, for a pair whose target is known.
  double missed(const Pair& pair) const {
    return level_.within({pair.step, pair.step, 0.0}, 1).y - base(pair);
  }

  Step first_;
  Step period_;
  Step year_;
  Trailing level_;
  std::vector<Trailing> seasons_;
};

}  // namespace

void features(const Series& past, double level, const Series& targets, const double* origins,
              const Settings& settings, const Job& job, const Output& out) {
  const std::vector<std::size_t> observed = past.observed_rows();
  if (observed.empty() || targets.size == 0) return;
  const Step first = past.step(observed.front());
  std::vector<double> values(past.step(observed.back()) - first + 1, kMissing);
  for (const std::size_t row : observed) values[past.step(row) - first] = past.y[row];
  const Memory memory(values, first, settings);

  for (std::size_t row = 0; row < targets.size; ++row) {
    if (row % 4096 == 0) job.checkpoint();
    const std::size_t cell = targets.first_row + row;
    Pair pair{static_cast<Step>(origins[cell]), targets.step(row), 0.0};
    pair.slope = memory.steady_slope(pair);
    const double base = out.base[cell] = memory.base(pair);
    const double horizon =
        std::min(std::max(static_cast<double>(pair.step - pair.origin), 1.0), settings.horizon);
    std::size_t column = 0;
    const auto put = [&](double value) {
      out.features[column++ * out.n_rows + cell] = first_known(value, 0.0);
    };
    for (const double value :
         {std::log(horizon), pair.slope * horizon, base, std::asinh(base + level)})
      put(value);
    memory.describe(pair, base, put);
  }
}

}  // namespace foretide::lags
