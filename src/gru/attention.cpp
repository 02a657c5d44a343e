#include "gru/attention.h"

#include <cmath>

#include "neural/kernels.h"
#include "neural/pack.h"

namespace foretide::gru {

using neural::for_each_pack;
using neural::kLanes;
using std::size_t;

Attention::Attention(size_t units, size_t lookback, size_t horizon)
    : units_(units),
      lookback_(lookback),
      horizon_(horizon),
      d_scores_(horizon, lookback),
      weights_(horizon, lookback),
      d_contexts_(horizon, units) {}

void Attention::dot_each(ConstBlock first, ConstBlock x, Block y) const {
  neural::multiply_lanes({first.data, first.size(), kLanes}, x.data, kLanes, units_, y);
}

void Attention::blend(ConstBlock first, const float* weights, size_t apart, size_t n,
                      Block y) const {
  neural::multiply_lanes({first.data, kLanes, units_ * kLanes}, weights, apart, n, y);
}

void Attention::begin(const Pass& pass, Cell& encoder, Cell& decoder) {
  encoder_ = &encoder;
  decoder_ = &decoder;
  prepare(pass);
}

void Attention::forward(const Pass& pass, size_t step, Block context) {
  score(pass, step, weights_[step]);
  softmax(weights_[step]);
  clear(context);
  blend(memory(0), weights_[step].data, kLanes, lookback_, context);
}

void Attention::backward(const Pass& pass, size_t step, ConstBlock d_context) {
  copy(d_context, d_contexts_[step]);
  clear(d_scores_[step]);
  dot_each(memory(0), d_context, d_scores_[step]);
  softmax_backward(weights_[step], d_scores_[step]);
  score_backward(pass, step, decoder_->d_state());
}

void Attention::backward_memory(const Pass& pass, size_t place) {
  const Block d_memory = encoder_->d_state();
  blend(d_contexts_[0], weights_[0].row(place), lookback_ * kLanes, horizon_, d_memory);
  score_backward_memory(pass, place, d_memory);
}

namespace {

// score = query . memory / sqrt(units)
class Multiplicative final : public Attention {
 public:
  using Attention::Attention;

 private:
  void score(const Pass& /*pass*/, size_t step, Block scores) override {
    clear(scores);
    dot_each(memory(0), query(step), scores);
    temper(scores);
  }

  void score_backward(const Pass& /*pass*/, size_t step, Block d_query) override {
    temper(d_scores_[step]);
    blend(memory(0), d_scores_[step].data, kLanes, lookback_, d_query);
  }

  void score_backward_memory(const Pass& /*pass*/, size_t place, Block d_memory) override {
    blend(query(0), d_scores_[0].row(place), lookback_ * kLanes, horizon_, d_memory);
  }

  void temper(Block x) const {
    const float factor = 1 / std::sqrt(units_);
    for_each_pack(x.size(), [=](auto at) FORETIDE_KERNEL { at.put(x.data, at(x.data) * factor); });
  }
};

// score = v . tanh(A query + B memory). The tanh is worked out again going backward, since keeping
// it would take a block for every pair of step and place.
class Additive final : public Attention {
 public:
  Additive(neural::Layout& layout, size_t units, size_t lookback, size_t horizon)
      : Attention(units, lookback, horizon),
        from_query_(layout, "attention.query", units, units, 1 / std::sqrt(units)),
        from_memory_(layout, "attention.memory", units, units, 1 / std::sqrt(units)),
        to_score_(layout, "attention.score", units, 1, 1 / std::sqrt(units)),
        keys_(lookback, units),
        d_keys_(lookback, units),
        probe_(2, units),
        match_(2, units) {}

 private:
  void prepare(const Pass& pass) override {
    for (size_t place = 0; place < lookback_; ++place) {
      from_memory_.forward(pass, memory(place), keys_[place]);
    }
    clear(d_keys_.all());
  }

  void score(const Pass& pass, size_t step, Block scores) override {
    from_query_.forward(pass, query(step), probe_[0]);
    for (size_t place = 0; place < lookback_; ++place) {
      to_score_.forward(pass, match(place), scores.slice(place, 1));
    }
  }

  void score_backward(const Pass& pass, size_t step, Block d_query) override {
    from_query_.forward(pass, query(step), probe_[0]);
    const Block d_probe = probe_[1];
    const Block d_match = match_[1];
    clear(d_probe);
    for (size_t place = 0; place < lookback_; ++place) {
      const ConstBlock matched = match(place);
      const Block d_key = d_keys_[place];
      clear(d_match);
      to_score_.backward(pass, matched, d_scores_[step].slice(place, 1), d_match);
      for_each_pack(d_key.size(), [=](auto at) FORETIDE_KERNEL {
        const auto d_sum = at(d_match.data) * (1.0F - at(matched.data) * at(matched.data));
        at.add(d_key.data, d_sum);
        at.add(d_probe.data, d_sum);
      });
    }
    from_query_.backward(pass, query(step), d_probe, d_query);
  }

  void score_backward_memory(const Pass& pass, size_t place, Block d_memory) override {
    from_memory_.backward(pass, memory(place), d_keys_[place], d_memory);
  }

  ConstBlock match(size_t place) {
    const float* key = keys_[place].data;
    const float* probe = probe_[0].data;
    const Block result = match_[0];
    for_each_pack(result.size(),
                  [=](auto at) FORETIDE_KERNEL { at.put(result.data, tanh(at(key) + at(probe))); });
    return result;
  }

  neural::Dense from_query_;
  neural::Dense from_memory_;
  neural::Dense to_score_;
  Blocks keys_;  // B memory
  Blocks d_keys_;
  Blocks probe_;  // A query, and its gradient.
  Blocks match_;  // The tanh, and its gradient.
};

}  // namespace

std::unique_ptr<Attention> make_attention(AttentionKind kind, neural::Layout& layout, size_t units,
                                          size_t lookback, size_t horizon) {
  if (kind == AttentionKind::kNone) return nullptr;
  if (kind == AttentionKind::kAdditive) {
    return std::make_unique<Additive>(layout, units, lookback, horizon);
  }
  return std::make_unique<Multiplicative>(units, lookback, horizon);
}

}  // namespace foretide::gru
