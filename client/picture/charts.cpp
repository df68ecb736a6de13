#include "client/picture/charts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "client/lib/names.h"
#include "client/lib/wire.h"
#include "client/output/readable.h"
#include "client/picture/axes.h"
#include "client/picture/shared_colors.h"

namespace rankscope::client {
namespace {

constexpr std::size_t kMostHeatCells = 1 << 24;
constexpr double kScaleRoom = 130;
constexpr double kCaptionHeight = 26;
constexpr TextStyle kCaption{.color = kFaintInk, .align = TextStyle::Align::centre};

/// Maps values to the shares of a colour ramp, and back.
class HeatScale {
 public:
  HeatScale(const std::vector<std::optional<std::int64_t>>& values, bool is_least_hot) {
    for (const auto& value : values) {
      if (!value) continue;
      cold_ = std::min(cold_, static_cast<double>(*value));
      hot_ = std::max(hot_, static_cast<double>(*value));
    }
    logarithmic_ = cold_ > 0 && hot_ > 100 * cold_;
    // Noise would look like contrast if the colours were stretched over it.
    if (!logarithmic_) cold_ = std::min(cold_, hot_ / 2);
    if (cold_ > hot_) cold_ = hot_;  // There are no values.
    if (is_least_hot) std::swap(cold_, hot_);
  }

  double share_of(std::int64_t value) const {
    const auto real = static_cast<double>(value);
    if (hot_ == cold_) return 0;
    return logarithmic_ ? std::log(real / cold_) / std::log(hot_ / cold_) : (real - cold_) / (hot_ - cold_);
  }
  std::int64_t value_at(double share) const {
    return std::llround(logarithmic_ ? cold_ * std::pow(hot_ / cold_, share) : std::lerp(cold_, hot_, share));
  }

 private:
  double cold_ = HUGE_VAL;
  double hot_ = 0;
  bool logarithmic_ = false;
};

/// Every so many labels, so that they are `pitch` apart along `length`.
std::vector<Tick> spaced_ticks(const std::vector<std::string>& labels, double length, double pitch) {
  const auto count = static_cast<double>(labels.size());
  const auto step = static_cast<std::size_t>(round_step(count * pitch / std::max(length, 1.0)));
  std::vector<Tick> ticks;
  for (std::size_t place = 0; place < labels.size(); place += step)
    ticks.push_back({(static_cast<double>(place) + 0.5) / count, labels[place]});
  return ticks;
}

void paint_scale(Canvas& canvas, const Box& bar, const HeatScale& scale,
                 const std::function<std::string(std::int64_t)>& spell) {
  constexpr int kShades = 64;
  std::vector<Color> shades(kShades);
  for (int shade = 0; shade < kShades; ++shade) shades[shade] = heat(1 - shade / (kShades - 1.0));
  canvas.grid(bar, 1, shades);
  for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0})
    canvas.text({bar.right + 7, std::lerp(bar.bottom, bar.top, share)}, spell(scale.value_at(share)),
                {.size = 13});
}

double bar_share(const Bar& bar, const std::vector<Bar>& bars) {
  const std::int64_t most = std::ranges::max_element(bars, {}, &Bar::count)->count;
  return bar.count <= 0 ? 0 : static_cast<double>(bar.count) / static_cast<double>(most);
}

}  // namespace

HeatMap::HeatMap(HeatAxis columns, HeatAxis rows, std::string quantity,
                 std::function<std::string(std::int64_t)> spell)
    : columns_(std::move(columns)),
      rows_(std::move(rows)),
      quantity_(std::move(quantity)),
      spell_(std::move(spell)) {
  if (columns_.labels.size() * rows_.labels.size() > kMostHeatCells) fail_protocol("a heat map is too large");
  values_.resize(columns_.labels.size() * rows_.labels.size());
}

void HeatMap::set(std::int64_t column, std::int64_t row, std::int64_t value) {
  if (column < 0 || column >= std::ssize(columns_.labels) || row < 0 || row >= std::ssize(rows_.labels))
    fail_protocol("a cell lies outside its heat map");
  values_[row * std::ssize(columns_.labels) + column] = value;
}

void HeatMap::paint(Canvas& canvas, const Box& area) const {
  Box plot{0, area.top + kCaptionHeight, area.right - kScaleRoom, area.bottom - kAxisHeight - kCaptionHeight};
  const std::vector<Tick> row_ticks = spaced_ticks(rows_.labels, plot.height(), 20);
  plot.left = area.left + kCaptionHeight + left_axis_width(row_ticks);
  const HeatScale scale(values_, is_least_hot_);
  std::vector<Color> colors(values_.size());
  std::ranges::transform(values_, colors.begin(),
                         [&](const auto& value) { return value ? heat(scale.share_of(*value)) : kBlank; });
  if (!colors.empty()) canvas.grid(plot, columns_.labels.size(), colors);
  canvas.outline(plot, kRule);
  draw_left_axis(canvas, plot, row_ticks);
  draw_bottom_axis(canvas, plot, spaced_ticks(columns_.labels, plot.width(), 60));
  canvas.upright_text({area.left + kMargin, (plot.top + plot.bottom) / 2}, rows_.title, kCaption);
  canvas.text({(plot.left + plot.right) / 2, area.bottom - kCaptionHeight / 2}, columns_.title, kCaption);
  canvas.text({plot.right + 16, area.top + 6}, quantity_, {.color = kFaintInk});
  paint_scale(canvas, {plot.right + 16, plot.top, plot.right + 34, plot.bottom}, scale, spell_);
}

void paint_bars(Canvas& canvas, const Box& area, const std::string& title, const std::vector<Bar>& bars) {
  constexpr double kCountRoom = 95;
  const double pitch = std::min(
      30.0, (area.height() - kCaptionHeight) / static_cast<double>(std::max<std::size_t>(bars.size(), 1)));
  const TextStyle label{.size = std::min(14.0, pitch * 0.8), .align = TextStyle::Align::right};
  double left = area.left;
  for (const Bar& bar : bars) left = std::max(left, area.left + text_width(bar.label, label) + 8);
  canvas.text({area.left, area.top + 6}, title, {.color = kFaintInk});
  double top = area.top + kCaptionHeight;
  for (const Bar& bar : bars) {
    const double right =
        left + (bar.count > 0 ? 1 : 0) + bar_share(bar, bars) * std::max(0.0, area.right - kCountRoom - left);
    canvas.fill({left, top + pitch * 0.1, right, top + pitch * 0.9}, kSeriesColors[0]);
    canvas.text({left - 8, top + pitch / 2}, bar.label, label);
    canvas.text({right + 6, top + pitch / 2}, readable_count(bar.count),
                {.size = label.size, .color = kFaintInk});
    top += pitch;
  }
}

std::string bars_as_text(const std::vector<Bar>& bars) {
  constexpr double kLongestBar = 40;
  std::size_t label_width = 0;
  std::size_t count_width = 0;
  for (const Bar& bar : bars) {
    label_width = std::max(label_width, display_width(bar.label));
    count_width = std::max(count_width, readable_count(bar.count).size());
  }
  std::string text;
  for (const Bar& bar : bars) {
    const auto length = static_cast<std::size_t>(std::ceil(kLongestBar * bar_share(bar, bars)));
    text += fmt::format("{:>{}}  {:>{}}{}{}\n", bar.label, label_width, readable_count(bar.count),
                        count_width, length > 0 ? "  " : "", std::string(length, '#'));
  }
  return text;
}

}  // namespace rankscope::client
