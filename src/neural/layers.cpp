#include "neural/layers.h"

#include <cstdint>

#include "neural/kernels.h"
#include "neural/pack.h"

namespace foretide::neural {

using std::size_t;

Dense::Dense(Layout& layout, const std::string& name, size_t inputs, size_t outputs, double spread)
    : weight_(layout.add(name + ".weight", outputs, inputs, spread)),
      bias_(layout.add(name + ".bias", outputs, 1, spread)),
      dy_by_lane_(kLanes * padded(outputs)) {}

void Dense::forward(const Pass& pass, ConstBlock x, Block y) const {
  const Strided weight{pass.weights + weight_.offset, 1, weight_.stride()};
  multiply({y.rows, x.rows, kLanes, weight, x.data, y.data, pass.weights + bias_.offset});
}

void Dense::backward(const Pass& pass, ConstBlock x, ConstBlock dy, Block dx) {
  const size_t stride = weight_.stride();
  const Strided transposed_weight{pass.weights + weight_.offset, stride, 1};
  multiply({dx.rows, dy.rows, kLanes, transposed_weight, dy.data, dx.data});

  const float* by_lane = dy_by_lane_.data();
  transpose(dy, dy_by_lane_.data());
  multiply({x.rows, kLanes, stride, {x.data, kLanes, 1}, by_lane, pass.gradient + weight_.offset});
  const float one = 1;
  multiply({1, kLanes, stride, {&one, 0, 0}, by_lane, pass.gradient + bias_.offset});
}

void Embedding::forward(const Pass& pass, const Levels& levels, Block y) const {
  for (size_t row = 0; row < table_.rows; ++row) {
    for (size_t lane = 0; lane < kLanes; ++lane) {
      y(row, lane) = pass.weights[table_.index(row, levels[lane])];
    }
  }
}

void Embedding::backward(const Pass& pass, const Levels& levels, ConstBlock dy) const {
  for (size_t row = 0; row < table_.rows; ++row) {
    for (size_t lane = 0; lane < kLanes; ++lane) {
      pass.gradient[table_.index(row, levels[lane])] += dy(row, lane);
    }
  }
}

void Dropout::forward(const Pass& pass, size_t use, Block x) {
  if (!active(pass)) return;
  const Block mask = masks_[use];
  const float rate = rate_ * pass.restraint;
  const float factor = 1 / (1 - rate);
  const auto seed = static_cast<std::uint32_t>(pass.random->bits());
  for_each_pack(x.size(), [=](auto at) FORETIDE_KERNEL {
    at.put(mask.data, if_negative(uniform(at, seed) - rate, 0.0F, factor));
    at.put(x.data, at(x.data) * at(mask.data));
  });
}

void Dropout::backward(const Pass& pass, size_t use, Block dx) {
  if (active(pass)) scale_by(masks_[use], dx);
}

}  // namespace foretide::neural
