#include "client/picture/legend.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace rankscope::client {
namespace {

constexpr double kSwatch = 14;
constexpr double kWordGap = 7;
constexpr double kEntryGap = 26;
constexpr double kLongestName = 305;
constexpr TextStyle kLegendName{.size = 14};
constexpr TextStyle kLegendNote{.size = 14, .color = kFaintInk};

double entry_width(const LegendEntry& entry) {
  return kSwatch + 2 * kWordGap + text_width(entry.name, kLegendName) + text_width(entry.note, kLegendNote);
}

}  // namespace

Legend::Legend(std::vector<LegendEntry> entries, double width, std::size_t most_lines) {
  constexpr std::size_t kMostColumns = 6;
  const std::size_t all = entries.size();
  entries.resize(std::min(all, kMostColumns * most_lines));
  for (LegendEntry& entry : entries)
    entry.name = fit_text(entry.name, kLegendName, std::min(kLongestName, width - 100));
  for (; !entries.empty(); entries.pop_back()) {
    entries_ = entries;
    if (entries.size() < all)
      entries_.push_back({kPaper, "", fmt::format("and {} more", all - entries.size())});
    for (std::size_t columns = std::min(kMostColumns, entries_.size()); columns > 0; --columns) {
      lines_ = (entries_.size() + columns - 1) / columns;
      if (lines_ <= most_lines && try_columns(columns, width)) return;
    }
  }
  entries_.clear();
  lines_ = 0;
}

bool Legend::try_columns(std::size_t columns, double width) {
  column_widths_.assign(columns, 0);
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    double& column = column_widths_[i % columns];
    column = std::max(column, entry_width(entries_[i]) + kEntryGap);
  }
  return std::accumulate(column_widths_.begin(), column_widths_.end(), -kEntryGap) <= width;
}

void Legend::draw(Canvas& canvas, Point top_left) const {
  Point at{top_left.x, top_left.y - kLegendLineHeight / 2};
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const std::size_t column = i % column_widths_.size();
    if (column == 0) at = {top_left.x, at.y + kLegendLineHeight};
    const LegendEntry& entry = entries_[i];
    canvas.fill({at.x, at.y - kSwatch / 2, at.x + kSwatch, at.y + kSwatch / 2}, entry.color);
    double x = at.x + kSwatch + kWordGap;
    canvas.text({x, at.y}, entry.name, kLegendName);
    if (!entry.name.empty()) x += text_width(entry.name, kLegendName) + kWordGap;
    canvas.text({x, at.y}, entry.note, kLegendNote);
    at.x += column_widths_[column];
  }
}

void draw_heat_scale(Canvas& canvas, Point top_left, std::string_view name, std::string_view lowest,
                     std::string_view highest) {
  constexpr std::size_t kShades = 64;
  const double y = top_left.y + kLegendLineHeight / 2;
  double x = top_left.x;
  canvas.text({x, y}, name, kLegendName);
  x += text_width(name, kLegendName) + kEntryGap;
  canvas.text({x, y}, lowest, kLegendNote);
  x += text_width(lowest, kLegendNote) + kWordGap;
  std::vector<Color> shades;
  shades.reserve(kShades);
  for (std::size_t i = 0; i < kShades; ++i) shades.push_back(heat(static_cast<double>(i) / (kShades - 1)));
  const double length = canvas.bounds().width() / 6;
  canvas.grid({x, y - kSwatch / 2, x + length, y + kSwatch / 2}, kShades, shades);
  canvas.text({x + length + kWordGap, y}, highest, kLegendNote);
}

}  // namespace rankscope::client
