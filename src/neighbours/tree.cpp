#include "neighbours/tree.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <iterator>
#include <limits>
#include <numeric>
#include <queue>

namespace foretide::neighbours {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// Distances this close are tied, so that rounding does not pick among equals.
constexpr double kTie = 1e-9;

// Searches compare "reaches": distances before the root is taken.
using Reaches = std::array<double, kBlockSize>;

struct Box {
  const double* lows;
  const double* highs;
  std::size_t dimensions;
};

// The reach from a box, which may be a point, to each point of a block that is stored axis by axis.
void scan(const double* block, const Box& box, double power, Reaches& reaches) {
  simd::dispatch([&](auto width) FORETIDE_KERNEL {
    using V = simd::Vec<double, width()>;
    constexpr std::size_t kLanes = width() / sizeof(double);
    constexpr std::size_t kVectors = 4;
    const auto fold = [&](const auto& add) FORETIDE_KERNEL {
      for (std::size_t first = 0; first < kBlockSize; first += kVectors * kLanes) {
        V reach[kVectors] = {};  // NOLINT(*-avoid-c-arrays): std::array drops V's attributes
        for (std::size_t axis = 0; axis < box.dimensions; ++axis) {
          const V* values = reinterpret_cast<const V*>(block + axis * kBlockSize + first);
#pragma GCC unroll 4
          for (std::size_t i = 0; i < kVectors; ++i) {
            const V below = box.lows[axis] - values[i];
            const V above = values[i] - box.highs[axis];
            const V gap = below > above ? below : above;
            add(reach[i], gap > V{} ? gap : V{});
          }
        }
        std::memcpy(&reaches[first], reach, sizeof reach);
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

// The nearest points that one query has met so far.
class Shortlist {
 public:
  explicit Shortlist(std::size_t k) : k_(k) {}

  bool admits(double reach) const { return reach <= limit_; }

  void add(std::size_t point, double reach) {
    found_.push_back({point, reach, 1.0});
    best_.push(reach);
    if (best_.size() > k_) best_.pop();
    if (best_.size() == k_) limit_ = best_.top() * (1.0 + kTie);
  }

  std::vector<Neighbour> neighbours(double power) const {
    std::vector<Neighbour> kept;
    std::copy_if(found_.begin(), found_.end(), std::back_inserter(kept),
                 [&](const Neighbour& one) { return admits(one.distance); });
    const auto is_last = [&](const Neighbour& one) {
      return one.distance >= best_.top() * (1.0 - kTie);
    };
    const auto n_last = static_cast<double>(std::count_if(kept.begin(), kept.end(), is_last));
    const double last_share = 1.0 - static_cast<double>(kept.size() - best_.size()) / n_last;
    for (Neighbour& one : kept) {
      if (is_last(one)) one.share = last_share;
      if (power < kInfinity) one.distance = std::pow(one.distance, 1.0 / power);
    }
    return kept;
  }

 private:
  std::size_t k_;
  double limit_ = kInfinity;
  std::priority_queue<double> best_;
  std::vector<Neighbour> found_;
};

}  // namespace

Tree::Tree(const Points& points, double power)
    : dimensions_(points.dimensions),
      power_(power),
      order_(points.n),
      leaves_((points.n + kBlockSize) * points.dimensions) {
  std::iota(order_.begin(), order_.end(), std::size_t{0});
  build(points, 0, points.n);
}

// Splits fall on multiples of kBlockSize, so a leaf's place in `leaves_` follows from its `begin`.
std::size_t Tree::build(const Points& points, std::size_t begin, std::size_t end) {
  const std::size_t node = nodes_.size();
  nodes_.push_back({begin, end});
  const std::size_t widest = add_box(points, begin, end);
  if (end - begin <= kBlockSize) {
    for (std::size_t axis = 0; axis < dimensions_; ++axis) {
      double* values = &leaves_[begin * dimensions_ + axis * kBlockSize];
      for (std::size_t i = begin; i < end; ++i) values[i - begin] = points(order_[i], axis);
    }
    return node;
  }
  const std::size_t middle = begin + ((end - begin - 1) / kBlockSize + 1) / 2 * kBlockSize;
  std::nth_element(
      order_.data() + begin, order_.data() + middle, order_.data() + end,
      [&](std::size_t a, std::size_t b) { return points(a, widest) < points(b, widest); });
  const std::size_t left = build(points, begin, middle);
  const std::size_t right = build(points, middle, end);
  nodes_[node] = {begin, end, left, right, widest};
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
  Search(const Tree& tree, const std::vector<Query>& batch, std::size_t k, const Job& job)
      : tree_(tree),
        batch_(batch),
        job_(job),
        block_(kBlockSize * tree.dimensions_),
        lists_(batch.size(), Shortlist(k)) {
    for (std::size_t query = 0; query < batch.size(); ++query) {
      for (std::size_t axis = 0; axis < tree.dimensions_; ++axis) {
        block_.at(axis * kBlockSize + query) = batch[query].place[axis];
      }
      homes_.push_back(home_of(batch[query].place, k));
      offer(query, homes_.back());
    }
  }

  std::vector<std::vector<Neighbour>> run() {
    visit(0);
    std::vector<std::vector<Neighbour>> found(lists_.size());
    std::transform(lists_.begin(), lists_.end(), found.begin(),
                   [&](const Shortlist& list) { return list.neighbours(tree_.power_); });
    return found;
  }

 private:
  Box box(std::size_t node) const {
    const std::size_t n = tree_.dimensions_;
    return {&tree_.lows_[node * n], &tree_.highs_[node * n], n};
  }

  // The smallest node about `place` with `k` points. Searching it first rules out most others.
  Node home_of(const std::vector<double>& place, std::size_t k) const {
    Node node = tree_.nodes_[0];
    while (node.left != 0) {
      const bool is_left = place[node.axis] <= box(node.left).highs[node.axis];
      const Node& child = tree_.nodes_[is_left ? node.left : node.right];
      if (child.end - child.begin <= k) break;
      node = child;
    }
    return node;
  }

  void visit(std::size_t index) {
    job_.checkpoint();
    const Node& node = tree_.nodes_[index];
    Reaches to_box;
    scan(block_.data(), box(index), tree_.power_, to_box);
    for (std::size_t query = 0; query < batch_.size(); ++query) {
      const bool is_done = node.begin >= homes_[query].begin && node.end <= homes_[query].end;
      if (is_done || !lists_[query].admits(to_box[query])) continue;
      if (node.left != 0) {
        visit(node.left);
        visit(node.right);
        return;
      }
      offer(query, node);
    }
  }

  void offer(std::size_t query, const Node& node) {
    const double* place = batch_[query].place.data();
    Shortlist& list = lists_[query];
    Reaches reaches;
    for (std::size_t leaf = node.begin; leaf < node.end; leaf += kBlockSize) {
      scan(&tree_.leaves_[leaf * tree_.dimensions_], {place, place, tree_.dimensions_},
           tree_.power_, reaches);
      for (std::size_t i = 0; i < std::min(kBlockSize, node.end - leaf); ++i) {
        if (list.admits(reaches[i]) && tree_.order_[leaf + i] != batch_[query].skip) {
          list.add(tree_.order_[leaf + i], reaches[i]);
        }
      }
    }
  }

  const Tree& tree_;
  const std::vector<Query>& batch_;
  const Job& job_;
  simd::Buffer<double> block_;
  std::vector<Shortlist> lists_;
  std::vector<Node> homes_;
};

std::vector<std::vector<Neighbour>> Tree::nearest(const std::vector<Query>& batch, std::size_t k,
                                                  const Job& job) const {
  return Search(*this, batch, k, job).run();
}

}  // namespace foretide::neighbours
