#include "mlp/network.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <string>

#include "neural/kernels.h"

namespace foretide::mlp {
namespace {

using neural::Examples;
using neural::LossSum;
using std::size_t;

// The first adapter learns quickly, so that it can turn useless features off.
constexpr double kScalingRate = 6;

// Shards of training rows from which the layers take their first scale.
constexpr size_t kSampleShards = 16;

std::string layer_name(size_t depth) { return "hidden" + std::to_string(depth + 1); }

// Under Adam, this pace is the same as keeping unit-sized weights and dividing their sums by the
// root of `inputs`, so one rate suits layers of any width.
neural::Dense make_dense(Layout& layout, const std::string& name, size_t inputs, size_t outputs) {
  neural::Dense dense(layout, name, inputs, outputs, 0);
  layout.set_pace(dense.weight(), 1 / std::sqrt(inputs), 1);
  layout.set_pace(dense.bias(), kSlow, 0);
  return dense;
}

std::optional<Adapter> make_before(Layout& layout, size_t depth, size_t inputs, size_t members) {
  if (depth > 0 && members == 1) return {};
  const double rate = depth == 0 ? kScalingRate : kSlow;
  return Adapter(layout, layer_name(depth) + ".before", inputs, members, rate, false);
}

std::optional<Adapter> make_after(Layout& layout, size_t depth, size_t units, size_t members) {
  if (members == 1) return {};
  return Adapter(layout, layer_name(depth) + ".after", units, members, kSlow, true);
}

double standard_deviation(const std::vector<float>& x) {
  const double mean = std::accumulate(x.begin(), x.end(), 0.0) / x.size();
  double squares = 0;
  for (const float value : x) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / x.size());
}

// A point drawn evenly from between five of the values.
double among(const std::vector<float>& x, Random& random) {
  LossSum mixture;
  for (int i = 0; i < 5; ++i) {
    const double share = -std::log(1 - random.uniform());
    mixture += {share * x[random.below(x.size())], share};
  }
  return mixture.mean();
}

}  // namespace

Network::Hidden::Hidden(Layout& layout, const Architecture& shape, size_t depth, size_t inputs)
    : before(make_before(layout, depth, inputs, shape.members)),
      dense(make_dense(layout, layer_name(depth), inputs, shape.hidden_units[depth])),
      after(make_after(layout, depth, dense.bias().rows, shape.members)),
      activation(layout, layer_name(depth), dense.bias().rows, shape.curve),
      dropout(shape.dropout, 1, dense.bias().rows),
      adapted(before ? 1 : 0, inputs),
      sums(1, dense.bias().rows),
      output(1, sums.rows()),
      d_output(1, sums.rows()) {}

ConstBlock Network::Hidden::forward(const Pass& pass, size_t member, ConstBlock x) {
  if (before) before->forward(pass, member, x, adapted[0]);
  dense.forward(pass, before ? adapted[0] : x, sums[0]);
  if (after) after->forward(pass, member, sums[0], output[0]);
  activation.forward(pass, after ? output[0] : sums[0], output[0]);
  dropout.forward(pass, 0, output[0]);
  return output[0];
}

void Network::Hidden::backward(const Pass& pass, size_t member, ConstBlock x, Block dx) {
  dropout.backward(pass, 0, d_output[0]);
  activation.backward(pass, d_output[0]);
  if (after) after->backward(pass, member, sums[0], d_output[0]);
  clear(dx);
  dense.backward(pass, before ? adapted[0] : x, d_output[0], dx);
  if (before) before->backward(pass, member, x, dx);
}

Network::Network(const Architecture& shape, const Table& table, const Targets* targets)
    : shape_(shape),
      targets_(targets),
      inputs_(layout_, table, shape.periodic),
      output_(1, shape.outputs()),
      d_output_(1, shape.outputs()),
      mean_(1, shape.outputs()),
      d_features_(2, inputs_.size()) {
  size_t width = inputs_.size();
  for (const size_t units : shape.hidden_units) {
    hidden_.emplace_back(layout_, shape, hidden_.size(), width);
    width = units;
  }
  for (size_t member = 1; member <= shape.members; ++member) {
    heads_.push_back(make_dense(layout_, "head" + std::to_string(member), width, shape.outputs()));
  }
}

Floats Network::initial_weights(const Examples& training, Random& random) {
  Floats weights = layout_.initial_weights(random);
  inputs_.initialise(weights, random);
  for (Hidden& layer : hidden_) {
    const bool diverse = shape_.members > 1 && &layer == hidden_.data();
    if (layer.before) layer.before->initialise(weights, diverse ? &random : nullptr);
    if (layer.after) layer.after->initialise(weights, nullptr);
    layer.activation.initialise(weights);
    layer.dense.weight().fill(weights, [&] { return random.normal(); });
    fit_to_sample(layer, training, weights, random);
  }
  if (shape_.classes > 0) start_from_priors(training, weights);
  return weights;
}

