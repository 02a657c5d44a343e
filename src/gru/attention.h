#pragma once

#include <cstddef>
#include <memory>

#include "gru/cell.h"

namespace foretide::gru {

enum class AttentionKind { kMultiplicative, kAdditive, kNone };

// At each step the decoder scores the encoder's states (the memory) against its own (the query).
// The context is the mean of the memory, weighted by the softmax of the scores. Kinds of attention
// differ only in the score.
class Attention {
 public:
  Attention(std::size_t units, std::size_t lookback, std::size_t horizon);
  virtual ~Attention() = default;

  // The top cells of both stacks must outlive the pass.
  void begin(const Pass& pass, Cell& encoder, Cell& decoder);
  void forward(const Pass& pass, std::size_t step, Block context);

  // Adds to the decoder's d_state(), which must by now be that of the state before `step`.
  void backward(const Pass& pass, std::size_t step, ConstBlock d_context);

  // Once every step has gone backward, adds the gradient of one place in the memory to the
  // encoder's d_state().
  void backward_memory(const Pass& pass, std::size_t place);

  // A row for each place in the memory.
  ConstBlock weights(std::size_t step) { return weights_[step]; }

 protected:
  virtual void prepare(const Pass& /*pass*/) {}
  virtual void score(const Pass& pass, std::size_t step, Block scores) = 0;
  virtual void score_backward(const Pass& pass, std::size_t step, Block d_query) = 0;
  virtual void score_backward_memory(const Pass& pass, std::size_t place, Block d_memory) = 0;

  Block memory(std::size_t place) { return encoder_->state(place + 1); }
  Block query(std::size_t step) { return decoder_->state(step); }

  // Each of these works on a run of consecutive states, in each lane. The first adds the product of
  // `x` with each state to a row of `y`. The second adds the states to `y`, with `n` weights.
  void dot_each(ConstBlock first, ConstBlock x, Block y) const;
  void blend(ConstBlock first, const float* weights, std::size_t apart, std::size_t n,
             Block y) const;

  std::size_t units_;
  std::size_t lookback_;
  std::size_t horizon_;
  Blocks d_scores_;

 private:
  Cell* encoder_ = nullptr;
  Cell* decoder_ = nullptr;
  Blocks weights_;
  Blocks d_contexts_;
};

// Null for AttentionKind::kNone.
std::unique_ptr<Attention> make_attention(AttentionKind kind, neural::Layout& layout,
                                          std::size_t units, std::size_t lookback,
                                          std::size_t horizon);

}  // namespace foretide::gru
