#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "client/picture/canvas.h"

namespace rankscope::client {

/// The columns or the rows of a heat map.
struct HeatAxis {
  std::string title;
  std::vector<std::string> labels;  // One for each.
};

class HeatMap {
 public:
  /// `spell` words a value for the scale, which is titled `quantity`. Throws if there are too many cells.
  HeatMap(HeatAxis columns, HeatAxis rows, std::string quantity,
          std::function<std::string(std::int64_t)> spell);

  /// For a quantity such as a rate, of which the least is the worst.
  void make_least_hot() { is_least_hot_ = true; }
  /// Cells without a value stay blank. Throws if there is no such cell.
  void set(std::int64_t column, std::int64_t row, std::int64_t value);
  /// With its axes and scale, all inside `area`. The scale is logarithmic if the values differ widely.
  void paint(Canvas& canvas, const Box& area) const;

 private:
  HeatAxis columns_;
  HeatAxis rows_;
  std::string quantity_;
  std::function<std::string(std::int64_t)> spell_;
  std::vector<std::optional<std::int64_t>> values_;
  bool is_least_hot_ = false;
};

struct Bar {
  std::string label;
  std::int64_t count = 0;
};

/// Level bars with their labels and counts, from the top of `area` down.
void paint_bars(Canvas& canvas, const Box& area, const std::string& title, const std::vector<Bar>& bars);

/// The same for a terminal, a line for each.
std::string bars_as_text(const std::vector<Bar>& bars);

}  // namespace rankscope::client
