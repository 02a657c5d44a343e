#include "neighbours/tree.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <queue>

namespace foretide::neighbours {
namespace {

constexpr std::size_t kLeafSize = 64;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
// Distances this close are tied, so that rounding does not pick among equals.
constexpr double kTie = 1e-9;

// Searches compare "reaches": distances before the root is taken. `gap` is not negative.
double extend(double reach, double gap, double power) {
  if (power == 2.0) return reach + gap * gap;
  if (power == 1.0) return reach + gap;
  return power == kInfinity ? std::max(reach, gap) : reach + std::pow(gap, power);
}

using Reaches = std::array<double, kLeafSize>;

// extend() over every axis, for a whole leaf at once.
void scan(const double* leaf, const std::vector<double>& query, double power, Reaches& reaches) {
  simd::dispatch([&](auto width) FORETIDE_KERNEL {
    using V = simd::Vec<double, width()>;
    constexpr std::size_t kLanes = width() / sizeof(double);
    const auto fold = [&](const auto& add) FORETIDE_KERNEL {
      for (std::size_t first = 0; first < kLeafSize; first += kLanes) {
        V reach = {};
        for (std::size_t axis = 0; axis < query.size(); ++axis) {
          const V gap = *reinterpret_cast<const V*>(leaf + axis * kLeafSize + first) - query[axis];
          add(reach, gap > -gap ? gap : -gap);
        }
        *reinterpret_cast<V*>(&reaches[first]) = reach;
      }
    };
    if (power == 2.0) {
      fold([](V& reach, const V& gap) FORETIDE_KERNEL { reach += gap * gap; });
    } else if (power == 1.0) {
      fold([](V& reach, const V& gap) FORETIDE_KERNEL { reach += gap; });
    } else if (power == kInfinity) {
      fold([](V& reach, const V& gap) FORETIDE_KERNEL { reach = gap > reach ? gap : reach; });
    } else {
      fold([power](V& reach, const V& gap) FORETIDE_KERNEL {
        for (std::size_t lane = 0; lane < kLanes; ++lane) reach[lane] += std::pow(gap[lane], power);
      });
    }
  });
}

}  // namespace

Tree::Tree(const Points& points, double power)
    : dimensions_(points.dimensions),
      power_(power),
      order_(points.n),
      leaves_((points.n + kLeafSize) * points.dimensions) {
  std::iota(order_.begin(), order_.end(), std::size_t{0});
  build(points, 0, points.n);
}

// Splits fall on multiples of kLeafSize, so a leaf's place in `leaves_` follows from its `begin`.
std::size_t Tree::build(const Points& points, std::size_t begin, std::size_t end) {
  const std::size_t node = nodes_.size();
  nodes_.push_back({begin, end});
  const std::size_t widest = add_box(points, begin, end);
  if (end - begin <= kLeafSize) {
    for (std::size_t axis = 0; axis < dimensions_; ++axis) {
      double* values = &leaves_[begin * dimensions_ + axis * kLeafSize];
      for (std::size_t i = begin; i < end; ++i) values[i - begin] = points(order_[i], axis);
    }
    return node;
  }
  const std::size_t middle = begin + ((end - begin - 1) / kLeafSize + 1) / 2 * kLeafSize;
  std::nth_element(
      order_.data() + begin, order_.data() + middle, order_.data() + end,
      [&](std::size_t a, std::size_t b) { return points(a, widest) < points(b, widest); });
  const std::size_t left = build(points, begin, middle);
  const std::size_t right = build(points, middle, end);
  nodes_[node] = {begin, end, left, right};
  return node;
}

// Returns the box's widest axis.
std::size_t Tree::add_box(const Points& points, std::size_t begin, std::size_t end) {
  std::size_t widest = 0;
  double width = 0.0;
  for (std::size_t axis = 0; axis < dimensions_; ++axis) {
    double low = kInfinity;
    double high = -kInfinity;
    for (std::size_t i = begin; i < end; ++i) {
      low = std::min(low, points(order_[i], axis));
      high = std::max(high, points(order_[i], axis));
    }
    lows_.push_back(low);
    highs_.push_back(high);
    if (high - low > width) widest = axis;
    width = std::max(width, high - low);
  }
  return widest;
}

class Tree::Search {
 public:
  Search(const Tree& tree, const std::vector<double>& query, std::size_t k, std::size_t skip)
      : tree_(tree), query_(query), k_(k), skip_(skip) {}

  std::vector<Neighbour> run() {
    visit(0, 0.0);
    const auto beyond = [&](const Neighbour& found) { return found.distance > limit_; };
    found_.erase(std::remove_if(found_.begin(), found_.end(), beyond), found_.end());
    if (found_.empty()) return {};
    const auto is_last = [&](const Neighbour& found) {
      return found.distance >= best_.top() * (1.0 - kTie);
    };
    const auto n_last =
        static_cast<std::size_t>(std::count_if(found_.begin(), found_.end(), is_last));
    const std::size_t places = best_.size() - (found_.size() - n_last);
    for (Neighbour& found : found_) {
      if (is_last(found)) found.share = static_cast<double>(places) / static_cast<double>(n_last);
      if (tree_.power_ < kInfinity) found.distance = std::pow(found.distance, 1.0 / tree_.power_);
    }
    return std::move(found_);
  }

 private:
  void visit(std::size_t index, double reach) {
    if (reach > limit_) return;
    const Node& node = tree_.nodes_[index];
    if (node.left == 0) {
      visit_leaf(node);
      return;
    }
    const auto [nearer, farther] = std::minmax(
        {std::pair{box_reach(node.left), node.left}, std::pair{box_reach(node.right), node.right}});
    visit(nearer.second, nearer.first);
    visit(farther.second, farther.first);
  }

  double box_reach(std::size_t node) const {
    double reach = 0.0;
    for (std::size_t axis = 0, at = node * query_.size(); axis < query_.size(); ++axis, ++at) {
      const double nearest = std::min(std::max(query_[axis], tree_.lows_[at]), tree_.highs_[at]);
      reach = extend(reach, std::abs(query_[axis] - nearest), tree_.power_);
    }
    return reach;
  }

  void visit_leaf(const Node& leaf) {
    scan(&tree_.leaves_[leaf.begin * query_.size()], query_, tree_.power_, reaches_);
    for (std::size_t i = leaf.begin; i < leaf.end; ++i) {
      const double reach = reaches_[i - leaf.begin];
      if (!(reach <= limit_) || tree_.order_[i] == skip_) continue;
      found_.push_back({tree_.order_[i], reach, 1.0});
      best_.push(reach);
      if (best_.size() > k_) best_.pop();
      if (best_.size() == k_) limit_ = best_.top() * (1.0 + kTie);
    }
  }

  const Tree& tree_;
  const std::vector<double>& query_;
  std::size_t k_;
  std::size_t skip_;
  double limit_ = kInfinity;
  std::priority_queue<double> best_;
  std::vector<Neighbour> found_;
  Reaches reaches_{};
};

std::vector<Neighbour> Tree::nearest(const std::vector<double>& query, std::size_t k,
                                     std::size_t skip) const {
  return Search(*this, query, k, skip).run();
}

}  // namespace foretide::neighbours
