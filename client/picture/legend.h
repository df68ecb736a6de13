#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/picture/canvas.h"

namespace rankscope::client {

inline constexpr double kLegendLineHeight = 24;

struct LegendEntry {
  Color color = kPaper;
  std::string name;
  std::string note;  // Such as a share; it is never shortened.
};

/// Named colours in aligned columns. Entries that find no room are left out from the end, and counted.
class Legend {
 public:
  Legend(std::vector<LegendEntry> entries, double width, std::size_t most_lines);

  double height() const { return static_cast<double>(lines_) * kLegendLineHeight; }
  void draw(Canvas& canvas, Point top_left) const;

 private:
  /// Returns whether all entries fit into so many columns.
  bool try_columns(std::size_t columns, double width);

  std::vector<LegendEntry> entries_;
  std::size_t lines_ = 0;
  std::vector<double> column_widths_;
};

/// The colours of `heat`, on one line of a legend.
void draw_heat_scale(Canvas& canvas, Point top_left, std::string_view name, std::string_view lowest,
                     std::string_view highest);

}  // namespace rankscope::client
