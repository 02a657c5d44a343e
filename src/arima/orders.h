// The shape of a seasonal ARIMA model, and the polynomials that its coefficients make:
//
//   (1 - ar(B)) (1 - sar(B^s)) (1 - B)^d (1 - B^s)^D y = (1 + ma(B)) (1 + sma(B^s)) e
#pragma once

#include <array>
#include <cstddef>
#include <numeric>
#include <vector>

#include "numeric/simd.h"
#include "numeric/small_matrix.h"

namespace foretide::arima {

// Coefficients are stored factor by factor, in this order.
enum Factor : std::size_t { kAr, kMa, kSeasonalAr, kSeasonalMa };
constexpr std::array<Factor, 4> kFactors{kAr, kMa, kSeasonalAr, kSeasonalMa};

constexpr bool is_moving_average(Factor factor) { return factor == kMa || factor == kSeasonalMa; }

struct Orders {
  std::array<std::size_t, 4> of{};  // p, q, P and Q
  std::size_t period = 1;

  std::size_t first(Factor factor) const {
    return std::accumulate(of.begin(), of.begin() + factor, std::size_t{0});
  }
  std::size_t n_coefficients() const { return first(kSeasonalMa) + of[kSeasonalMa]; }
  std::size_t ar_degree() const { return of[kAr] + period * of[kSeasonalAr]; }
  std::size_t ma_degree() const { return of[kMa] + period * of[kSeasonalMa]; }
};

struct Differencing {
  std::size_t ordinary = 0;
  std::size_t seasonal = 0;
  std::size_t period = 1;

  std::size_t count() const { return ordinary + seasonal; }
  std::size_t degree() const { return ordinary + period * seasonal; }

  // The coefficients of (1 - B)^d (1 - B^s)^D, from lag 0.
  Vector polynomial() const;
  Vector apply(Vector values) const;
};

// The optimiser moves free parameters whose sines are the factors' partial autocorrelations. No
// values put a root inside the unit circle, yet the circle, where a moving average's likelihood
// often peaks, is within reach. And the information about each is near n, whatever its value.
void to_coefficients(const Orders& orders, const Vector& free, Vector& coefficients);

// Whether all roots of one factor, as a polynomial in its own lag, lie outside `radius`.
bool roots_outside(const Orders& orders, const Vector& coefficients, Factor factor, double radius);

// a_j <- (a_j + weight * a_(k-j)) * scale for the first `count`: the Durbin-Levinson step, either
// way.
template <std::size_t Bytes = sizeof(double)>
FORETIDE_INLINE void reflect(simd::Vec<double, Bytes>* a, std::size_t count,
                             const simd::Vec<double, Bytes>& weight,
                             const simd::Vec<double, Bytes>& scale) {
  for (std::size_t low = 0, high = count; low < high--; ++low) {
    const auto a_low = a[low];
    const auto a_high = a[high];
    a[low] = (a_low + weight * a_high) * scale;
    a[high] = (a_high + weight * a_low) * scale;
  }
}

}  // namespace foretide::arima
