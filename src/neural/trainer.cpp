#include "neural/trainer.h"

#include <algorithm>
#include <array>
#include <chrono>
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

// An epoch whose loss is this many times the first batch's, or than 1, has diverged. Cycles
// throw the loss further than other schedules, and bring it back.
constexpr double divergence(Schedule schedule) { return schedule == Schedule::kCycles ? 1e5 : 100; }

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

  bool out_of_time() const { return time_used_ >= 1; }
  double progress() const { return progress_; }

  // The mean loss over the epoch's batches, or NaN if it diverged.
  double run_epoch(size_t epoch) {
    const size_t size = std::min(options_.epoch_size, queue_.size());
    if (next_ + size > queue_.size()) {
      random_.shuffle(queue_);
      next_ = 0;
    }
    LossSum sum;
    for (size_t done = 0; done < size && !out_of_time(); done += options_.batch_size) {
      const size_t n = std::min(options_.batch_size, size - done);
      move_on((epoch + (done + n / 2.0) / size) / options_.epochs);
      const LossSum batch = evaluate(&queue_[next_ + done], n, true);
      if (epoch == 0 && done == 0)
        ceiling_ = divergence(options_.schedule) * std::max(1.0, batch.mean());
      if (!descend(batch)) return kNaN;
      sum += batch;
    }
    next_ += size;
    move_on((epoch + 1.0) / options_.epochs);
    return sum.mean() <= ceiling_ ? sum.mean() : kNaN;
  }

  double loss_on(const Examples& examples) {
    return evaluate(examples.data(), examples.size(), false).mean();
  }

 private:
  using Clock = std::chrono::steady_clock;

  size_t groups_for(size_t n) const {
    return options_.shared_batches ? std::min(kGroups, divide_up(n, kLanes)) : 1;
  }

  void move_on(double share_of_batches) {
    time_used_ = std::chrono::duration<double>(Clock::now() - start_).count() / options_.seconds;
    progress_ = std::clamp(time_used_, share_of_batches, 1.0);
  }

  double restraint() const { return restraint_factor(options_.schedule, progress_); }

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
        pass = {weights_.data(), gradients_[group].data(), &random, restraint()};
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
  bool descend(const LossSum& batch) {
    if (batch.weight == 0) return true;
    const double norm = std::sqrt(sum_of_squares(gradients_[0])) / batch.weight;
    if (!std::isfinite(norm)) return false;
    const double scale = std::min(1.0, options_.clip / norm) / batch.weight;
    const double rate = options_.learn_rate * rate_factor(options_.schedule, progress_);
    adam_.step(gradients_[0], scale, rate, restraint(), weights_);
    return true;
  }

  const TrainingOptions& options_;
  Random& random_;
  const Job& job_;
  Examples queue_;
  size_t next_;
  double ceiling_ = 0;
  double progress_ = 0;
  double time_used_ = 0;
  Clock::time_point start_ = Clock::now();
  Floats weights_;
  std::vector<Floats> gradients_;
  Adam adam_;
  std::vector<std::unique_ptr<Objective>> objectives_;
  Team team_;
};

// Whether the third cycle has just ended without bettering the loss at `kept`, so that the long
// last one is not worth running. The first two are too short to tell, and so is an epoch that ends
// while the rate is still high.
bool third_cycle_was_idle(Schedule schedule, double progress, double kept) {
  const double past_end = cycles_done(progress) - 3;
  return schedule == Schedule::kCycles && past_end > -1e-9 && past_end < 0.05 &&
         cycles_done(kept) < 2.25;
}

}  // namespace

Trained train(const Problem& problem, const TrainingOptions& options, Floats weights,
              Random& random, size_t threads, Job& job) {
  Trainer trainer(problem, options, std::move(weights), random, threads, job);
  const bool validating = !problem.validation.empty();
  Trained result;
  double best = std::numeric_limits<double>::infinity();
  double kept_progress = 0;
  for (size_t epoch = 1; epoch <= options.epochs; ++epoch) {
    const double training_loss = trainer.run_epoch(epoch - 1);
    const double loss = validating ? trainer.loss_on(problem.validation) : training_loss;
    result.diverged = !std::isfinite(training_loss + loss);
    if (result.diverged) break;
    result.training_loss.push_back(training_loss);
    if (validating) result.validation_loss.push_back(loss);
    const bool last = epoch == options.epochs || trainer.out_of_time();
    if (loss < best || (!validating && last)) {
      best = loss;
      kept_progress = trainer.progress();
      result.weights = trainer.weights();
      result.kept_epoch = epoch;
    }
    job.add_progress();
    const bool stalled = epoch - result.kept_epoch >= options.patience ||
                         third_cycle_was_idle(options.schedule, trainer.progress(), kept_progress);
    if (last || (validating && stalled)) break;
  }
  job.add_progress(options.epochs - result.training_loss.size());
  return result;
}

}  // namespace foretide::neural
