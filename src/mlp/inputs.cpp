#include "mlp/inputs.h"

#include <algorithm>
#include <cmath>
#include <string>

namespace foretide::mlp {

using std::size_t;

float squash(double x, double centre, double spread) {
  if (std::isnan(x)) return 0;
  const double z = std::clamp((x - centre) / spread, -1e9, 1e9);
  return static_cast<float>(z / std::sqrt(1 + z * z / 9));
}

Inputs::Inputs(Layout& layout, const Table& table, bool periodic) : table_(table) {
  if (periodic && table.n_numbers > 0) waves_.emplace(layout, table.n_numbers);
  size_t size = table.n_numbers + n_embedded();
  for (const size_t levels : table.levels) {
    Category category{size, levels, {}, {}};
    if (levels > kMostFlags) {
      const std::string name = "category" + std::to_string(categories_.size() + 1);
      category.size = kEmbeddingSize;
      category.embedding.emplace(layout, name, levels + 1, kEmbeddingSize, 0.1);
    }
    size += category.size;
    categories_.push_back(category);
  }
  features_ = Blocks(1, size);
}

void Inputs::initialise(Floats& weights, Random& random) const {
  if (waves_) waves_->initialise(weights, random);
}

void Inputs::load(const size_t* rows, size_t n) {
  const Block features = features_[0];
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const size_t row = rows[std::min(lane, n - 1)];
    for (size_t i = 0; i < table_.n_numbers; ++i) {
      features(i, lane) = table_.numbers[row * table_.n_numbers + i];
    }
    for (size_t i = 0; i < categories_.size(); ++i) {
      categories_[i].codes[lane] = table_.codes[row * categories_.size() + i];
    }
  }
}

ConstBlock Inputs::forward(const Pass& pass, const size_t* rows, size_t n) {
  load(rows, n);
  const Block features = features_[0];
  if (waves_) {
    waves_->forward(pass, features.head(table_.n_numbers), features.from(table_.n_numbers));
  }
  for (const auto& [first, size, embedding, codes] : categories_) {
    const Block own = features.slice(first, size);
    if (embedding) {
      embedding->forward(pass, codes, own);
      continue;
    }
    clear(own);
    for (size_t lane = 0; lane < kLanes; ++lane) {
      if (codes[lane] > 0) own(codes[lane] - 1, lane) = 1;
    }
  }
  return features;
}

void Inputs::backward(const Pass& pass, ConstBlock gradient) {
  const size_t n = table_.n_numbers;
  if (waves_) waves_->backward(pass, features_[0].head(n), gradient.slice(n, n_embedded()));
  for (const auto& [first, size, embedding, codes] : categories_) {
    if (embedding) embedding->backward(pass, codes, gradient.slice(first, size));
  }
}

}  // namespace foretide::mlp
