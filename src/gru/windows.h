// The panel as the network sees it. A window is only a place in the panel: its inputs are worked
// out as it is loaded into a lane.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "gru/network.h"

namespace foretide::gru {

// Every step of every series, end to end. Each series begins with an observation.
struct Panel {
  std::vector<std::size_t> starts;  // Where each series begins, and then where the last one ends.
  std::vector<float> values;        // Standardised within each series.
  std::vector<std::uint8_t> observed;
  std::vector<float> known;  // For each step, the regressors and then the calendar inputs.
  std::size_t n_regressors = 0;
  std::size_t n_known = 0;
  // The network forecasts the change from the latest value at the same point in a season of this
  // many steps, in multiples of each series' `change_scale`. If zero, it forecasts the value.
  std::size_t period = 0;
  std::vector<float> change_scale;

  std::size_t series_at(std::size_t place) const;

  // Gives each unobserved step the value a season before it, or else a step before it.
  void fill_gaps();
};

// The pointers are at the origin: the last step that the encoder reads.
struct Window {
  std::size_t series;
  const float* values;
  const std::uint8_t* observed;
  const float* known;
  std::ptrdiff_t back;   // Steps that exist before the origin.
  std::ptrdiff_t ahead;  // Steps after it to forecast, up to the horizon.
};

class Loader {
 public:
  Loader(const Panel& panel, const Architecture& shape);

  const Architecture& shape() const { return shape_; }
  std::size_t n_known() const { return panel_.n_known; }
  Network make_network() const;

  // The steps before an origin that a window reads.
  std::ptrdiff_t reach() const { return lookback_ + period_; }

  Window window_at(std::size_t origin, std::size_t ahead) const;
  void load_inputs(const Window& window, std::size_t lane, Network& network) const;
  void load_targets(const Window& window, std::size_t lane, Network& network) const;

  // The value that an output of the network stands for, `step` steps after the origin.
  float to_value(const Window& window, std::ptrdiff_t step, float output) const;

 private:
  class Column;

  void load_past(const Window& window, std::ptrdiff_t step, float level, Column column) const;
  void load_future(const Window& window, std::ptrdiff_t step, float level, Column column) const;
  void load_known(const Window& window, std::ptrdiff_t step, Column& column) const;
  std::ptrdiff_t anchor(const Window& window, std::ptrdiff_t step) const;
  float change(const Window& window, std::ptrdiff_t from, std::ptrdiff_t to) const;
  float mean_level(const Window& window) const;

  const Panel& panel_;
  const Architecture& shape_;
  std::ptrdiff_t lookback_;
  std::ptrdiff_t period_;
  std::ptrdiff_t seasons_;  // Earlier seasons that each decoder step sees directly.
};

}  // namespace foretide::gru
