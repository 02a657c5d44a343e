// A stationary ARMA process with unit innovations, a different one in each vector lane.
//
// The filters use Harvey's state: y_t = a_t[0], a_(t+1)[i] = a_t[i+1] + phi[i+1] y_t + theta[i] e.
// docs/arima.md derives what follows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "arima/orders.h"
#include "numeric/simd.h"

namespace foretide::arima {

// An array of vectors that keeps its memory from one evaluation to the next.
class LaneArray {
 public:
  template <std::size_t Bytes>
  FORETIDE_INLINE simd::Vec<double, Bytes>* zeros(std::size_t count) {
    values_.assign(count * Bytes / sizeof(double), 0.0);
    return as<Bytes>();
  }

  template <std::size_t Bytes>
  FORETIDE_INLINE simd::Vec<double, Bytes>* as() {
    return reinterpret_cast<simd::Vec<double, Bytes>*>(values_.data());
  }

  template <std::size_t Bytes>
  FORETIDE_INLINE const simd::Vec<double, Bytes>* as() const {
    return reinterpret_cast<const simd::Vec<double, Bytes>*>(values_.data());
  }

 private:
  simd::Buffer<double> values_;
};

template <std::size_t Bytes>
FORETIDE_INLINE bool all_below(const simd::Vec<double, Bytes>& values, double bound) {
  const auto* lanes = reinterpret_cast<const double*>(&values);
  bool below = true;
  for (std::size_t lane = 0; lane < Bytes / sizeof(double); ++lane) below &= lanes[lane] < bound;
  return below;
}

// A filter whose variances are this near their limits has reached its steady state.
constexpr double kSettled = 1e-9;

class Process {
 public:
  // `extra_degree` leaves room in the arrays for a differencing polynomial.
  void reshape(const Orders& orders, std::size_t extra_degree) {
    orders_ = orders;
    size_ = std::max(orders.ar_degree() + extra_degree, orders.ma_degree() + 1);
    list_lags(kAr, kSeasonalAr, ar_lags_);
    list_lags(kMa, kSeasonalMa, ma_lags_);
  }

  // The length of the state. Each array below is indexed by lag, and is zero up to size() + 1.
  std::size_t size() const { return size_; }
  const std::vector<std::size_t>& ar_lags() const { return ar_lags_; }

  LaneArray phi;         // phi[0] is -1, so that the polynomial is -phi
  LaneArray theta;       // theta[0] is 1
  LaneArray covariance;  // of the state with y_t

  // `coefficients` has one vector for each, in the order of `Factor`.
  template <std::size_t Bytes>
  FORETIDE_INLINE void set(const simd::Vec<double, Bytes>* coefficients) {
    multiply_factors<Bytes>(coefficients, kAr, kSeasonalAr, -1.0, phi.zeros<Bytes>(size_ + 2));
    multiply_factors<Bytes>(coefficients, kMa, kSeasonalMa, 1.0, theta.zeros<Bytes>(size_ + 2));
    const std::size_t order = std::max(orders_.ar_degree(), orders_.ma_degree() + 1);
    autoregression_covariances<Bytes>(order + orders_.ma_degree() + 1);
    state_covariance<Bytes>(order);
  }

 private:
  // The lags from 1 up at which a product of two factors can be other than zero.
  void list_lags(Factor ordinary, Factor seasonal, std::vector<std::size_t>& lags) const {
    lags.clear();
    for (std::size_t season = 0; season <= orders_.of[seasonal]; ++season) {
      for (std::size_t step = 0; step <= orders_.of[ordinary]; ++step) {
        const std::size_t lag = season * orders_.period + step;
        if (lag > (lags.empty() ? 0 : lags.back())) lags.push_back(lag);
      }
    }
  }

  template <std::size_t Bytes>
  FORETIDE_INLINE void multiply_factors(const simd::Vec<double, Bytes>* coefficients,
                                        Factor ordinary, Factor seasonal, double sign,
                                        simd::Vec<double, Bytes>* product) const {
    const auto* by_step = coefficients + orders_.first(ordinary);
    const auto* by_season = coefficients + orders_.first(seasonal);
    product[0] += sign;
    for (std::size_t i = 0; i < orders_.of[ordinary]; ++i) product[i + 1] = by_step[i];
    for (std::size_t j = 0; j < orders_.of[seasonal]; ++j) {
      auto* shifted = product + (j + 1) * orders_.period;
      shifted[0] += by_season[j];
      for (std::size_t i = 0; i < orders_.of[ordinary]; ++i) {
        shifted[i + 1] += sign * by_step[i] * by_season[j];
      }
    }
  }

  // The autocovariances of the AR part alone: Durbin-Levinson run down to the partial
  // autocorrelations, and up again. This is O(p^2), where solving for them would be O(p^3).
  template <std::size_t Bytes>
  FORETIDE_INLINE void autoregression_covariances(std::size_t n_lags) {
    using V = simd::Vec<double, Bytes>;
    const std::size_t p = orders_.ar_degree();
    const V* ar = phi.as<Bytes>();
    const V one = V{} + 1.0;
    V* gamma = gamma_.zeros<Bytes>(n_lags);
    V* a = work_.zeros<Bytes>(std::max(p + 1, n_lags));
    for (const std::size_t lag : ar_lags_) a[lag] = ar[lag];

    V variance = one;
    for (std::size_t k = p; k >= 1; --k) {
      const V scale = 1.0 / (1.0 - a[k] * a[k]);
      variance *= scale;
      reflect<Bytes>(a + 1, k - 1, a[k], scale);
    }
    gamma[0] = variance;
    for (std::size_t k = 1; k <= p; ++k) {
      V sum = a[k] * variance;
      for (std::size_t j = k - 1; j >= 1; --j) sum += a[j] * gamma[k - j];
      gamma[k] = sum;
      variance *= 1.0 - a[k] * a[k];
      const V weight = -a[k];
      reflect<Bytes>(a + 1, k - 1, weight, one);
    }
    for (std::size_t k = p + 1; k < n_lags; ++k) {
      V sum{};
      for (const std::size_t lag : ar_lags_) sum += ar[lag] * gamma[k - lag];
      gamma[k] = sum;
    }
  }

  // Filters those autocovariances by theta(B) theta(1/B), which gives the process's own, and then
  // by the AR polynomial, which takes them to Harvey's state.
  template <std::size_t Bytes>
  FORETIDE_INLINE void state_covariance(std::size_t order) {
    using V = simd::Vec<double, Bytes>;
    const V* ar = phi.as<Bytes>();
    const V* ma = theta.as<Bytes>();
    V* gamma = gamma_.as<Bytes>();
    V* half = work_.as<Bytes>();
    for (std::size_t k = 0; k < order + orders_.ma_degree(); ++k) {
      V sum = gamma[k];
      for (const std::size_t lag : ma_lags_) sum += ma[lag] * gamma[k > lag ? k - lag : lag - k];
      half[k] = sum;
    }
    V* state = covariance.zeros<Bytes>(size_ + 2);
    for (std::size_t k = 0; k < order; ++k) {
      V sum = half[k];
      for (const std::size_t lag : ma_lags_) sum += ma[lag] * half[k + lag];
      state[k] = gamma[k] = sum;
    }
    for (const std::size_t lag : ar_lags_) {
      for (std::size_t k = lag; k < order; ++k) state[k] -= ar[lag] * gamma[k - lag];
    }
  }

  Orders orders_;
  std::size_t size_ = 1;
  std::vector<std::size_t> ar_lags_;
  std::vector<std::size_t> ma_lags_;
  LaneArray gamma_;
  LaneArray work_;
};

}  // namespace foretide::arima
