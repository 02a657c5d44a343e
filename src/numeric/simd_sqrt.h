// The square root of each lane. Vector types have no operator for it, and a loop over std::sqrt is
// not vectorised under R's flags, because it may set errno.
#pragma once

#include <cmath>

#include "numeric/simd.h"

#ifdef FORETIDE_AVX
#include <immintrin.h>
#endif

namespace foretide::simd {

#ifdef FORETIDE_AVX
inline void square_root(Vec<double, 16>& x) { x = _mm_sqrt_pd(x); }

__attribute__((target("avx"))) inline void square_root(Vec<double, 32>& x) {
  x = _mm256_sqrt_pd(x);
}

__attribute__((target("avx512f"))) inline void square_root(Vec<double, 64>& x) {
  x = _mm512_maskz_sqrt_pd(0xFF, x);
}
#else
inline void square_root(Vec<double, 16>& x) {
  x = Vec<double, 16>{std::sqrt(x[0]), std::sqrt(x[1])};
}
#endif

}  // namespace foretide::simd
