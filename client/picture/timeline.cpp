#include "client/picture/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "client/output/readable.h"
#include "client/picture/axes.h"
#include "client/picture/lanes.h"

namespace rankscope::client {
namespace {

constexpr double kTallestPlot = 1024;
constexpr double kUsualPlot = 760;
constexpr double kLabelPitch = 17;
constexpr double kBottomMargin = 12;
constexpr std::uint32_t kDeepestFlame = 511;
/// Between the process and the thread in a track's name.
constexpr std::string_view kThreadSeparator = " / ";

std::size_t most_legend_lines(const Page& page) {
  if (page.height == 0) return page.width < 1400 ? 4 : 3;
  return std::clamp<std::size_t>(static_cast<std::size_t>(page.height_in_units() / 180), 1, 4);
}

double height_around_plot(double legend_height) {
  return kTitleHeight + kAxisHeight + legend_height + kBottomMargin;
}

/// Where all say "/ Master thread", none needs to.
void drop_common_thread(std::vector<Tick>& labels) {
  const std::size_t at = labels.size() > 1 ? labels[0].label.find(kThreadSeparator) : std::string::npos;
  if (at == std::string::npos) return;
  const std::string thread = labels[0].label.substr(at);
  if (!std::ranges::all_of(labels, [&](const Tick& tick) { return tick.label.ends_with(thread); })) return;
  for (Tick& tick : labels) tick.label.resize(tick.label.size() - thread.size());
}

/// Measures when it is made, and then draws once.
class TimelinePainter {
 public:
  TimelinePainter(const Timeline& timeline, const Page& page)
      : timeline_(timeline),
        page_(page),
        tree_(timeline.contexts),
        areas_(context_areas(timeline.frame,
                             [&](std::uint32_t track) {
                               return !timeline.labels.contains(track) || timeline.labels.at(track).has_work;
                             })),
        deepest_(deepest_of(tree_, areas_)),
        cut_(choose_cut()),
        lane_count_(timeline.as_flame_chart ? cut_.depth + 1 : std::max<std::size_t>(rows().size(), 1)),
        palette_(tree_, timeline.coloring, cut_.apply(tree_, areas_)),
        legend_(palette_.legend(), page.width_in_units() - 2 * kMargin, most_legend_lines(page)) {}

  Canvas paint() {
    const double around =
        height_around_plot(timeline_.coloring == Coloring::waiting ? kLegendLineHeight : legend_.height());
    Canvas canvas(page_, around + natural_plot_height());
    plot_ = {0, kTitleHeight, canvas.bounds().right - kMargin,
             canvas.bounds().bottom - around + kTitleHeight};
    const std::vector<Tick> labels = lane_labels();
    plot_.left = std::clamp(left_axis_width(labels), 2 * kMargin, std::floor(canvas.bounds().width() * 0.22));

    const std::vector<Lane> lanes = make_lanes();
    draw_title(canvas, timeline_.title, remark());
    paint_cells(canvas, lanes);
    paint_dividers(canvas);
    if (lane_height() >= 14 && timeline_.arrows.size() < 100 && timeline_.path.empty())
      paint_names(canvas, lanes);
    paint_arrows(canvas);
    paint_path(canvas);
    canvas.outline(plot_, kFaintInk);
    paint_marks(canvas);
    draw_left_axis(canvas, plot_, labels);
    draw_bottom_axis(canvas, plot_, fitting_time_ticks(timeline_.window, plot_.width()));
    const Point below{kMargin, plot_.bottom + kAxisHeight + 2};
    legend_.draw(canvas, below);
    if (timeline_.coloring == Coloring::waiting) draw_heat_scale(canvas, below, "Waiting", "0 %", "100 %");
    return canvas;
  }

 private:
  std::span<const Row> rows() const { return timeline_.frame.rows(); }
  double lane_height() const { return plot_.height() / static_cast<double>(lane_count_); }
  double lane_top(std::size_t lane) const { return plot_.top + static_cast<double>(lane) * lane_height(); }

  const TrackLabel* label_of(std::size_t row) const {
    const auto found = timeline_.labels.find(rows()[row].track);
    return found == timeline_.labels.end() ? nullptr : &found->second;
  }

  Cut choose_cut() const {
    const std::uint32_t depth = std::min(timeline_.depth.value_or(deepest_), deepest_);
    if (timeline_.as_flame_chart) return {std::min(depth, kDeepestFlame)};
    const bool is_given =
        timeline_.depth || timeline_.shows_innermost || timeline_.coloring != Coloring::function;
    Cut cut = is_given ? Cut{depth, !timeline_.depth} : most_telling_cut(tree_, areas_);
    cut.kept_function = timeline_.kept_function;
    return cut;
  }

