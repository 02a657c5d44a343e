// The Kalman filter for an integrated process with gaps, at O(r^2) a step. The covariances are
// kept here and the mean by the caller, so that many paths can share them.
#pragma once

#include <cstddef>

#include "arima/process.h"

namespace foretide::arima {

class Kalman {
 public:
  Process& process() { return process_; }
  std::size_t size() const { return size_; }

  // Call once process() is set. `differencing` is from Differencing::polynomial().
  template <std::size_t Bytes>
  FORETIDE_INLINE void start(const Vector& differencing) {
    using V = simd::Vec<double, Bytes>;
    size_ = process_.size();
    settled_ = false;
    gain_.zeros<Bytes>(size_ + 2);
    column_.zeros<Bytes>(size_ + 2);
    best_gain_.zeros<Bytes>(size_ + 2);
    apply_autoregression<Bytes>(differencing, -1.0, integrated_.zeros<Bytes>(size_ + 2));

    // The stationary covariance solves P = T P T' + theta theta', from its last row up.
    const V* phi = process_.phi.as<Bytes>() + 1;
    const V* theta = process_.theta.as<Bytes>();
    const V* with_y = process_.covariance.as<Bytes>();
    V* row = covariance_.zeros<Bytes>(size_ * (size_ + 1) / 2) + size_ * (size_ + 1) / 2;
    for (std::size_t i = size_; i-- > 0;) {
      const V* below = row;
      row -= size_ - i;
      for (std::size_t j = i; j < size_; ++j) {
        row[j - i] = theta[i] * theta[j] + phi[j] * (phi[i] * with_y[0] + with_y[i + 1]) +
                     phi[i] * with_y[j + 1];
        if (j + 1 < size_) row[j - i] += below[j - i];
      }
    }
  }

  // Of the value at this step.
  template <std::size_t Bytes>
  FORETIDE_INLINE const simd::Vec<double, Bytes>& variance() const {
    return covariance_.as<Bytes>()[0];
  }

  // One of these three moves the covariances on by a step, and sets the gain for update_mean().
  template <std::size_t Bytes>
  FORETIDE_INLINE void observe() {
    if (settled_) return;
    take_first_column<Bytes>(gain_.as<Bytes>());
    shift_covariance<Bytes, false>(gain_.as<Bytes>());
    settled_ = is_settled<Bytes>();
    if (settled_) settle<Bytes>();
  }

  template <std::size_t Bytes>
  FORETIDE_INLINE void skip() {
    auto* gain = gain_.as<Bytes>();
    for (std::size_t i = 0; i <= size_; ++i) gain[i] = -integrated_.as<Bytes>()[i];
    update_with_other_gain<Bytes>();
  }

  // `revealed` is from UnknownStart::reveal().
  template <std::size_t Bytes>
  FORETIDE_INLINE void reveal(const Vector& revealed) {
    apply_autoregression<Bytes>(revealed, 1.0, gain_.zeros<Bytes>(size_ + 2));
    update_with_other_gain<Bytes>();
  }

  // `state` has size() + 1 elements, the last zero. After skip(), pass its own first as `value`.
  template <std::size_t Bytes>
  FORETIDE_INLINE void update_mean(simd::Vec<double, Bytes>* state,
                                   const simd::Vec<double, Bytes>& value) {
    const auto y = value;
    const auto error = y - state[0];
    const auto* phi = integrated_.as<Bytes>();
    const auto* gain = gain_.as<Bytes>();
    for (std::size_t i = 1; i <= size_; ++i) state[i - 1] = state[i] + phi[i] * y + gain[i] * error;
  }

 private:
  // Adds `sign` times the product of the AR polynomial and `polynomial` to `product`.
  template <std::size_t Bytes>
  FORETIDE_INLINE void apply_autoregression(const Vector& polynomial, double sign,
                                            simd::Vec<double, Bytes>* product) {
    const auto* phi = process_.phi.as<Bytes>();
    for (std::size_t i = 0; i < polynomial.size(); ++i) {
      if (polynomial[i] == 0.0) continue;
      product[i] += sign * polynomial[i];
      for (const std::size_t lag : process_.ar_lags()) {
        product[i + lag] -= sign * polynomial[i] * phi[lag];
      }
    }
  }