// Gives each unit a variance of 1 over the data, and puts its bend among them.
void Network::fit_to_sample(Hidden& layer, const Examples& training, Floats& weights,
                            Random& random) {
  const Pass pass{weights.data()};
  std::vector<std::vector<float>> samples(layer.sums.rows());
  for (size_t shard = 0; shard < kSampleShards; ++shard) {
    std::array<size_t, kLanes> rows{};
    for (size_t& row : rows) row = training[random.below(training.size())];
    forward(pass, shard % shape_.members, inputs_.forward(pass, rows.data(), kLanes));
    for (size_t unit = 0; unit < samples.size(); ++unit) {
      const float* sums = layer.sums[0].row(unit);
      samples[unit].insert(samples[unit].end(), sums, sums + kLanes);
    }
  }
  const Tensor& weight = layer.dense.weight();
  for (size_t unit = 0; unit < samples.size(); ++unit) {
    const double measured = standard_deviation(samples[unit]);
    // Where nothing varies, the usual scale for inputs of size 1 stands in.
    const double spread = measured > 0.01 ? measured : std::sqrt(weight.columns);
    for (size_t i = 0; i < weight.columns; ++i) weights[weight.index(unit, i)] /= spread;
    weights[layer.dense.bias().index(unit, 0)] = -among(samples[unit], random) / spread;
  }
}

// The heads have no weights yet, so the network starts out by predicting each class's share.
void Network::start_from_priors(const Examples& training, Floats& weights) const {
  std::vector<double> counts(shape_.classes, 0.5);
  for (const size_t row : training) {
    counts[static_cast<size_t>(targets_->values[row])] += targets_->weights[row];
  }
  for (const neural::Dense& head : heads_) {
    auto count = counts.begin();
    head.bias().fill(weights, [&] { return std::log(*count++ / training.size()); });
  }
}

Block Network::forward(const Pass& pass, size_t member, ConstBlock features) {
  for (Hidden& layer : hidden_) features = layer.forward(pass, member, features);
  heads_[member].forward(pass, features, output_[0]);
  return output_[0];
}

void Network::backward(const Pass& pass, size_t member, ConstBlock features) {
  Hidden& top = hidden_.back();
  clear(top.d_output[0]);
  heads_[member].backward(pass, top.output[0], d_output_[0], top.d_output[0]);
  for (size_t depth = hidden_.size() - 1; depth > 0; --depth) {
    Hidden& below = hidden_[depth - 1];
    hidden_[depth].backward(pass, member, below.output[0], below.d_output[0]);
  }
  hidden_[0].backward(pass, member, features, d_features_[member == 0 ? 0 : 1]);
  if (member > 0) neural::add(d_features_[1], d_features_[0]);
}

ConstBlock Network::predict(const Pass& pass, const size_t* rows, size_t n) {
  const ConstBlock features = inputs_.forward(pass, rows, n);
  const Block mean = mean_[0];
  clear(mean);
  for (size_t member = 0; member < shape_.members; ++member) {
    const Block output = forward(pass, member, features);
    if (shape_.classes > 0) neural::softmax(output);
    neural::add(output, mean);
  }
  for (size_t i = 0; i < mean.size(); ++i) mean.data[i] /= static_cast<float>(shape_.members);
  return mean;
}

LossSum Network::loss(ConstBlock output, const size_t* rows, size_t n, float share) {
  std::array<float, kLanes> values{};
  std::array<float, kLanes> weights{};
  for (size_t lane = 0; lane < n; ++lane) {
    values[lane] = targets_->values[rows[lane]];
    weights[lane] = share * targets_->weights[rows[lane]];
  }
  if (shape_.classes > 0) {
    return neural::class_loss(output, values.data(), weights.data(), d_output_[0]);
  }
  const neural::RegressionLoss squared{neural::RegressionLoss::Kind::kSquared, {}};
  return squared(output, values.data(), weights.data(), d_output_[0]);
}

LossSum Network::evaluate(const Pass& pass, const size_t* rows, size_t n) {
  if (pass.gradient == nullptr) {
    predict(pass, rows, n);
    const Block mean = mean_[0];
    if (shape_.classes > 0) {
      std::transform(mean.data, mean.data + mean.size(), mean.data,
                     [](float probability) { return std::log(probability); });
    }
    return loss(mean, rows, n, 1);
  }
  const ConstBlock features = inputs_.forward(pass, rows, n);
  LossSum sum;
  for (size_t member = 0; member < shape_.members; ++member) {
    sum += loss(forward(pass, member, features), rows, n, 1.0F / shape_.members);
    backward(pass, member, features);
  }
  inputs_.backward(pass, d_features_[0]);
  return sum;
}

}  // namespace foretide::mlp
