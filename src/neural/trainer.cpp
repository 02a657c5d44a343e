#include "neural/trainer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>

#include "neural/kernels.h"
#include "parallel/team.h"

namespace foretide::neural {
namespace {

using std::size_t;

// A batch's shards are dealt into at most this many groups, whose gradients are summed apart and
// then in order. Threads take whole groups, so rounding is the same however many there are.
constexpr size_t kGroups = 4;

// An epoch whose loss is this many times the first batch's, or than 1, has diverged.
constexpr double kDivergence = 100;

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

class Trainer {
 public:
  Trainer(const Problem& problem, const TrainingOptions& options, Floats weights, Random& random,
          size_t threads, const Job& job)
      : options_(options),
        random_(random),
        job_(job),
        queue_(problem.training),
        next_(queue_.size()),
        weights_(std::move(weights)),
        gradients_(groups_for(options.batch_size), Floats(weights_.size())),
        adam_(weights_.size(), options.adam),
        team_(std::min(threads, gradients_.size())) {
    for (size_t i = 0; i < team_.size(); ++i) objectives_.push_back(problem.make_objective());
  }

  const Floats& weights() const { return weights_; }

  // The mean loss over the epoch's batches, or NaN if it diverged.
  double run_epoch(size_t epoch) {
    const size_t size = std::min(options_.epoch_size, queue_.size());
    if (next_ + size > queue_.size()) {
      random_.shuffle(queue_);
      next_ = 0;
    }
    LossSum sum;
    for (size_t done = 0; done < size; done += options_.batch_size) {
      const size_t n = std::min(options_.batch_size, size - done);
      const LossSum batch = evaluate(&queue_[next_ + done], n, true);
      if (epoch == 0 && done == 0) ceiling_ = kDivergence * std::max(1.0, batch.mean());
      if (!descend(batch, (epoch + (done + n / 2.0) / size) / options_.epochs)) return kNaN;
      sum += batch;
    }
    next_ += size;
    return sum.mean() <= ceiling_ ? sum.mean() : kNaN;
  }

  double loss_on(const Examples& examples) {
    return evaluate(examples.data(), examples.size(), false).mean();
  }

 private:
  static size_t groups_for(size_t n) { return std::min(kGroups, divide_up(n, kLanes)); }

  // In training, leaves the gradient of the total loss in the first of `gradients_`.
  LossSum evaluate(const size_t* examples, size_t n, bool training) {
    const size_t groups = groups_for(n);
    const std::uint64_t seed = random_.bits();
    std::array<LossSum, kGroups> sums{};
    team_.for_each(groups, [&](size_t group, size_t member) {
      Random random(seed, group);
      Pass pass{weights_.data()};
      if (training) {
        std::fill(gradients_[group].begin(), gradients_[group].end(), 0.0F);
        pass = {weights_.data(), gradients_[group].data(), &random};
      }
      for (size_t i = group * kLanes; i < n && !job_.cancelled(); i += groups * kLanes) {
        sums[group] += objectives_[member]->evaluate(pass, examples + i, std::min(kLanes, n - i));
      }
    });
    job_.checkpoint();
    for (size_t group = 1; group < groups; ++group) {
      sums[0] += sums[group];
      if (training) add(gradients_[group].data(), gradients_[0].data(), weights_.size());
    }
    return sums[0];
  }

  // Returns false, and leaves the weights alone, if the gradient has overflowed.
  bool descend(const LossSum& batch, double progress) {
    if (batch.weight == 0) return true;
    const double norm = std::sqrt(sum_of_squares(gradients_[0])) / batch.weight;
    if (!std::isfinite(norm)) return false;
    const double scale = std::min(1.0, options_.clip / norm) / batch.weight;
    const double rate = options_.learn_rate * rate_factor(options_.schedule, progress);
    adam_.step(gradients_[0], scale, rate, weights_);
    return true;
  }

  const TrainingOptions& options_;
  Random& random_;
  const Job& job_;
  Examples queue_;
  size_t next_;
  double ceiling_ = 0;
  Floats weights_;
  std::vector<Floats> gradients_;
  Adam adam_;
  std::vector<std::unique_ptr<Objective>> objectives_;
  Team team_;
};

}  // namespace

Trained train(const Problem& problem, const TrainingOptions& options, Floats weights,
              Random& random, size_t threads, Job& job) {
  Trainer trainer(problem, options, std::move(weights), random, threads, job);
  const bool validating = !problem.validation.empty();
  Trained result;
  double best = std::numeric_limits<double>::infinity();
  for (size_t epoch = 1; epoch <= options.epochs; ++epoch) {
    const double training_loss = trainer.run_epoch(epoch - 1);
    const double loss = validating ? trainer.loss_on(problem.validation) : training_loss;
    result.diverged = !std::isfinite(training_loss + loss);
    if (result.diverged) break;
    result.training_loss.push_back(training_loss);
    if (validating) result.validation_loss.push_back(loss);
    if (loss < best || (!validating && epoch == options.epochs)) {
      best = loss;
      result.weights = trainer.weights();
      result.kept_epoch = epoch;
    }
    if (validating && epoch - result.kept_epoch >= options.patience) break;
    job.add_progress();
  }
  job.add_progress(options.epochs - result.training_loss.size());
  return result;
}

}  // namespace foretide::neural
