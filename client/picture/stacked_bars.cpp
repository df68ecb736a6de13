#include "client/picture/stacked_bars.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "client/lib/wire.h"
#include "client/picture/axes.h"

namespace rankscope::client {
namespace {

constexpr double kPitch = 32;
constexpr double kTallestBars = 1400;
constexpr double kLineHeight = 18;
constexpr TextStyle kNote{.size = 14, .color = kFaintInk};

double total_of(const StackedBar& bar) {
  return std::accumulate(bar.times.begin(), bar.times.end(), 0.0, [](double total, Time time) {
    if (time < 0) fail_protocol("a part of a bar is negative");
    return total + static_cast<double>(time);
  });
}

std::vector<LegendEntry> with_shares(std::vector<LegendEntry> parts, const std::vector<StackedBar>& bars) {
  double all = 0;
  for (const StackedBar& bar : bars) all += total_of(bar);
  for (std::size_t part = 0; part < parts.size(); ++part) {
    double own = 0;
    for (const StackedBar& bar : bars) own += static_cast<double>(bar.times.at(part));
    parts[part].note = fmt::format("{:.1f} %", 100 * own / std::max(all, 1.0));
  }
  return parts;
}

/// `longest` is the time that fills `room`.
void paint_bar(Canvas& canvas, const Box& room, double longest, const StackedBar& bar,
               const std::vector<LegendEntry>& parts) {
  Box box{room.left, room.top, room.left, room.bottom};
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const auto time = static_cast<double>(bar.times.at(part));
    if (time == 0) continue;
    box.left = box.right;
    box.right += room.width() * time / longest;
    canvas.fill(box, parts[part].color);
    const std::string share = fmt::format("{:.0f} %", 100 * time / total_of(bar));
    const TextStyle style{
        .size = 13, .color = readable_on(parts[part].color), .align = TextStyle::Align::centre};
    if (box.height() >= style.size && box.width() >= text_width(share, style) + 6)
      canvas.text({(box.left + box.right) / 2, (box.top + box.bottom) / 2}, share, style);
  }
}

}  // namespace

Canvas draw_stacked_bars(const Page& page, const StackedChart& chart, const std::vector<StackedBar>& bars) {
  const auto count = static_cast<double>(bars.size());
  const double width = page.width_in_units();
  const Legend legend(with_shares(chart.parts, bars), width - 2 * kMargin, chart.parts.size());
  const double top = kTitleHeight + kLineHeight;
  const double below = kAxisHeight + legend.height() + kMargin / 2;
  Canvas canvas(page, top + std::min(count * kPitch, kTallestBars) + below);
  draw_title(canvas, chart.title, chart.remark);

  double notes_width = text_width(chart.notes_heading, kNote);
  for (const StackedBar& bar : bars) notes_width = std::max(notes_width, text_width(bar.note, kNote));
  Box plot{0, top, std::max(width * 0.72, width - 2 * kMargin - notes_width),
           std::max(top + 1, canvas.bounds().bottom - below)};
  const double pitch = plot.height() / count;
  const auto stride = static_cast<std::size_t>(std::ceil(kLineHeight / pitch));
  const double notes_left = plot.right + kMargin / 2;
  const auto write_note = [&](double y, const std::string& note) {
    canvas.text({notes_left, y}, fit_text(note, kNote, width - kMargin - notes_left), kNote);
  };
  write_note(top - kLineHeight * 0.6, chart.notes_heading);
  std::vector<Tick> labels;
  for (std::size_t place = 0; place < bars.size(); place += stride) {
    labels.push_back({(static_cast<double>(place) + 0.5) / count, bars[place].label});
    write_note(plot.top + labels.back().place * plot.height(), bars[place].note);
  }
  plot.left = std::min(left_axis_width(labels), width / 3);

  double longest = 1;
  for (const StackedBar& bar : bars) longest = std::max(longest, total_of(bar));
  if (longest >= static_cast<double>(kTimeLimit)) fail_protocol("a bar is impossibly long");
  const double gap = pitch >= 5 ? pitch / 10 : 0;
  double y = plot.top;
  for (const StackedBar& bar : bars) {
    paint_bar(canvas, {plot.left, y + gap, plot.right, y + pitch - gap}, longest, bar, chart.parts);
    y += pitch;
  }
  draw_left_axis(canvas, plot, labels);
  canvas.line({plot.left, plot.bottom}, {plot.right, plot.bottom}, kRule);
  draw_bottom_axis(canvas, plot, fitting_time_ticks({0, std::llround(longest)}, plot.width()));
  legend.draw(canvas, {kMargin, plot.bottom + kAxisHeight});
  return canvas;
}

}  // namespace rankscope::client
