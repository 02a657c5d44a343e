// Conversions that the bindings of neural models share.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "bindings.h"
#include "neural/trainer.h"

namespace foretide {

// In R, weights are a named list of matrices, with a row for each of a layer's outputs.
inline Rcpp::List to_r(const neural::Floats& weights, const neural::Layout& layout) {
  Rcpp::List matrices;
  for (const auto& [name, tensor, spread] : layout.entries()) {
    Rcpp::NumericMatrix matrix(static_cast<int>(tensor.rows), static_cast<int>(tensor.columns));
    for (R_xlen_t i = 0; i < matrix.size(); ++i) {
      matrix[i] = weights[tensor.index(i % tensor.rows, i / tensor.rows)];
    }
    matrices.push_back(matrix, name);
  }
  return matrices;
}

inline neural::Floats as_weights(const Rcpp::List& matrices, const neural::Layout& layout) {
  // The layout's size can be trusted only once the matrices bear it out.
  for (const auto& [name, tensor, spread] : layout.entries()) {
    const auto size = static_cast<std::size_t>(Rf_xlength(matrices[name]));
    require(size == tensor.rows * tensor.columns, "weights");
  }
  neural::Floats weights(layout.size());
  for (const auto& [name, tensor, spread] : layout.entries()) {
    const Rcpp::NumericVector matrix = matrices[name];
    for (R_xlen_t i = 0; i < matrix.size(); ++i) {
      weights[tensor.index(i % tensor.rows, i / tensor.rows)] = static_cast<float>(matrix[i]);
    }
  }
  return weights;
}

inline std::vector<neural::Floats> as_networks(const Rcpp::List& weights,
                                               const neural::Layout& layout) {
  require(weights.size() > 0, "weights");
  std::vector<neural::Floats> networks;
  for (const Rcpp::List matrices : weights) networks.push_back(as_weights(matrices, layout));
  return networks;
}

// `options` comes from training_options() in R/engine-neural.R.
inline neural::TrainingOptions as_training_options(const Rcpp::List& options) {
  return {count_in(options, "epochs"),
          count_in(options, "epoch_size"),
          count_in(options, "batch_size"),
          count_in(options, "patience"),
          options["learn_rate"],
          options["clip"],
          neural::Schedule(count_in(options, "schedule", 0, 2)),
          {options["weight_decay"]}};
}

inline Rcpp::List to_r(const neural::Trained& trained, const neural::Layout& layout) {
  return Rcpp::List::create(Rcpp::Named("weights") = trained.kept_epoch > 0
                                                         ? to_r(trained.weights, layout)
                                                         : Rcpp::List(),
                            Rcpp::Named("training_loss") = trained.training_loss,
                            Rcpp::Named("validation_loss") = trained.validation_loss,
                            Rcpp::Named("kept_epoch") = static_cast<int>(trained.kept_epoch),
                            Rcpp::Named("diverged") = trained.diverged);
}

// For tests: the total loss on the first shard of `examples` as in training, and its gradient.
inline Rcpp::List shard_gradient(neural::Objective& objective, const neural::Examples& examples,
                                 const Rcpp::List& weights, const neural::Layout& layout,
                                 int seed) {
  const neural::Floats values = as_weights(weights, layout);
  neural::Floats gradient(values.size());
  Random random(seed);
  const neural::LossSum loss =
      objective.evaluate({values.data(), gradient.data(), &random}, examples.data(),
                         std::min(examples.size(), neural::kLanes));
  return Rcpp::List::create(Rcpp::Named("loss") = loss.total,
                            Rcpp::Named("gradient") = to_r(gradient, layout));
}

}  // namespace foretide
