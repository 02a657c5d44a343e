#include "arima/differencing.h"

#include <algorithm>
#include <cmath>

#include "series/decompose.h"

namespace foretide::arima {
namespace {

constexpr double kStrongSeason = 0.64;  // the usual threshold, as in forecast::nsdiffs()
constexpr double kKpssAtFivePercent = 0.463;

// Has unit norm, or is zero if the regressors explain everything.
Vector regression_residual(const Grid& grid, const Settings& settings, const Job& job) {
  const Sample sample(grid, {}, true, settings.drift.value_or(false), job);
  Vector residual = sample.columns().back();
  for (std::size_t t = 0; t < residual.size(); ++t) {
    if (std::isnan(grid.y[t])) residual[t] = kMissing;
  }
  return residual;
}

// Differences of the residual that vary by less than this are rounding error.
bool varies(const Vector& y) {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const double value : y) {
    low = value < low ? value : low;
    high = value > high ? value : high;
  }
  return high - low > 1e-12;
}

}  // namespace

Differencing choose_differencing(const Grid& grid, const Settings& settings, const Job& job) {
  const std::size_t period = settings.period;
  Differencing chosen{settings.differences.least, settings.seasonal_differences.least, period};
  if (settings.differences.is_fixed() && settings.seasonal_differences.is_fixed()) return chosen;

  const Vector residual = regression_residual(grid, settings, job);
  if (!settings.seasonal_differences.is_fixed() && grid.n_observed > 2 * period &&
      varies(residual) && seasonal_strength(residual, period) > kStrongSeason) {
    chosen.seasonal = 1;
  }
  // A drift that the user asked for would not survive a second difference.
  const std::size_t most_in_all = settings.drift.value_or(false) ? 1 : 3;
  for (; chosen.ordinary < settings.differences.most && chosen.count() < most_in_all;
       ++chosen.ordinary) {
    const Vector differenced = chosen.apply(residual);
    if (!varies(differenced) || !(kpss_statistic(differenced) > kKpssAtFivePercent)) break;
  }
  return chosen;
}

}  // namespace foretide::arima
