#include "arima/search.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace foretide::arima {
namespace {

std::size_t n_parameters(const Sample& sample, const Orders& orders) {
  return orders.n_coefficients() + sample.n_regressors() + 1;
}

// What turns the deviance of a sample's working outcome into the AICc of the real one.
double aicc_offset(const Sample& sample, const Orders& orders) {
  const auto k = static_cast<double>(n_parameters(sample, orders));
  const auto n = static_cast<double>(sample.n_errors());
  return 2.0 * n * std::log(sample.scale()) + 2.0 * k * n / (n - k - 1.0);
}

class Search {
 public:
  using Shape = std::array<std::size_t, 4>;

  Search(std::vector<Likelihood>& variants, const Settings& settings)
      : variants_(variants), settings_(settings) {
    for (const Factor factor : kFactors) {
      ranges_[factor] = settings.orders[factor];
      // A lag needs a few of its own lengths of data behind it.
      const std::size_t lag = factor == kAr || factor == kMa ? 1 : settings.period;
      const std::size_t affordable = n_steps() / (3 * lag);
      ranges_[factor].most = std::clamp(affordable, ranges_[factor].least, ranges_[factor].most);
    }
  }

  // Hyndman and Khandakar (2008): a few standard models, then the neighbours of the best so far.
  void stepwise() {
    const std::size_t richest = variants_.size() - 1;
    for (const Shape& shape : {Shape{0, 0, 0, 0}, {1, 0, 1, 0}, {0, 1, 0, 1}, {2, 2, 1, 1}}) {
      consider(clamped(shape), richest);
    }
    consider(clamped({}), 0);
    // Single steps can't reach a dependence that shows only at a distant lag.
    consider(clamped({ranges_[kAr].most, 0, 0, 0}), richest);
    while (best_ && improve_on(Choice(*best_))) {
    }
  }

  void exhaustive() {
    stepwise();
    Shape shape = clamped({});
    do {
      for (std::size_t variant = 0; variant < variants_.size(); ++variant) consider(shape, variant);
    } while (next_shape(shape));
  }

  std::optional<Choice> best() const { return best_; }

 private:
  std::size_t n_steps() const {
    const Sample& sample = variants_.front().sample();
    return sample.n_errors() + sample.schedule().differencing.degree();
  }

  Shape clamped(Shape shape) const {
    for (const Factor f : kFactors)
      shape[f] = std::clamp(shape[f], ranges_[f].least, ranges_[f].most);
    return shape;
  }

  bool next_shape(Shape& shape) const {
    for (const Factor factor : kFactors) {
      if (shape[factor]++ < ranges_[factor].most) return true;
      shape[factor] = ranges_[factor].least;
    }
    return false;
  }

  // Moves to the first better neighbour, if there is one.
  bool improve_on(const Choice& centre) {
    constexpr std::array<std::array<int, 2>, 8> kMoves{
        {{-1, 0}, {0, -1}, {1, 0}, {0, 1}, {-1, -1}, {-1, 1}, {1, -1}, {1, 1}}};
    const Shape& from = centre.estimate.orders.of;
    for (const Factor ar : {kSeasonalAr, kAr}) {
      for (const auto& [ar_move, ma_move] : kMoves) {
        Shape shape = from;
        shape[ar] += ar_move;
        shape[ar + 1] += ma_move;
        if (shape == clamped(shape) && consider(shape, centre.variant)) return true;
      }
    }
    return consider(from, variants_.size() - 1 - centre.variant);
  }

  // Fits a candidate unless that has been done. True if it is the new best.
  bool consider(const Shape& shape, std::size_t variant) {
    Likelihood& likelihood = variants_[variant];
    const Orders orders{shape, settings_.period};
    if (!can_support(likelihood.sample(), orders) || !tried_.emplace(shape, variant).second) {
      return false;
    }
    const double offset = aicc_offset(likelihood.sample(), orders);
    Estimate estimate = estimate_from(likelihood, orders, best_ ? best_->estimate : Estimate{},
                                      best_aicc_ - offset);
    const double aicc = estimate.minimum.value + offset;
    // The smallest model is kept whatever its roots, so that there is always an answer.
    const bool admissible = is_well_inside(estimate) || shape == clamped({});
    if (!(aicc < best_aicc_) || !admissible) return false;
    best_aicc_ = aicc;
    best_ = Choice{variant, std::move(estimate)};
    return true;
  }

  std::vector<Likelihood>& variants_;
  const Settings& settings_;
  std::array<Range, 4> ranges_;
  std::set<std::pair<Shape, std::size_t>> tried_;
  std::optional<Choice> best_;
  double best_aicc_ = HUGE_VAL;
};

}  // namespace

bool is_well_inside(const Estimate& estimate) {
  Vector coefficients;
  to_coefficients(estimate.orders, estimate.minimum.x, coefficients);
  const auto is_clear = [&](Factor factor) {
    return roots_outside(estimate.orders, coefficients, factor, 1.01);
  };
  return is_clear(kAr) && is_clear(kMa) && is_clear(kSeasonalAr);
}

bool can_support(const Sample& sample, const Orders& orders) {
  const std::size_t longest_lag = std::max(orders.ar_degree(), orders.ma_degree());
  return sample.n_errors() > n_parameters(sample, orders) + 1 &&
         sample.schedule().length > longest_lag;
}

std::optional<Choice> choose_orders(std::vector<Likelihood>& variants, const Settings& settings) {
  Orders smallest{{}, settings.period};
  for (const Factor factor : kFactors) smallest.of[factor] = settings.orders[factor].least;
  if (!can_support(variants.front().sample(), smallest)) return std::nullopt;

  for (std::size_t variant = 0; variant < variants.size(); ++variant) {
    if (variants[variant].sample().is_exact() &&
        can_support(variants[variant].sample(), smallest)) {
      return Choice{variant, estimate_afresh(variants[variant], smallest)};
    }
  }
  const auto is_fixed = [](const Range& range) { return range.is_fixed(); };
  if (variants.size() == 1 &&
      std::all_of(settings.orders.begin(), settings.orders.end(), is_fixed)) {
    return Choice{0, estimate_afresh(variants.front(), smallest)};
  }
  Search search(variants, settings);
  if (settings.stepwise) {
    search.stepwise();
  } else {
    search.exhaustive();
  }
  return search.best();
}

}  // namespace foretide::arima
