#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/picture/canvas.h"
#include "common/time.h"

namespace rankscope::client {

inline constexpr double kMargin = 20;
/// The room that `draw_title` takes at the top, and `draw_bottom_axis` below a plot.
inline constexpr double kTitleHeight = 52;
inline constexpr double kAxisHeight = 34;

struct Tick {
  double place = 0;  // From 0 to 1: left to right, or top to bottom.
  std::string label;
};

/// At most `most` round instants, with exact labels in one unit.
std::vector<Tick> time_ticks(Interval window, double most);

/// As many as fit side by side along `width`.
std::vector<Tick> fitting_time_ticks(Interval window, double width);

/// The least of 1, 2, 5, 10, 20 and so on that is at least `least`.
Time round_step(double least);

/// With `remark` in a lighter hand at the right.
void draw_title(Canvas& canvas, std::string_view title, std::string_view remark);

void draw_bottom_axis(Canvas& canvas, const Box& plot, const std::vector<Tick>& ticks);

/// The room that the labels would like left of a plot, with the margin.
double left_axis_width(const std::vector<Tick>& ticks);
/// Labels are shortened to the room that there is.
void draw_left_axis(Canvas& canvas, const Box& plot, const std::vector<Tick>& ticks);

}  // namespace rankscope::client