  /// Lanes are whole pixels high, so that all look alike.
  double natural_plot_height() const {
    const auto lanes = static_cast<double>(lane_count_);
    const double tallest = timeline_.as_flame_chart ? 24 : lanes <= 8 ? 48 : 32;
    const double labelled = lanes * kLabelPitch <= kTallestPlot + 100 ? kLabelPitch : 0;
    const double thin = std::floor(kTallestPlot / lanes * page_.pixels_per_unit()) / page_.pixels_per_unit();
    return lanes * std::clamp(labelled > 0 ? std::floor(kUsualPlot / lanes) : thin, labelled, tallest);
  }

  std::string remark() const {
    const std::uint32_t tracks = timeline_.frame.header().selected_tracks();
    std::string text = fmt::format("{} track{}", readable_count(tracks), tracks == 1 ? "" : "s");
    if (rows().size() < tracks) text += fmt::format(" in {} rows", readable_count(std::ssize(rows())));
    if (timeline_.as_flame_chart && label_of(0) != nullptr) text = label_of(0)->name;
    text += "  ·  " + readable_duration(timeline_.window.length());
    if (cut_.depth < deepest_ && timeline_.coloring != Coloring::waiting) {
      text += fmt::format("  ·  call depth {} of {}{}", cut_.depth, deepest_,
                          cut_.shows_waiting_calls ? ", and waiting calls" : "");
    }
    const std::size_t arrows = timeline_.arrows.size();
    if (arrows > 0) text += fmt::format("  ·  {} arrow{}", arrows, arrows == 1 ? "" : "s");
    return text;
  }

  bool starts_process(std::size_t row) const {
    return row == 0 || (label_of(row) != nullptr && label_of(row - 1) != nullptr &&
                        label_of(row)->process != label_of(row - 1)->process);
  }

  std::size_t count_processes() const {
    std::size_t count = 0;
    for (std::size_t row = 0; row < rows().size(); ++row) count += starts_process(row) ? 1 : 0;
    return count;
  }

  Tick label_at(double lane, std::string text) const {
    return {lane / static_cast<double>(lane_count_), std::move(text)};
  }

  /// Every lane's if there is room; otherwise the processes', or those of evenly spaced lanes.
  std::vector<Tick> lane_labels() const {
    const auto pitch = static_cast<std::size_t>(std::ceil((kLabelPitch - 1) / lane_height()));
    const std::size_t processes = count_processes();
    if (pitch > 1 && processes > 3 && processes < rows().size() && timeline_.labels.size() == rows().size()) {
      return process_labels(pitch);
    }
    const std::size_t step = pitch > 1 ? std::bit_ceil(pitch + pitch / 2) : 1;
    std::vector<Tick> ticks;
    for (std::size_t lane = 0; lane < lane_count_ && !rows().empty(); lane += step) {
      const double middle = static_cast<double>(lane) + 0.5;
      if (timeline_.as_flame_chart)
        ticks.push_back(label_at(middle, std::to_string(lane)));
      else if (label_of(lane) != nullptr)
        ticks.push_back(label_at(middle, label_of(lane)->name));
    }
    drop_common_thread(ticks);
    return ticks;
  }

  std::vector<Tick> process_labels(std::size_t pitch) const {
    std::vector<Tick> ticks;
    double next = 0;
    for (std::size_t begin = 0, end = 1; begin < rows().size(); begin = end++) {
      while (end < rows().size() && !starts_process(end)) ++end;
      const double middle = static_cast<double>(begin + end) / 2;
      if (middle < next) continue;
      const std::string& name = label_of(begin)->name;
      ticks.push_back(label_at(middle, name.substr(0, name.find(kThreadSeparator))));
      next = middle + static_cast<double>(pitch);
    }
    return ticks;
  }

  std::vector<Lane> make_lanes() const {
    const double scale = page_.pixels_per_unit();
    const auto pixels =
        static_cast<std::size_t>(std::lround(plot_.right * scale) - std::lround(plot_.left * scale));
    std::unordered_map<std::uint32_t, std::uint32_t> shown{{0, 0}};
    for (const auto& [context, area] : areas_) shown[context] = cut_.apply(tree_, context);
    std::vector<Lane> lanes;
    for (const Row& row : rows()) {
      lanes.push_back(resample(row, timeline_.frame.header(), timeline_.window, pixels));
      for (Cell& cell : lanes.back()) cell.context = shown[cell.context];
    }
    if (timeline_.as_flame_chart && !lanes.empty()) lanes = unfold_lane(lanes[0], tree_);
    lanes.resize(lane_count_, Lane(pixels));
    return lanes;
  }

  void paint_cells(Canvas& canvas, const std::vector<Lane>& lanes) {
    std::vector<Color> colors;
    colors.reserve(lanes.size() * lanes[0].size());
    for (const Lane& lane : lanes) {
      for (const Cell cell : lane)
        colors.push_back(cell.context == 0 ? kBlank : palette_.color(cell.context, cell));
    }
    canvas.grid(plot_, lanes[0].size(), colors);
  }