  // Copies the state's covariance with the value, and gives the best gain, which is proportional.
  template <std::size_t Bytes>
  FORETIDE_INLINE void take_first_column(simd::Vec<double, Bytes>* best_gain) {
    const auto* first_row = covariance_.as<Bytes>();
    const auto precision = 1.0 / first_row[0];
    auto* column = column_.as<Bytes>();
    for (std::size_t i = 0; i < size_; ++i) {
      column[i] = first_row[i];
      best_gain[i] = first_row[i] * precision;
    }
    best_gain[size_] = simd::Vec<double, Bytes>{};
  }

  // Any gain but the best adds the outer product of the difference to the covariance.
  template <std::size_t Bytes>
  FORETIDE_INLINE void update_with_other_gain() {
    take_first_column<Bytes>(best_gain_.as<Bytes>());
    shift_covariance<Bytes, true>(best_gain_.as<Bytes>());
    settled_ = false;
  }

  template <std::size_t Bytes, bool OtherGain>
  FORETIDE_INLINE void shift_covariance(const simd::Vec<double, Bytes>* best_gain) {
    using V = simd::Vec<double, Bytes>;
    const V* theta = process_.theta.as<Bytes>();
    const V* column = column_.as<Bytes>();
    const V* gain = gain_.as<Bytes>();
    const std::size_t size = size_;
    V* row = covariance_.as<Bytes>();
    for (std::size_t i = 0; i < size; ++i) {
      V* below = row + (size - i);
      const V theta_i = theta[i];
      const V gain_i = best_gain[i + 1];
      const V excess_i = (gain_i - gain[i + 1]) * column[0];
      for (std::size_t j = i; j + 1 < size; ++j) {
        V next = below[j - i] + theta_i * theta[j] - gain_i * column[j + 1];
        if constexpr (OtherGain) next += excess_i * (best_gain[j + 1] - gain[j + 1]);
        row[j - i] = next;
      }
      below[-1] = theta_i * theta[size - 1];
      if constexpr (OtherGain) below[-1] -= excess_i * gain[size];
      row = below;
    }
  }

  // The covariance falls to theta theta'. The gain in use is a step older, so it is checked too.
  // Beside a unit root, rounding can take it below that limit, from where it would diverge.
  template <std::size_t Bytes>
  FORETIDE_INLINE bool is_settled() {
    using V = simd::Vec<double, Bytes>;
    const V* theta = process_.theta.as<Bytes>();
    const V* row = covariance_.as<Bytes>();
    V excess = column_.as<Bytes>()[0] - 1.0;
    if (!all_below<Bytes>(excess, kSettled)) return false;
    if (all_below<Bytes>(excess, -kSettled)) return true;
    for (std::size_t i = 0; i < size_; row += size_ - i, ++i)
      excess += row[0] - theta[i] * theta[i];
    return all_below<Bytes>(excess, kSettled);
  }

  template <std::size_t Bytes>
  FORETIDE_INLINE void settle() {
    const auto* theta = process_.theta.as<Bytes>();
    auto* cell = covariance_.as<Bytes>();
    for (std::size_t i = 0; i < size_; ++i) {
      gain_.as<Bytes>()[i] = theta[i];
      for (std::size_t j = i; j < size_; ++j) *cell++ = theta[i] * theta[j];
    }
  }

  Process process_;
  std::size_t size_ = 0;
  bool settled_ = false;
  LaneArray integrated_;  // as Process::phi, with the differencing multiplied in
  LaneArray covariance_;  // the upper triangle, row by row
  LaneArray column_;
  LaneArray gain_;
  LaneArray best_gain_;
};

}  // namespace foretide::arima
