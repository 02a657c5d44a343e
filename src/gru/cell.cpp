#include "gru/cell.h"

#include <cmath>

#include "neural/kernels.h"
#include "neural/pack.h"

namespace foretide::gru {

using neural::for_each_pack;
using std::size_t;

Cell::Cell(neural::Layout& layout, const std::string& name, size_t inputs, size_t units,
           size_t steps)
    : units_(units),
      from_input_(layout, name + ".input", inputs, 3 * units, 1 / std::sqrt(units)),
      from_state_(layout, name + ".state", units, 3 * units, 1 / std::sqrt(units)),
      states_(steps + 1, units),
      gates_(steps, 4 * units),
      scratch_(2, 3 * units),
      d_state_(1, units) {}

void Cell::forward(const Pass& pass, size_t step, ConstBlock x) {
  from_input_.forward(pass, x, scratch_[0]);
  from_state_.forward(pass, states_[step], scratch_[1]);
  const size_t size = units_ * neural::kLanes;
  const float* wx = scratch_[0].data;
  const float* uh = scratch_[1].data;
  const float* state = states_[step].data;
  float* next = states_[step + 1].data;
  float* gates = gates_[step].data;
  // Two loops, since one would wait on its own long chain of results.
  for_each_pack(2 * size,
                [=](auto at) FORETIDE_KERNEL { at.put(gates, sigmoid(at(wx) + at(uh))); });
  for_each_pack(size, [=](auto at) FORETIDE_KERNEL {
    const auto recalled = at(uh + 2 * size);
    const auto n = tanh(at(wx + 2 * size) + at(gates) * recalled);
    at.put(gates + 2 * size, n);
    at.put(gates + 3 * size, recalled);
    at.put(next, n + at(gates + size) * (at(state) - n));
  });
}

void Cell::backward(const Pass& pass, size_t step, ConstBlock x, Block dx) {
  const size_t size = units_ * neural::kLanes;
  const float* gates = gates_[step].data;
  const float* state = states_[step].data;
  float* d_wx = scratch_[0].data;
  float* d_uh = scratch_[1].data;
  float* dh = d_state().data;
  for_each_pack(size, [=](auto at) FORETIDE_KERNEL {
    const auto r = at(gates);
    const auto z = at(gates + size);
    const auto n = at(gates + 2 * size);
    const auto renewed = at(dh) * (1.0F - z);
    const auto dn = renewed * (1.0F - n * n);
    const auto dz = renewed * z * (at(state) - n);
    const auto dr = dn * r * (1.0F - r) * at(gates + 3 * size);
    at.put(dh, at(dh) * z);
    at.put(d_wx, dr);
    at.put(d_uh, dr);
    at.put(d_wx + size, dz);
    at.put(d_uh + size, dz);
    at.put(d_wx + 2 * size, dn);
    at.put(d_uh + 2 * size, dn * r);
  });
  from_input_.backward(pass, x, scratch_[0], dx);
  from_state_.backward(pass, states_[step], scratch_[1], d_state());
}

Stack::Stack(neural::Layout& layout, const std::string& name, size_t inputs, size_t units,
             size_t layers, size_t steps, double dropout)
    : dropout_(dropout, steps * (layers - 1), units),
      links_(steps * (layers - 1), units),
      d_link_(1, units) {
  cells_.reserve(layers);
  for (size_t layer = 0; layer < layers; ++layer) {
    cells_.emplace_back(layout, name + std::to_string(layer + 1), layer == 0 ? inputs : units,
                        units, steps);
  }
}

void Stack::forward(const Pass& pass, size_t step, ConstBlock x) {
  cells_[0].forward(pass, step, x);
  for (size_t layer = 1; layer < cells_.size(); ++layer) {
    const Block input = links_[link(step, layer)];
    copy(cells_[layer - 1].state(step + 1), input);
    dropout_.forward(pass, link(step, layer), input);
    cells_[layer].forward(pass, step, input);
  }
}

void Stack::backward(const Pass& pass, size_t step, ConstBlock x, Block dx) {
  const Block d_input = d_link_.all();
  for (size_t layer = cells_.size() - 1; layer > 0; --layer) {
    clear(d_input);
    cells_[layer].backward(pass, step, links_[link(step, layer)], d_input);
    dropout_.backward(pass, link(step, layer), d_input);
    add(d_input, cells_[layer - 1].d_state());
  }
  cells_[0].backward(pass, step, x, dx);
}

}  // namespace foretide::gru
