// The core's random numbers: xoshiro256++, seeded through SplitMix64. R's generator is not
// thread-safe, and the standard library's distributions differ between compilers.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace foretide {

class Random {
 public:
  // Take `seed` from R and `stream` from a task's index, and no result depends on the threads.
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0) {
    std::uint64_t counter = mix(seed) + stream;
    for (std::uint64_t& word : state_) word = counter = mix(counter);
  }

  std::uint64_t bits() {
    auto& [a, b, c, d] = state_;
    const std::uint64_t result = rotate(a + d, 23) + a;
    const std::uint64_t shifted = b << 17;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = rotate(d, 45);
    return result;
  }

  // In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

  // One of 0 to n - 1.
  std::size_t below(std::size_t n) { return bits() % n; }

  // Marsaglia's polar method, which makes two at a time.
  double normal() {
    has_spare_ = !has_spare_;
    if (!has_spare_) return spare_;
    for (;;) {
      const double u = 2.0 * uniform() - 1.0;
      const double v = 2.0 * uniform() - 1.0;
      const double square = u * u + v * v;
      if (square >= 1.0 || square == 0.0) continue;
      const double scale = std::sqrt(-2.0 * std::log(square) / square);
      spare_ = v * scale;
      return u * scale;
    }
  }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t n = items.size(); n > 1; --n) std::swap(items[n - 1], items[below(n)]);
  }

 private:
  static std::uint64_t rotate(std::uint64_t x, int by) { return (x << by) | (x >> (64 - by)); }

  static std::uint64_t mix(std::uint64_t x) {
    x += 0x9e3779b97f4a7c15;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }

  std::array<std::uint64_t, 4> state_{};
  double spare_ = 0.0;
  bool has_spare_ = false;
};

}  // namespace foretide