  void paint_dividers(Canvas& canvas) const {
    const std::size_t processes = timeline_.as_flame_chart ? lane_count_ : count_processes();
    const bool shows_groups =
        processes < lane_count_ && plot_.height() >= 12.0 * static_cast<double>(processes);
    for (std::size_t lane = 1; lane < lane_count_; ++lane) {
      const double thickness =
          (lane_height() >= (shows_groups ? 14 : 7) ? 1 : 0) + (shows_groups && starts_process(lane) ? 2 : 0);
      if (thickness > 0)
        canvas.line({plot_.left, lane_top(lane)}, {plot_.right, lane_top(lane)}, kPaper, thickness);
    }
  }

  /// Names each stretch of one context that is long enough.
  void paint_names(Canvas& canvas, const std::vector<Lane>& lanes) {
    constexpr double kPadding = 4;
    const double pixel_width = plot_.width() / static_cast<double>(lanes[0].size());
    for (std::size_t place = 0; place < lanes.size(); ++place) {
      const Lane& lane = lanes[place];
      for (std::size_t begin = 0, end = 0; begin < lane.size(); begin = end) {
        const std::uint32_t context = lane[begin].context;
        while (end < lane.size() && lane[end].context == context) ++end;
        if (context == 0) continue;
        const TextStyle style{.size = std::min(13.0, lane_height() - 4),
                              .color = readable_on(palette_.color(context, lane[(begin + end) / 2]))};
        const double room = static_cast<double>(end - begin) * pixel_width - 2 * kPadding;
        const std::string name = fit_text(tree_.function(context).name(), style, room);
        const double x = plot_.left + static_cast<double>(begin) * pixel_width + kPadding;
        if (!name.empty()) canvas.text({x, lane_top(place) + lane_height() / 2}, name, style);
      }
    }
  }

  /// A frame around each marked row, and a dot beside it.
  void paint_marks(Canvas& canvas) const {
    if (!timeline_.is_marked || timeline_.as_flame_chart) return;
    for (std::size_t row = 0; row < rows().size(); ++row) {
      if (!timeline_.is_marked(rows()[row].track)) continue;
      const Box box{plot_.left, lane_top(row), plot_.right, lane_top(row + 1)};
      canvas.outline(box, kInk);
      canvas.outline({box.left - 1, box.top - 1, box.right + 1, box.bottom + 1}, kInk);
      canvas.dot({box.right + kMargin / 2 + 1, (box.top + box.bottom) / 2}, 5, kInk);
    }
  }

  std::map<std::uint32_t, double> middles_by_track() const {
    std::map<std::uint32_t, double> middles;
    for (std::size_t row = 0; row < rows().size(); ++row)
      middles[rows()[row].track] = lane_top(row) + lane_height() / 2;
    return middles;
  }

  double x_of(Time time) const {
    const double share = static_cast<double>(__int128{time} - timeline_.window.begin) /
                         static_cast<double>(timeline_.window.length());
    // cairo's coordinates are limited.
    return plot_.left + std::clamp(share, -100.0, 100.0) * plot_.width();
  }

  /// A track that has no row is drawn on the nearest before it.
  void paint_path(Canvas& canvas) const {
    const std::map<std::uint32_t, double> middles = middles_by_track();
    if (middles.empty()) return;
    std::vector<Point> corners;
    for (const PathPiece& piece : timeline_.path) {
      const auto after = middles.upper_bound(piece.track);
      const double y = (after == middles.begin() ? after : std::prev(after))->second;
      corners.insert(corners.end(), {{x_of(piece.time.begin), y}, {x_of(piece.time.end), y}});
    }
    for (const auto& [color, thickness] : {std::pair(kPaper, 5.0), std::pair(kInk, 2.5)}) {
      for (std::size_t i = 1; i < corners.size(); ++i)
        canvas.line(corners[i - 1], corners[i], color, i % 2 == 1 ? thickness : thickness / 2.5);
    }
  }

  void paint_arrows(Canvas& canvas) const {
    std::map<std::uint32_t, double> middles = middles_by_track();
    canvas.clip(plot_);
    for (const Arrow& arrow : timeline_.arrows) {
      if (!middles.contains(arrow.from_track) || !middles.contains(arrow.to_track)) continue;
      canvas.arrow({x_of(arrow.send), middles[arrow.from_track]},
                   {x_of(arrow.receive), middles[arrow.to_track]}, kInk, 0.8);
    }
    canvas.unclip();
  }

  const Timeline& timeline_;
  const Page& page_;
  const ContextTree& tree_;
  const Areas areas_;
  const std::uint32_t deepest_;
  const Cut cut_;
  const std::size_t lane_count_;
  Palette palette_;
  const Legend legend_;
  Box plot_;
};

}  // namespace

std::uint32_t most_timeline_rows(const Page& page) {
  const double legend = static_cast<double>(most_legend_lines(page)) * kLegendLineHeight;
  const double units = page.height == 0 ? kTallestPlot : page.height_in_units() - height_around_plot(legend);
  return static_cast<std::uint32_t>(std::max(1.0, units * page.pixels_per_unit()));
}

Canvas draw_timeline(const Timeline& timeline, const Page& page) {
  return TimelinePainter(timeline, page).paint();
}

}  // namespace rankscope::client
