#include "client/picture/axes.h"

#include <algorithm>
#include <cmath>

#include "client/output/readable.h"

namespace rankscope::client {
namespace {

constexpr double kTickLength = 5;
constexpr double kLabelGap = 9;
constexpr TextStyle kLeftLabel{.size = 14, .align = TextStyle::Align::right};
constexpr TextStyle kBottomLabel{.align = TextStyle::Align::centre};

double widest_label(const std::vector<Tick>& ticks, const TextStyle& style) {
  double widest = 0;
  for (const Tick& tick : ticks) widest = std::max(widest, text_width(tick.label, style));
  return widest;
}

}  // namespace

Time round_step(double least) {
  for (Time power = 1;; power *= 10) {
    for (const Time step : {power, 2 * power, 5 * power}) {
      if (static_cast<double>(step) >= least || step > kTimeLimit / 4) return step;
    }
  }
}

std::vector<Tick> time_ticks(Interval window, double most) {
  const auto length = static_cast<double>(window.length());
  const Time step = round_step(length / std::max(most - 1, 1.0));
  Time first = window.begin / step * step;
  if (first < window.begin) first += step;
  TimeStyle style;
  for (Time time = first; time <= window.end; time += step) style.include(time);
  std::vector<Tick> ticks;
  for (Time time = first; time <= window.end; time += step) {
    std::string label = style(time);
    if (label.ends_with("us")) label.replace(label.size() - 2, 1, "µ");
    ticks.push_back({static_cast<double>(time - window.begin) / length, label});
  }
  return ticks;
}

std::vector<Tick> fitting_time_ticks(Interval window, double width) {
  const double label = widest_label(time_ticks(window, width / 100), kBottomLabel);
  return time_ticks(window, width / std::max(100.0, label + 30));
}

void draw_title(Canvas& canvas, std::string_view title, std::string_view remark) {
  constexpr TextStyle kTitle{.size = 19, .bold = true};
  constexpr TextStyle kRemark{.color = kFaintInk, .align = TextStyle::Align::right};
  const double right = canvas.bounds().right - kMargin;
  const double room = right - kMargin;
  const double remark_width = text_width(remark, kRemark) + kMargin;
  const std::string shown = fit_text(title, kTitle, std::max(room - remark_width, room / 2));
  canvas.text({kMargin, 26}, shown, kTitle);
  if (text_width(shown, kTitle) + remark_width <= room) canvas.text({right, 27}, remark, kRemark);
}

void draw_bottom_axis(Canvas& canvas, const Box& plot, const std::vector<Tick>& ticks) {
  for (const Tick& tick : ticks) {
    const double x = plot.left + tick.place * plot.width();
    canvas.line({x, plot.bottom}, {x, plot.bottom + kTickLength + 1}, kFaintInk);
    const double last_centre = canvas.bounds().right - text_width(tick.label, kBottomLabel) / 2 - 4;
    canvas.text({std::min(x, last_centre), plot.bottom + 18}, tick.label, kBottomLabel);
  }
}

double left_axis_width(const std::vector<Tick>& ticks) {
  return std::ceil(kMargin + widest_label(ticks, kLeftLabel) + kLabelGap) + 1;
}

void draw_left_axis(Canvas& canvas, const Box& plot, const std::vector<Tick>& ticks) {
  for (const Tick& tick : ticks) {
    const double y = plot.top + tick.place * plot.height();
    canvas.line({plot.left - kTickLength, y}, {plot.left, y}, kFaintInk);
    canvas.text({plot.left - kLabelGap, y}, fit_text(tick.label, kLeftLabel, plot.left - kLabelGap - kMargin),
                kLeftLabel);
  }
}

}  // namespace rankscope::client
