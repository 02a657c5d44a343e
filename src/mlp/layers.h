// The layers that RealMLP and TabM add to those of neural/layers.h. Each sets the pace of its own
// weights, and `initialise()` gives them their first values.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "neural/layers.h"

namespace foretide::mlp {

using neural::Block;
using neural::Blocks;
using neural::ConstBlock;
using neural::Floats;
using neural::kLanes;
using neural::Layout;
using neural::Pass;
using neural::Tensor;

// Biases, activations and the embeddings of numbers learn at this share of the rate.
constexpr double kSlow = 0.1;

// Each number x becomes kSize learnt mixtures of the waves cos(2 pi f x + phase).
class PeriodicEmbedding {
 public:
  static constexpr std::size_t kWaves = 16;
  static constexpr std::size_t kSize = 3;

  PeriodicEmbedding(Layout& layout, std::size_t numbers);

  void initialise(Floats& weights, Random& random) const;
  void forward(const Pass& pass, ConstBlock x, Block y);
  void backward(const Pass& pass, ConstBlock x, ConstBlock dy);

 private:
  Tensor frequency_;  // These two have a column for each number,
  Tensor phase_;
  Tensor mixture_;  // and this has one for each output.
  Tensor bias_;
  Blocks cosines_;
  Blocks slopes_;  // Of the cosines, by phase.
  Blocks d_phase_;
};

// y = scale x + shift, row by row, with a scale and a shift for each member of an ensemble.
class Adapter {
 public:
  Adapter(Layout& layout, const std::string& name, std::size_t rows, std::size_t members,
          double rate, bool shifted);

  // Random signs make members that share all other weights differ from the start.
  void initialise(Floats& weights, Random* signs) const;
  void forward(const Pass& pass, std::size_t member, ConstBlock x, Block y) const;

  // Turns `gradient` from that of y into that of x.
  void backward(const Pass& pass, std::size_t member, ConstBlock x, Block gradient) const;

 private:
  Tensor scale_;
  std::optional<Tensor> shift_;
};

enum class Curve { kSelu, kMish };

// x + alpha (curve(x) - x), with a learnt alpha for each unit, which can so become linear.
class Activation {
 public:
  Activation(Layout& layout, const std::string& name, std::size_t units, Curve curve);

  void initialise(Floats& weights) const;
  void forward(const Pass& pass, ConstBlock x, Block y);
  void backward(const Pass& pass, Block gradient);

 private:
  Curve curve_;
  Tensor alpha_;
  Blocks bend_;  // curve(x) - x
  Blocks slope_;
};

}  // namespace foretide::mlp
