#include "mlp/layers.h"

#include <cmath>

#include "neural/kernels.h"
#include "neural/pack.h"

#include "numeric/normal.h"

namespace foretide::mlp {
namespace {

using neural::for_each_pack;
using neural::Pack;
using std::size_t;

constexpr float kTurn = 2 * kPi;

template <size_t Bytes>
struct Tangent {
  Pack<Bytes> value;
  Pack<Bytes> slope;
};

template <size_t Bytes>
FORETIDE_INLINE Tangent<Bytes> selu(const Pack<Bytes>& x) {
  constexpr float kScale = 1.05070099F;
  constexpr float kFloor = 1.75809934F;
  const Pack<Bytes> rise = exp(min(x, 0.0F)) * kFloor;
  return {if_negative(x, rise - kFloor, x * kScale), if_negative(x, rise, kScale)};
}

// x tanh(log(1 + e)) with e = exp(x), where the tanh is n / (n + 2) for n = e (e + 2).
template <size_t Bytes>
FORETIDE_INLINE Tangent<Bytes> mish(const Pack<Bytes>& x) {
  const Pack<Bytes> e = exp(min(x, 20.0F));
  const Pack<Bytes> n = e * (e + 2.0F);
  const Pack<Bytes> inverse = 1.0F / (n + 2.0F);
  return {x * (n * inverse), inverse * (n + 4.0F * x * ((n - e) * inverse))};
}

}  // namespace

PeriodicEmbedding::PeriodicEmbedding(Layout& layout, size_t numbers)
    : frequency_(layout.add("waves.frequency", kWaves, numbers, 0)),
      phase_(layout.add("waves.phase", kWaves, numbers, kPi)),
      mixture_(layout.add("waves.weight", kWaves, kSize * numbers, 0.05)),
      bias_(layout.add("waves.bias", kSize * numbers, 1, 1 / std::sqrt(kWaves))),
      cosines_(numbers, kWaves),
      slopes_(numbers, kWaves),
      d_phase_(1, kWaves) {
  for (const Tensor& tensor : {frequency_, phase_, mixture_, bias_}) {
    layout.set_pace(tensor, kSlow, kSlow);
  }
}

// Frequencies move too slowly to reach fine detail in a short run, so they start at sizes from 0.1
// to 10. The mixtures start small, so that a fast wave counts only once the data call for it.
void PeriodicEmbedding::initialise(Floats& weights, Random& random) const {
  frequency_.fill(weights, [&] {
    const double size = 0.1 * std::pow(100, random.uniform());
    return size * random.normal();
  });
}

void PeriodicEmbedding::forward(const Pass& pass, ConstBlock x, Block y) {
  for (size_t i = 0; i < x.rows; ++i) {
    const float* frequency = pass.weights + frequency_.index(0, i);
    const float* phase = pass.weights + phase_.index(0, i);
    const float* numbers = x.row(i);
    float* cosines = cosines_[i].data;
    float* slopes = slopes_[i].data;
    for_each_pack(kWaves * kLanes, [=](auto at) FORETIDE_KERNEL {
      const size_t row = at.offset / kLanes;
      const auto number = decltype(at){at.offset % kLanes}(numbers);
      const auto [cos, sin] = wave(number * frequency[row] + phase[row] * (1 / kTurn));
      at.put(cosines, cos);
      at.put(slopes, 0.0F - sin);
    });
    const neural::Strided mixture{pass.weights + mixture_.index(0, kSize * i), kWaves, 1};
    neural::multiply({kSize, kWaves, kLanes, mixture, cosines, y.row(kSize * i),
                      pass.weights + bias_.index(kSize * i, 0)});
  }
}

void PeriodicEmbedding::backward(const Pass& pass, ConstBlock x, ConstBlock dy) {
  neural::add_row_sums(dy, pass.gradient + bias_.offset);
  const Block d_phase = d_phase_[0];
  for (size_t i = 0; i < x.rows; ++i) {
    for (size_t j = kSize * i; j < kSize * (i + 1); ++j) {
      neural::add_row_products(cosines_[i], dy.row(j), 0, pass.gradient + mixture_.index(0, j));
    }
    const neural::Strided transposed{pass.weights + mixture_.index(0, kSize * i), 1, kWaves};
    clear(d_phase);
    neural::multiply({kWaves, kSize, kLanes, transposed, dy.row(kSize * i), d_phase.data});
    neural::scale_by(slopes_[i], d_phase);
    neural::add_row_sums(d_phase, pass.gradient + phase_.index(0, i));
    float angles[kLanes];
    for (size_t lane = 0; lane < kLanes; ++lane) angles[lane] = kTurn * x(i, lane);
    neural::add_row_products(d_phase, angles, 0, pass.gradient + frequency_.index(0, i));
  }
}

Adapter::Adapter(Layout& layout, const std::string& name, size_t rows, size_t members, double rate,
                 bool shifted)
    : scale_(layout.add(name + ".scale", rows, members, 0)) {
  layout.set_pace(scale_, rate, rate);
  if (!shifted) return;
  shift_ = layout.add(name + ".shift", rows, members, 0);
  layout.set_pace(*shift_, kSlow, 0);
}

void Adapter::initialise(Floats& weights, Random* signs) const {
  scale_.fill(weights, [=] { return signs != nullptr && signs->below(2) == 0 ? -1.0F : 1.0F; });
}

void Adapter::forward(const Pass& pass, size_t member, ConstBlock x, Block y) const {
  const float* scale = pass.weights + scale_.index(0, member);
  const float* shift = shift_ ? pass.weights + shift_->index(0, member) : nullptr;
  for_each_pack(x.size(), [=](auto at) FORETIDE_KERNEL {
    const size_t row = at.offset / kLanes;
    at.put(y.data, at(x.data) * scale[row] + (shift != nullptr ? shift[row] : 0.0F));
  });
}

void Adapter::backward(const Pass& pass, size_t member, ConstBlock x, Block gradient) const {
  neural::add_row_products(gradient, x.data, kLanes, pass.gradient + scale_.index(0, member));
  if (shift_) neural::add_row_sums(gradient, pass.gradient + shift_->index(0, member));
  const float* scale = pass.weights + scale_.index(0, member);
  for_each_pack(x.size(), [=](auto at) FORETIDE_KERNEL {
    at.put(gradient.data, at(gradient.data) * scale[at.offset / kLanes]);
  });
}

Activation::Activation(Layout& layout, const std::string& name, size_t units, Curve curve)
    : curve_(curve),
      alpha_(layout.add(name + ".alpha", units, 1, 0)),
      bend_(1, units),
      slope_(1, units) {
  layout.set_pace(alpha_, kSlow, kSlow);
}

void Activation::initialise(Floats& weights) const {
  alpha_.fill(weights, [] { return 1.0F; });
}

void Activation::forward(const Pass& pass, ConstBlock x, Block y) {
  const float* alphas = pass.weights + alpha_.offset;
  float* bends = bend_[0].data;
  float* slopes = slope_[0].data;
  const bool is_selu = curve_ == Curve::kSelu;
  for_each_pack(x.size(), [=](auto at) FORETIDE_KERNEL {
    const float alpha = alphas[at.offset / kLanes];
    const auto input = at(x.data);
    const auto [value, slope] = is_selu ? selu(input) : mish(input);
    at.put(bends, value - input);
    at.put(slopes, (slope - 1.0F) * alpha + 1.0F);
    at.put(y.data, (value - input) * alpha + input);
  });
}

void Activation::backward(const Pass& pass, Block gradient) {
  neural::add_row_products(gradient, bend_[0].data, kLanes, pass.gradient + alpha_.offset);
  neural::scale_by(slope_[0], gradient);
}

}  // namespace foretide::mlp
