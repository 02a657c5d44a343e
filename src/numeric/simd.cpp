#include "numeric/simd.h"

#include <algorithm>

namespace foretide::simd {
namespace {

std::size_t supported_bytes() noexcept {
#ifdef FORETIDE_AVX
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) return 64;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 32;
#endif
  return kBaselineBytes;
}

// Written only between calls from R, when no worker is running.
std::size_t active_bytes = supported_bytes();

}  // namespace

std::size_t vector_bytes() { return active_bytes; }

void limit_vector_bytes(std::size_t bytes) { active_bytes = std::min(bytes, supported_bytes()); }

}  // namespace foretide::simd
