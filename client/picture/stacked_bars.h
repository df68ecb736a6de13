#pragma once

#include <string>
#include <vector>

#include "client/picture/legend.h"
#include "common/time.h"

namespace rankscope::client {

struct StackedBar {
  std::string label;
  std::vector<Time> times;  // One for each part of the chart.
  std::string note;
};

struct StackedChart {
  std::string title;
  std::string remark;
  std::string notes_heading;
  std::vector<LegendEntry> parts;  // Their notes become their shares of all bars.
};

/// Level bars on one scale of time, each with its label at the left and its note at the right. Where bars are
/// thinner than a line of text, only some have those. There must be a bar.
Canvas draw_stacked_bars(const Page& page, const StackedChart& chart, const std::vector<StackedBar>& bars);

}  // namespace rankscope::client
