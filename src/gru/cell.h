#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "neural/layers.h"

namespace foretide::gru {

using neural::Block;
using neural::Blocks;
using neural::ConstBlock;
using neural::Pass;

// One layer of gated recurrent units, unrolled over `steps`. From the input x and the state h:
//
//   r = sigmoid(W_r x + U_r h)    z = sigmoid(W_z x + U_z h)    n = tanh(W_n x + r * U_n h)
//
// and the next state is (1 - z) * n + z * h. Each product has a bias of its own.
class Cell {
 public:
  Cell(neural::Layout& layout, const std::string& name, std::size_t inputs, std::size_t units,
       std::size_t steps);

  // The state before `step`. The caller sets the first.
  Block state(std::size_t step) { return states_[step]; }

  // The gradient of the latest state that backward() has not yet passed. Callers add to it.
  Block d_state() { return d_state_.all(); }

  void forward(const Pass& pass, std::size_t step, ConstBlock x);
  void backward(const Pass& pass, std::size_t step, ConstBlock x, Block dx);

 private:
  std::size_t units_;
  neural::Dense from_input_;
  neural::Dense from_state_;
  Blocks states_;
  Blocks gates_;    // For each step: r, z, n and U_n h.
  Blocks scratch_;  // The three products with x, and those with h, or their gradients.
  Blocks d_state_;
};

// Cells in layers, each reading the state of the one below through dropout.
class Stack {
 public:
  Stack(neural::Layout& layout, const std::string& name, std::size_t inputs, std::size_t units,
        std::size_t layers, std::size_t steps, double dropout);

  std::vector<Cell>& cells() { return cells_; }
  Cell& top() { return cells_.back(); }

  void forward(const Pass& pass, std::size_t step, ConstBlock x);
  void backward(const Pass& pass, std::size_t step, ConstBlock x, Block dx);

 private:
  std::size_t link(std::size_t step, std::size_t layer) const {
    return step * (cells_.size() - 1) + layer - 1;
  }

  std::vector<Cell> cells_;
  neural::Dropout dropout_;
  Blocks links_;  // The input of each upper layer at each step.
  Blocks d_link_;
};

}  // namespace foretide::gru
