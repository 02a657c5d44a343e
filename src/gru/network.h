// The encoder and decoder. Each decoder step attends over the encoder's states, gives the context,
// the last value and the step's own inputs to its cells, and reads the next value from a linear
// layer on the new state and all of those.
#pragma once

#include <cstddef>
#include <memory>

#include "gru/attention.h"
#include "gru/cell.h"
#include "neural/loss.h"

namespace foretide::gru {

struct Architecture {
  std::size_t lookback;
  std::size_t horizon;
  std::size_t units;
  std::size_t layers;
  std::size_t n_series;
  std::size_t embedding;
  AttentionKind attention;
  double dropout;
  double teacher_forcing;  // The chance that a training step is given the true last value.
  neural::RegressionLoss loss;
  std::size_t central;  // The output that is the forecast, and is fed back.
};

class Network {
 public:
  // `output_gain` scales the output layer's first weights.
  Network(const Architecture& shape, std::size_t past_inputs, std::size_t future_inputs,
          double output_gain);

  const neural::Layout& layout() const { return layout_; }

  // The caller fills these. The first input of a past step is the value that the decoder carries
  // on.
  neural::Embedding::Levels& series() { return series_; }
  Block past_inputs(std::size_t step) { return past_[step].from(shape_.embedding); }
  Block future_inputs(std::size_t step) { return future_[step].from(inputs_row()); }
  float* target(std::size_t step) { return targets_[step].row(0); }
  float* target_weight(std::size_t step) { return targets_[step].row(1); }
  void clear_inputs();

  void forward(const Pass& pass, std::size_t steps);
  ConstBlock output(std::size_t step) { return outputs_[step]; }
  Attention* attention() { return attention_.get(); }

  // After a forward pass over the whole horizon. Goes backward too if the pass has a gradient.
  neural::LossSum loss(const Pass& pass);

 private:
  // A future step's block has the state, context, last value, embedding and inputs, in that order.
  // The output layer reads it all, and the cells all but the state.
  std::size_t context_rows() const { return attention_ ? shape_.units : 0; }
  std::size_t last_value_row() const { return shape_.units + context_rows(); }
  std::size_t embedding_row() const { return last_value_row() + 1; }
  std::size_t inputs_row() const { return embedding_row() + shape_.embedding; }

  void encode(const Pass& pass);
  void decode(const Pass& pass, std::size_t step);
  void feed_back(const Pass& pass, std::size_t step);
  void decode_backward(const Pass& pass, std::size_t step);
  void encode_backward(const Pass& pass);

  Architecture shape_;
  neural::Layout layout_;
  std::unique_ptr<Attention> attention_;
  neural::Embedding embedding_;
  Blocks past_;
  Blocks future_;
  Stack encoder_;
  Stack decoder_;
  neural::Dropout dropout_;
  neural::Dense head_;
  neural::Embedding::Levels series_{};
  Blocks targets_;
  Blocks outputs_;
  Blocks fed_back_;  // 1 in the lanes where a step's last value was the network's own.
  Blocks d_outputs_;
  Blocks d_future_;
  Blocks embedded_;  // The embedding, and its gradient.
};

}  // namespace foretide::gru
