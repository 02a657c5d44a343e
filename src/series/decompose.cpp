#include "series/decompose.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace foretide {
namespace {

Vector centred_observations(const Vector& y) {
  Vector values;
  std::copy_if(y.begin(), y.end(), std::back_inserter(values),
               [](double value) { return !std::isnan(value); });
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / values.size();
  for (double& value : values) value -= mean;
  return values;
}

Vector interpolated(Vector y) {
  for (std::size_t left = 0, right = 1; right < y.size(); ++right) {
    if (std::isnan(y[right])) continue;
    for (std::size_t t = left + 1; t < right; ++t) {
      y[t] = y[left] + (y[right] - y[left]) * (t - left) / (right - left);
    }
    left = right;
  }
  return y;
}

Vector moving_average(const Vector& y, std::size_t window) {
  Vector averages(y.size() - window + 1);
  double sum = std::accumulate(y.data(), y.data() + window - 1, 0.0);
  for (std::size_t t = 0; t < averages.size(); ++t) {
    sum += y[t + window - 1];
    averages[t] = sum / window;
    sum -= y[t];
  }
  return averages;
}

// A local mean or line at `at`, through the nearest `window` points with tricube weights.
double loess_at(const Vector& y, std::int64_t at, std::int64_t window, bool linear) {
  const auto n = static_cast<std::int64_t>(y.size());
  const std::int64_t used = std::min(window, n);
  const std::int64_t first = std::clamp<std::int64_t>(at - used / 2, 0, n - used);
  const std::int64_t reach = std::max(at - first, first + used - 1 - at) + (window - used) / 2;
  const double per_step = 1.0 / std::max<std::int64_t>(reach, 1);
  double total = 0.0, sum_x = 0.0, sum_xx = 0.0, sum_y = 0.0, sum_xy = 0.0;
  for (std::int64_t t = first; t < first + used; ++t) {
    const double x = (t - at) * per_step;
    const double closeness = 1.0 - std::abs(x * x * x);
    const double weight = closeness * closeness * closeness;
    total += weight;
    sum_x += weight * x;
    sum_xx += weight * x * x;
    sum_y += weight * y[t];
    sum_xy += weight * x * y[t];
  }
  const double spread = total * sum_xx - sum_x * sum_x;
  return linear && spread > 1e-9 ? (sum_y * sum_xx - sum_x * sum_xy) / spread : sum_y / total;
}

// A smooth this wide barely bends in a tenth of its window, so the points between are interpolated.
Vector local_lines(const Vector& y, std::size_t window) {
  Vector smooth(y.size(), std::nan(""));
  const std::size_t stride = (window + 9) / 10;
  for (std::size_t t = 0; t < y.size(); t += stride) smooth[t] = loess_at(y, t, window, true);
  smooth.back() = loess_at(y, y.size() - 1, window, true);
  return interpolated(smooth);
}

constexpr std::size_t kSeasonWindow = 11;

// Smooths each position in the season across the years, then takes out any trend that came along.
Vector smooth_season(const Vector& detrended, std::size_t period) {
  Vector cycle(detrended.size() + 2 * period);
  Vector across;
  for (std::size_t phase = 0; phase < period; ++phase) {
    across.clear();
    for (std::size_t t = phase; t < detrended.size(); t += period) across.push_back(detrended[t]);
    for (std::size_t i = 0; i < across.size() + 2; ++i) {
      cycle[i * period + phase] =
          loess_at(across, static_cast<std::int64_t>(i) - 1, kSeasonWindow, false);
    }
  }
  Vector season = local_lines(
      moving_average(moving_average(moving_average(cycle, period), period), 3), period | 1U);
  for (std::size_t t = 0; t < season.size(); ++t) season[t] = cycle[t + period] - season[t];
  return season;
}

Vector minus(Vector a, const Vector& b) {
  for (std::size_t t = 0; t < a.size(); ++t) a[t] -= b[t];
  return a;
}

double squares_about_mean(const Vector& y) {
  const Vector values = centred_observations(y);
  return dot(values, values);
}

}  // namespace

Vector fill_gaps(const Vector& y, std::size_t period) {
  Vector filled = interpolated(y);
  if (period < 2 || y.size() < 2 * period || centred_observations(y).size() == y.size()) {
    return filled;
  }
  // The pattern is measured against a level that itself depends on the filling, so both are
  // refined.
  for (int round = 0; round < 3; ++round) {
    const Vector level = moving_average(filled, period);
    Vector sums(period, 0.0), counts(period, 0.0), season(y.size());
    for (std::size_t t = 0; t < y.size(); ++t) {
      if (std::isnan(y[t])) continue;
      sums[t % period] += y[t] - level[std::min(t - std::min(t, period / 2), level.size() - 1)];
      counts[t % period] += 1.0;
    }
    for (std::size_t t = 0; t < y.size(); ++t) {
      season[t] = sums[t % period] / std::max(counts[t % period], 1.0);
    }
    filled = interpolated(minus(y, season));
    for (std::size_t t = 0; t < y.size(); ++t) filled[t] += season[t];
  }
  return filled;
}

double seasonal_strength(const Vector& y, std::size_t period) {
  const Vector filled = fill_gaps(y, period);
  const auto trend_window =
      static_cast<std::size_t>(std::ceil(1.5 * period / (1.0 - 1.5 / kSeasonWindow)));
  Vector trend(y.size(), 0.0), season;
  for (int round = 0; round < 2; ++round) {
    season = smooth_season(minus(filled, trend), period);
    trend = local_lines(minus(filled, season), trend_window | 1U);
  }
  const Vector detrended = minus(y, trend);
  const double variation = squares_about_mean(detrended);
  // A straight line leaves only rounding error, whose pattern means nothing.
  if (!(variation > 1e-18 * squares_about_mean(y))) return 0.0;
  return std::max(0.0, 1.0 - squares_about_mean(minus(detrended, season)) / variation);
}

double kpss_statistic(const Vector& y) {
  const Vector errors = centred_observations(y);
  const auto n = static_cast<double>(errors.size());
  const auto n_lags = static_cast<std::size_t>(3.0 * std::sqrt(n) / 13.0);
  double running = 0.0;
  double running_squares = 0.0;
  for (const double error : errors) {
    running += error;
    running_squares += running * running;
  }
  // Bartlett's estimate of the long-run variance is the mean square of moving sums, which is O(n).
  double window_sum = 0.0;
  double long_run = 0.0;
  for (std::size_t t = 0; t < errors.size() + n_lags; ++t) {
    if (t < errors.size()) window_sum += errors[t];
    if (t > n_lags) window_sum -= errors[t - n_lags - 1];
    long_run += window_sum * window_sum / (n_lags + 1);
  }
  return running_squares / (n * long_run);
}

}  // namespace foretide
