// RealMLP, and with more than one member TabM: members share the dense layers, and each has its own
// adapters around them and its own head.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "mlp/inputs.h"
#include "neural/trainer.h"

namespace foretide::mlp {

struct Architecture {
  std::vector<std::size_t> hidden_units;
  std::size_t classes;  // Zero for a regression.
  std::size_t members;
  Curve curve;
  bool periodic;
  double dropout;

  std::size_t outputs() const { return classes > 0 ? classes : 1; }
};

// For each row of a table: its standardised outcome, or its class counted from 0, and its weight.
struct Targets {
  std::vector<float> values;
  std::vector<float> weights;
};

class Network final : public neural::Objective {
 public:
  // Only predict() works without `targets`.
  Network(const Architecture& shape, const Table& table, const Targets* targets = nullptr);

  const Layout& layout() const { return layout_; }

  Floats initial_weights(const neural::Examples& training, Random& random);

  // The members' mean: of the outcome, or of the probability of each class.
  ConstBlock predict(const Pass& pass, const std::size_t* rows, std::size_t n);

  // Training takes the mean of the members' losses, and validation the loss of their mean.
  neural::LossSum evaluate(const Pass& pass, const std::size_t* rows, std::size_t n) override;

 private:
  struct Hidden {
    Hidden(Layout& layout, const Architecture& shape, std::size_t depth, std::size_t inputs);

    ConstBlock forward(const Pass& pass, std::size_t member, ConstBlock x);

    // Takes the gradient of the output from `d_output`, and writes that of `x` to `dx`.
    void backward(const Pass& pass, std::size_t member, ConstBlock x, Block dx);

    std::optional<Adapter> before;
    neural::Dense dense;
    std::optional<Adapter> after;
    Activation activation;
    neural::Dropout dropout;
    Blocks adapted, sums, output, d_output;
  };

  Block forward(const Pass& pass, std::size_t member, ConstBlock features);
  void backward(const Pass& pass, std::size_t member, ConstBlock features);
  neural::LossSum loss(ConstBlock output, const std::size_t* rows, std::size_t n, float share);
  void fit_to_sample(Hidden& layer, const neural::Examples& training, Floats& weights,
                     Random& random);
  void start_from_priors(const neural::Examples& training, Floats& weights) const;

  const Architecture& shape_;
  const Targets* targets_;
  Layout layout_;
  Inputs inputs_;
  std::vector<Hidden> hidden_;
  std::vector<neural::Dense> heads_;
  Blocks output_, d_output_, mean_;
  Blocks d_features_;  // The sum over the members, and one member's.
};

}  // namespace foretide::mlp
