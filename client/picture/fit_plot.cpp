#include "client/picture/fit_plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "client/picture/axes.h"
#include "client/picture/shared_colors.h"

namespace rankscope::client {
namespace {

constexpr double kFitPlotHeight = 560;
constexpr double kFitAxisWidth = 62;
constexpr double kFitLineHeight = 26;

/// From one power of `base` to another. What is below 1 counts as 1.
class LogScale {
 public:
  LogScale(double least, double most, double base)
      : base_(base), first_(std::floor(power_of(least))), last_(std::floor(power_of(most)) + 1) {}

  double place_of(double value) const { return (power_of(value) - first_) / (last_ - first_); }

  /// `units` are those of 1, `step`, `step` squared and so on.
  std::vector<Tick> ticks(double most, double step, std::span<const std::string_view> units) const {
    std::vector<Tick> found;
    const int stride = static_cast<int>(std::ceil((last_ - first_) / most));
    for (int power = static_cast<int>(first_); power <= last_; power += stride) {
      double value = std::pow(base_, power);
      const double place = place_of(value);
      std::size_t unit = 0;
      for (; value >= step && unit + 1 < units.size(); ++unit) value /= step;
      found.push_back({place, fmt::format("{:g} {}", value, units[unit])});
    }
    return found;
  }

 private:
  double power_of(double value) const { return std::log(std::max(value, 1.0)) / std::log(base_) + 1e-9; }

  double base_;
  double first_;
  double last_;
};

class FitChart {
 public:
  FitChart(Canvas& canvas, const Box& plot, const LogScale& sizes, const LogScale& times)
      : canvas_(canvas), plot_(plot), sizes_(sizes), times_(times) {}

  void draw_axes(bool with_times) {
    constexpr std::array<std::string_view, 4> kSizeUnits = {"B", "KiB", "MiB", "GiB"};
    constexpr std::array<std::string_view, 4> kTimeUnits = {"ns", "µs", "ms", "s"};
    std::vector<Tick> levels = times_.ticks(plot_.height() / 40, 1000, kTimeUnits);
    for (Tick& tick : levels) {
      tick.place = 1 - tick.place;
      const double y = plot_.top + tick.place * plot_.height();
      canvas_.line({plot_.left, y}, {plot_.right, y}, kRule);
    }
    canvas_.outline(plot_, kFaintInk);
    if (with_times) draw_left_axis(canvas_, plot_, levels);
    draw_bottom_axis(canvas_, plot_, sizes_.ticks(std::max(plot_.width() / 90, 1.0), 1024, kSizeUnits));
  }

  void draw(const FitSeries& series, Color color) {
    if (series.points.empty()) return;
    canvas_.clip(plot_);
    for (const auto& [bytes, low, median, high] : series.points) {
      canvas_.line(at(bytes, low), at(bytes, high), mix(color, kPaper, 0.5));
      canvas_.dot(at(bytes, median), 3.5, color, 0.55);
    }
    for (auto piece = series.pieces.begin(); piece != series.pieces.end(); ++piece) {
      const double next = piece + 1 == series.pieces.end() ? HUGE_VAL : piece[1].boundary;
      const double from =
          std::max({piece == series.pieces.begin() ? 0 : piece->boundary, series.points.front().bytes, 1.0});
      draw_piece(*piece, from, std::min(next, series.points.back().bytes), color);
    }
    canvas_.unclip();
  }

 private:
  Point at(double bytes, double time) const {
    return {plot_.left + sizes_.place_of(bytes) * plot_.width(),
            plot_.bottom - times_.place_of(time) * plot_.height()};
  }

  /// A straight line is a curve on these axes.
  void draw_piece(const FitSeries::Piece& piece, double from, double to, Color color) {
    constexpr int kSegments = 40;
    const auto point = [&](int step) {
      const double bytes = from * std::pow(to / from, static_cast<double>(step) / kSegments);
      return at(bytes, piece.nanoseconds + piece.per_byte * bytes);
    };
    for (int step = 0; step < kSegments && from < to; ++step)
      canvas_.line(point(step), point(step + 1), color, 2);
  }

  Canvas& canvas_;
  Box plot_;
  const LogScale& sizes_;
  const LogScale& times_;
};

/// Of sizes and of times, for all panels.
std::pair<LogScale, LogScale> common_scales(const std::vector<FitPanel>& panels) {
  std::vector<FitSeries::Measured> all;
  for (const FitPanel& panel : panels) {
    for (const FitSeries& series : panel.series)
      all.insert(all.end(), series.points.begin(), series.points.end());
  }
  if (all.empty()) all.push_back({1, 1, 1, 1});
  const auto sizes = std::ranges::minmax(all, {}, &FitSeries::Measured::bytes);
  const auto times = std::ranges::minmax(all, {}, &FitSeries::Measured::median);
  return {LogScale(sizes.min.bytes, sizes.max.bytes, 2), LogScale(times.min.median, times.max.median, 10)};
}

/// As many as fit on one line, while their colours differ.
void draw_host_names(Canvas& canvas, const std::vector<FitSeries>& all) {
  Point at{kMargin + kFitAxisWidth, canvas.bounds().bottom - kMargin};
  for (std::size_t i = 0; i < all.size() && all.size() <= kSeriesColors.size(); ++i) {
    const TextStyle style{.color = kSeriesColors.at(i), .bold = true};
    const std::string name = fit_text(all[i].host, style, canvas.bounds().right - kMargin - at.x);
    canvas.text(at, name, style);
    at.x += text_width(name, style) + kMargin;
  }
}

}  // namespace

Canvas draw_fits(const Page& page, std::string_view title, const std::vector<FitPanel>& panels) {
  Canvas canvas(page, kFitPlotHeight);
  draw_title(canvas, title, "time in the call by message size: medians, quartiles and the fit");
  const auto [sizes, times] = common_scales(panels);
  const double width = (canvas.bounds().right - kMargin - kFitAxisWidth) / static_cast<double>(panels.size());
  double left = kMargin + kFitAxisWidth;
  for (const FitPanel& panel : panels) {
    const Box plot{left, kTitleHeight + kFitLineHeight, left + width - 3 * kMargin,
                   canvas.bounds().bottom - kAxisHeight - kFitLineHeight};
    canvas.text({left, plot.top - kFitLineHeight / 2}, fit_text(panel.title, {}, plot.width()), {});
    FitChart chart(canvas, plot, sizes, times);
    chart.draw_axes(&panel == panels.data());
    for (std::size_t i = 0; i < panel.series.size(); ++i)
      chart.draw(panel.series[i], kSeriesColors.at(i % kSeriesColors.size()));
    left += width;
  }
  if (!panels.empty()) draw_host_names(canvas, panels.front().series);
  return canvas;
}

}  // namespace rankscope::client
