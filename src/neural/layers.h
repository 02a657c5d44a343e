// Layers with hand-derived backward passes. Each takes all its memory when it is made, and belongs
// to one thread. `dx` is the gradient of the loss with respect to `x`.
#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "neural/block.h"
#include "neural/layout.h"

namespace foretide::neural {

// y = W x + b
class Dense {
 public:
  Dense(Layout& layout, const std::string& name, std::size_t inputs, std::size_t outputs,
        double spread);

  const Tensor& weight() const { return weight_; }
  const Tensor& bias() const { return bias_; }

  void forward(const Pass& pass, ConstBlock x, Block y) const;

  // Adds to `dx`, which may have only the first rows of `x`, or none, if the rest are data.
  void backward(const Pass& pass, ConstBlock x, ConstBlock dy, Block dx);

 private:
  Tensor weight_;
  Tensor bias_;
  Floats dy_by_lane_;
};

// A learnt vector for each level of a category.
class Embedding {
 public:
  using Levels = std::array<std::size_t, kLanes>;

  Embedding(Layout& layout, const std::string& name, std::size_t levels, std::size_t size,
            double spread)
      : table_(layout.add(name, size, levels, spread)) {}

  void forward(const Pass& pass, const Levels& levels, Block y) const;
  void backward(const Pass& pass, const Levels& levels, ConstBlock dy) const;

 private:
  Tensor table_;
};

// Zeroes a share of the values in training, and scales the rest up to keep their mean. It keeps a
// mask for each of `uses` places in a pass.
class Dropout {
 public:
  Dropout(double rate, std::size_t uses, std::size_t rows)
      : rate_(rate), masks_(rate > 0 ? uses : 0, rows) {}

  void forward(const Pass& pass, std::size_t use, Block x);
  void backward(const Pass& pass, std::size_t use, Block dx);

 private:
  bool active(const Pass& pass) const { return rate_ > 0 && pass.random != nullptr; }

  double rate_;
  Blocks masks_;
};

}  // namespace foretide::neural
