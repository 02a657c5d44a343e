#include "gru/windows.h"

#include <algorithm>

namespace foretide::gru {

using std::ptrdiff_t;
using std::size_t;

namespace {

constexpr ptrdiff_t kMostSeasons = 14;

}  // namespace

size_t Panel::series_at(size_t place) const {
  return std::upper_bound(starts.begin(), starts.end(), place) - starts.begin() - 1;
}

void Panel::fill_gaps() {
  for (size_t series = 0; series + 1 < starts.size(); ++series) {
    for (size_t place = starts[series] + 1; place < starts[series + 1]; ++place) {
      const bool has_season = period > 0 && place >= starts[series] + period;
      if (!observed[place]) values[place] = values[place - (has_season ? period : 1)];
    }
  }
}

// Writes down one lane of a block.
class Loader::Column {
 public:
  Column(Block block, size_t lane) : next_(block.data + lane) {}

  void push(float value) {
    *next_ = value;
    next_ += neural::kLanes;
  }

 private:
  float* next_;
};

Loader::Loader(const Panel& panel, const Architecture& shape)
    : panel_(panel),
      shape_(shape),
      lookback_(static_cast<ptrdiff_t>(shape.lookback)),
      period_(static_cast<ptrdiff_t>(panel.period)),
      seasons_(period_ > 0 ? std::min(lookback_ / period_, kMostSeasons) : 0) {}

Network Loader::make_network() const {
  const size_t relative = period_ > 0 ? 1 + panel_.n_regressors : 0;
  // No change from the anchor is already a fair forecast, so such a network starts close to it.
  const double output_gain = period_ > 0 ? 0.1 : 1.0;
  return {shape_, 2 + panel_.n_known + relative, panel_.n_known + relative + seasons_, output_gain};
}

Window Loader::window_at(size_t origin, size_t ahead) const {
  const size_t series = panel_.series_at(origin);
  return {series,
          &panel_.values[origin],
          &panel_.observed[origin],
          panel_.known.data() + origin * panel_.n_known,
          static_cast<ptrdiff_t>(origin - panel_.starts[series]),
          static_cast<ptrdiff_t>(std::min(ahead, shape_.horizon))};
}

void Loader::load_inputs(const Window& window, size_t lane, Network& network) const {
  network.series()[lane] = window.series;
  const float level = mean_level(window);
  for (ptrdiff_t step = 1 - lookback_; step <= 0; ++step) {
    load_past(window, step, level, {network.past_inputs(step + lookback_ - 1), lane});
  }
  for (ptrdiff_t step = 1; step <= window.ahead; ++step) {
    load_future(window, step, level, {network.future_inputs(step - 1), lane});
  }
}

void Loader::load_targets(const Window& window, size_t lane, Network& network) const {
  for (ptrdiff_t step = 1; step <= window.ahead; ++step) {
    if (!window.observed[step]) continue;
    network.target(step - 1)[lane] = change(window, anchor(window, step), step);
    network.target_weight(step - 1)[lane] = 1;
  }
}

float Loader::to_value(const Window& window, ptrdiff_t step, float output) const {
  if (period_ == 0) return output;
  return window.values[anchor(window, step)] + panel_.change_scale[window.series] * output;
}

// The value or its change, whether it is missing, the known inputs, and the value beside the level.
void Loader::load_past(const Window& window, ptrdiff_t step, float level, Column column) const {
  const bool exists = step >= -window.back;
  const bool observed = exists && window.observed[step];
  column.push(exists ? change(window, anchor(window, step), step) : 0.0F);
  column.push(observed ? 0.0F : 1.0F);
  if (!exists) return;
  load_known(window, step, column);
  if (period_ > 0 && observed) column.push(window.values[step] - level);
}

// The known inputs, the anchor beside the level, and earlier seasons beside the anchor.
void Loader::load_future(const Window& window, ptrdiff_t step, float level, Column column) const {
  load_known(window, step, column);
  if (period_ == 0) return;
  const ptrdiff_t from = anchor(window, step);
  column.push(window.values[from] - level);
  for (ptrdiff_t season = 1; season <= seasons_; ++season) {
    const ptrdiff_t earlier = step - season * period_;
    column.push(earlier <= 0 && earlier >= -window.back ? change(window, from, earlier) : 0.0F);
  }
}

// A change depends on the regressors at both of its ends: last Monday may have been a holiday.
void Loader::load_known(const Window& window, ptrdiff_t step, Column& column) const {
  const auto width = static_cast<ptrdiff_t>(panel_.n_known);
  for (ptrdiff_t i = 0; i < width; ++i) column.push(window.known[step * width + i]);
  if (period_ == 0) return;
  const float* before = window.known + anchor(window, step) * width;
  for (size_t i = 0; i < panel_.n_regressors; ++i) column.push(before[i]);
}

// The step from which the change at `step` is measured. It is never after the origin.
ptrdiff_t Loader::anchor(const Window& window, ptrdiff_t step) const {
  if (period_ == 0) return step;
  const ptrdiff_t same_point = (step <= period_ ? step : (step - 1) % period_ + 1) - period_;
  return same_point >= -window.back ? same_point : std::min<ptrdiff_t>(step, 0);
}

float Loader::change(const Window& window, ptrdiff_t from, ptrdiff_t to) const {
  if (period_ == 0) return window.values[to];
  return (window.values[to] - window.values[from]) / panel_.change_scale[window.series];
}

float Loader::mean_level(const Window& window) const {
  float total = 0;
  float count = 0;
  for (ptrdiff_t step = -std::min(lookback_ - 1, window.back); step <= 0; ++step) {
    total += window.observed[step] ? window.values[step] : 0.0F;
    count += window.observed[step];
  }
  return total / std::max(count, 1.0F);
}

}  // namespace foretide::gru
