#include "gru/network.h"

#include <cmath>

#include "neural/kernels.h"

namespace foretide::gru {

using neural::kLanes;
using std::size_t;

Network::Network(const Architecture& shape, size_t past_inputs, size_t future_inputs,
                 double output_gain)
    : shape_(shape),
      attention_(
          make_attention(shape.attention, layout_, shape.units, shape.lookback, shape.horizon)),
      embedding_(layout_, "embedding", shape.n_series, shape.embedding, 0.1),
      past_(shape.lookback, shape.embedding + past_inputs),
      future_(shape.horizon, inputs_row() + future_inputs),
      encoder_(layout_, "encoder", past_.rows(), shape.units, shape.layers, shape.lookback,
               shape.dropout),
      decoder_(layout_, "decoder", future_.rows() - shape.units, shape.units, shape.layers,
               shape.horizon, shape.dropout),
      dropout_(shape.dropout, shape.horizon, shape.units),
      head_(layout_, "output", future_.rows(), shape.loss.outputs(),
            output_gain / std::sqrt(future_.rows())),
      targets_(shape.horizon, 2),
      outputs_(shape.horizon, shape.loss.outputs()),
      fed_back_(shape.horizon, 1),
      d_outputs_(shape.horizon, shape.loss.outputs()),
      d_future_(1, inputs_row()),
      embedded_(2, shape.embedding) {}

void Network::clear_inputs() {
  clear(past_.all());
  clear(targets_.all());
  for (size_t step = 0; step < shape_.horizon; ++step) clear(future_inputs(step));
}

void Network::forward(const Pass& pass, size_t steps) {
  embedding_.forward(pass, series_, embedded_[0]);
  encode(pass);
  for (size_t step = 0; step < steps; ++step) decode(pass, step);
}

void Network::encode(const Pass& pass) {
  for (size_t step = 0; step < shape_.lookback; ++step) {
    copy(embedded_[0], past_[step]);
    encoder_.forward(pass, step, past_[step]);
  }
  for (size_t layer = 0; layer < shape_.layers; ++layer) {
    copy(encoder_.cells()[layer].state(shape_.lookback), decoder_.cells()[layer].state(0));
  }
  if (attention_) attention_->begin(pass, encoder_.top(), decoder_.top());
}

void Network::decode(const Pass& pass, size_t step) {
  const size_t units = shape_.units;
  const Block x = future_[step];
  if (attention_) attention_->forward(pass, step, x.slice(units, units));
  feed_back(pass, step);
  copy(embedded_[0], x.from(embedding_row()));
  decoder_.forward(pass, step, x.from(units));
  copy(decoder_.top().state(step + 1), x);
  dropout_.forward(pass, step, x.head(units));
  head_.forward(pass, x, outputs_[step]);
}

void Network::feed_back(const Pass& pass, size_t step) {
  const Block last = future_[step].slice(last_value_row(), 1);
  if (step == 0) return copy(past_inputs(shape_.lookback - 1).head(1), last);
  const bool teaching = pass.random != nullptr && shape_.teacher_forcing > 0;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const bool forced = teaching && target_weight(step - 1)[lane] > 0 &&
                        pass.random->uniform() < shape_.teacher_forcing;
    last(0, lane) = forced ? target(step - 1)[lane] : outputs_[step - 1](shape_.central, lane);
    fed_back_[step](0, lane) = forced ? 0.0F : 1.0F;
  }
}

neural::LossSum Network::loss(const Pass& pass) {
  neural::LossSum sum;
  for (size_t step = 0; step < shape_.horizon; ++step) {
    sum += shape_.loss(outputs_[step], target(step), target_weight(step), d_outputs_[step]);
  }
  if (pass.gradient == nullptr) return sum;
  clear(embedded_[1]);
  for (Cell& cell : decoder_.cells()) clear(cell.d_state());
  for (size_t step = shape_.horizon; step-- > 0;) decode_backward(pass, step);
  encode_backward(pass);
  embedding_.backward(pass, series_, embedded_[1]);
  return sum;
}

void Network::decode_backward(const Pass& pass, size_t step) {
  const size_t units = shape_.units;
  const Block x = future_[step];
  const Block dx = d_future_.all();
  clear(dx);
  head_.backward(pass, x, d_outputs_[step], dx);
  dropout_.backward(pass, step, dx.head(units));
  add(dx.head(units), decoder_.top().d_state());
  decoder_.backward(pass, step, x.from(units), dx.from(units));
  add(dx.from(embedding_row()), embedded_[1]);
  if (attention_) attention_->backward(pass, step, dx.slice(units, units));
  if (step == 0) return;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    d_outputs_[step - 1](shape_.central, lane) +=
        fed_back_[step](0, lane) * dx(last_value_row(), lane);
  }
}

void Network::encode_backward(const Pass& pass) {
  for (size_t layer = 0; layer < shape_.layers; ++layer) {
    copy(decoder_.cells()[layer].d_state(), encoder_.cells()[layer].d_state());
  }
  for (size_t step = shape_.lookback; step-- > 0;) {
    if (attention_) attention_->backward_memory(pass, step);
    encoder_.backward(pass, step, past_[step], embedded_[1]);
  }
}

}  // namespace foretide::gru
