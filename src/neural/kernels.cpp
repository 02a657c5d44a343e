#include "neural/kernels.h"

#include <algorithm>
#include <array>

#include "neural/pack.h"

#define FORETIDE_UNROLL _Pragma("GCC unroll 16")

namespace foretide::neural {
namespace {

using std::size_t;

// A tile of C, Rows by Packs, stays in registers for the whole inner sum.
template <size_t Bytes, size_t Rows, size_t Packs>
FORETIDE_INLINE void multiply_tile(const Product& p, size_t row, size_t column) {
  using P = Pack<Bytes>;
  const float* a = p.a.data + row * p.a.down;
  const float* b = p.b + column;
  float* c = p.c + row * p.columns + column;
  P sums[Rows][Packs];
  FORETIDE_UNROLL for (size_t i = 0; i < Rows; ++i) {
    FORETIDE_UNROLL for (size_t j = 0; j < Packs; ++j) {
      sums[i][j] = p.start ? P(p.start[row + i]) : P::load(c + i * p.columns + j * P::kSize);
    }
  }
  for (size_t k = 0; k < p.inner; ++k, a += p.a.across, b += p.columns) {
    FORETIDE_UNROLL for (size_t i = 0; i < Rows; ++i) {
      const P factor = a[i * p.a.down];
      FORETIDE_UNROLL for (size_t j = 0; j < Packs; ++j) {
        sums[i][j].v += factor.v * P::load(b + j * P::kSize).v;
      }
    }
  }
  FORETIDE_UNROLL for (size_t i = 0; i < Rows; ++i) {
    FORETIDE_UNROLL for (size_t j = 0; j < Packs; ++j) {
      sums[i][j].store(c + i * p.columns + j * P::kSize);
    }
  }
}

// Takes Rows at a time from `row` on, and leaves the remainder to shorter tiles.
template <size_t Bytes, size_t Rows, size_t Packs>
FORETIDE_INLINE void multiply_rows(const Product& p, size_t row) {
  constexpr size_t kColumns = Packs * Pack<Bytes>::kSize;
  for (; row + Rows <= p.rows; row += Rows) {
    size_t column = 0;
    for (; column + kColumns <= p.columns; column += kColumns) {
      multiply_tile<Bytes, Rows, Packs>(p, row, column);
    }
    if constexpr (kColumns > padded(1)) {
      if (column < p.columns) multiply_tile<Bytes, Rows, Packs / 2>(p, row, column);
    }
  }
  if constexpr (Rows > 1) multiply_rows<Bytes, (Rows > 4 ? 4 : Rows / 2), Packs>(p, row);
}

template <size_t Bytes, size_t Rows>
FORETIDE_INLINE void multiply_lanes_tile(const Strided& a, const float* x, size_t x_step,
                                         size_t inner, float* y) {
  using P = Pack<Bytes>;
  constexpr size_t kPacks = kLanes / P::kSize;
  P sums[Rows * kPacks];
  FORETIDE_UNROLL for (size_t i = 0; i < Rows * kPacks; ++i) sums[i] = P::load(y + i * P::kSize);
  const float* column = a.data;
  for (size_t k = 0; k < inner; ++k, column += a.across, x += x_step) {
    FORETIDE_UNROLL for (size_t i = 0; i < Rows * kPacks; ++i) {
      const size_t lane = i % kPacks * P::kSize;
      sums[i].v += P::load(column + i / kPacks * a.down + lane).v * P::load(x + lane).v;
    }
  }
  FORETIDE_UNROLL for (size_t i = 0; i < Rows * kPacks; ++i) sums[i].store(y + i * P::kSize);
}

// Four lanes of four rows, in two rounds of interleaving.
FORETIDE_INLINE void transpose_square(const float* from, float* to, size_t stride) {
  using Four = Pack<4 * sizeof(float)>;
  using V = Four::Reals;
  const V a = Four::load(from).v;
  const V b = Four::load(from + kLanes).v;
  const V c = Four::load(from + 2 * kLanes).v;
  const V d = Four::load(from + 3 * kLanes).v;
  const auto low = [](V x, V y) { return V{x[0], y[0], x[1], y[1]}; };
  const auto high = [](V x, V y) { return V{x[2], y[2], x[3], y[3]}; };
  Four(low(low(a, c), low(b, d))).store(to);
  Four(high(low(a, c), low(b, d))).store(to + stride);
  Four(low(high(a, c), high(b, d))).store(to + 2 * stride);
  Four(high(high(a, c), high(b, d))).store(to + 3 * stride);
}

}  // namespace

void multiply(const Product& product) {
  simd::dispatch([&](auto width) FORETIDE_KERNEL {
    // The largest tiles that leave registers for the operands. The baseline has no fused
    // multiply-add, and needs more of them.
    constexpr size_t kRows = width() == 64 ? 8 : width() == 32 ? 6 : 2;
    constexpr size_t kPacks = width() == 16 ? 4 : 2;
    const Product local = product;
    multiply_rows<width(), kRows, kPacks>(local, 0);
  });
}

void multiply_lanes(Strided a, const float* x, size_t x_step, size_t inner, Block y) {
  simd::dispatch([&](auto width) FORETIDE_KERNEL {
    constexpr size_t kRows = width() / simd::kBaselineBytes;
    size_t row = 0;
    for (; row + kRows <= y.rows; row += kRows, a.data += kRows * a.down) {
      multiply_lanes_tile<width(), kRows>(a, x, x_step, inner, y.row(row));
    }
    for (; row < y.rows; ++row, a.data += a.down) {
      multiply_lanes_tile<width(), 1>(a, x, x_step, inner, y.row(row));
    }
  });
}

void transpose(ConstBlock x, float* lanes) {
  const size_t stride = padded(x.rows);
  const size_t in_squares = x.rows / 4 * 4;
  for (size_t lane = 0; lane < kLanes; lane += 4) {
    for (size_t row = 0; row < in_squares; row += 4) {
      transpose_square(&x(row, lane), lanes + lane * stride + row, stride);
    }
  }
  if (in_squares == stride) return;
  for (size_t lane = 0; lane < kLanes; ++lane, lanes += stride) {
    for (size_t row = in_squares; row < x.rows; ++row) lanes[row] = x(row, lane);
    std::fill(lanes + x.rows, lanes + stride, 0.0F);
  }
}

void add(const float* x, float* y, size_t n) {
  for_each_pack(n, [=](auto at) FORETIDE_KERNEL { at.add(y, at(x)); });
}

void scale_by(ConstBlock x, Block y) {
  for_each_pack(y.size(),
                [=](auto at) FORETIDE_KERNEL { at.put(y.data, at(y.data) * at(x.data)); });
}

void add_row_products(ConstBlock x, const float* y, size_t y_step, float* sums) {
  simd::dispatch([&](auto width) FORETIDE_KERNEL {
    using P = Pack<width()>;
    for (size_t row = 0; row < x.rows; ++row, y += y_step) {
      P products = 0.0F;
      FORETIDE_UNROLL for (size_t lane = 0; lane < kLanes; lane += P::kSize) {
        products = products + P::load(&x(row, lane)) * P::load(y + lane);
      }
      sums[row] += sum(products);
    }
  });
}

void add_row_sums(ConstBlock x, float* sums) {
  std::array<float, kLanes> ones{};
  ones.fill(1);
  add_row_products(x, ones.data(), 0, sums);
}

double sum_of_squares(const Floats& x) {
  return simd::dispatch([&](auto width) FORETIDE_KERNEL {
    using P = Pack<width()>;
    P sums = 0.0F;
    for (size_t i = 0; i < x.size(); i += P::kSize) sums = sums + P::load(&x[i]) * P::load(&x[i]);
    double total = 0;
    for (size_t i = 0; i < P::kSize; ++i) total += sums.v[i];
    return total;
  });
}

void softmax(Block x) {
  for_each_pack(kLanes, [=](auto at) FORETIDE_KERNEL {
    auto largest = at(x.data);
    for (size_t i = 1; i < x.rows; ++i) largest = max(largest, at(x.row(i)));
    decltype(largest) total = 0.0F;
    for (size_t i = 0; i < x.rows; ++i) {
      at.put(x.row(i), exp(at(x.row(i)) - largest));
      total = total + at(x.row(i));
    }
    const auto share = 1.0F / total;
    for (size_t i = 0; i < x.rows; ++i) at.put(x.row(i), at(x.row(i)) * share);
  });
}

void softmax_backward(ConstBlock y, Block gradient) {
  for_each_pack(kLanes, [=](auto at) FORETIDE_KERNEL {
    auto mean = at(y.data) * at(gradient.data);
    for (size_t i = 1; i < y.rows; ++i) mean = mean + at(y.row(i)) * at(gradient.row(i));
    for (size_t i = 0; i < y.rows; ++i) {
      at.put(gradient.row(i), at(y.row(i)) * (at(gradient.row(i)) - mean));
    }
  });
}

}  // namespace foretide::neural
