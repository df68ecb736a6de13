#include "server/formats/mpe/slog2.h"

#include <algorithm>
#include <map>

#include "common/error.h"
#include "server/formats/mpe/drawing.h"
#include "server/formats/mpe/names.h"
#include "server/formats/mpe/slog2_tables.h"

namespace rankscope::mpe {
namespace {

class Slog2Import {
 public:
  Slog2Import(LogFile& file, TraceSink& sink)
      : file_(file), sink_(sink), drawing_(sink), tables_(read_slog2_tables(file)) {}

  /// Each drawable is in exactly one node, so the tree's shape does not matter.
  void run() {
    file_.start_second_pass();
    const std::vector<Extent>& nodes = tables_.nodes;
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      const std::uint64_t next = index + 1 < nodes.size() ? nodes[index + 1].begin : LogFile::kNoEnd;
      file_.surviving("damaged_node", "the rest of that node was left out",
                      [&] { read_node(nodes[index], next); });
      if (file_.has_enough()) break;
    }
    drawing_.flush();
  }

 private:
  /// Stopping at `next` keeps reading forward, whatever the directory says.
  void read_node(Extent node, std::uint64_t next) {
    file_.enter(node.begin, std::min(node.end, next));
    file_.bytes(kNodeIdentityBytes);
    if (read_extent(file_).begin != node.begin) file_.damaged(node.begin, "there is no node");
    read_drawables();  // Those that do not nest,
    read_drawables();  // and those that do. Previews of the children follow.
    const std::uint64_t previews = file_.offset();
    if (file_.next<std::uint32_t>() > INT16_MAX) file_.damaged(previews, "a node has more than it counts");
  }

  void read_drawables() {
    for (auto left = file_.next<std::uint32_t>(); left > 0; --left) {
      const auto kind = file_.next<std::uint8_t>();
      if (kind > 1) file_.damaged(file_.offset() - 1, "a drawable is of no known kind");
      for (int members = kind == 0 ? 1 : read_composite_head(); members > 0; --members) read_primitive();
      file_.report_progress();
    }
  }

  /// A composite only groups its members. Returns their number.
  int read_composite_head() {
    file_.next<std::int32_t>();
    file_.bytes(file_.next<std::uint16_t>());
    return file_.next<std::uint16_t>();
  }

  void read_primitive() {
    const std::uint64_t start = file_.offset();
    const auto index = file_.next<std::int32_t>();
    info_ = file_.bytes(file_.next<std::uint16_t>());
    const std::size_t vertex_count = file_.next<std::uint16_t>();
    const std::string_view vertices = file_.bytes(kVertexBytes * vertex_count);

    const auto found = tables_.categories.find(index);
    if (found == tables_.categories.end() || vertex_count != vertices_of(found->second.topology) ||
        vertex_count == 0) {
      return sink_.warn(
          "unknown_drawable",
          fmt::format("a drawable fits no category and was left out (first at {})", file_.place(start)));
    }
    if (index >= 0) draw(index, found->second, vertices);  // Previews have negative categories.
  }

  static std::size_t vertices_of(Topology topology) {
    if (topology == Topology::event) return 1;
    return topology == Topology::state || topology == Topology::arrow ? 2 : 0;
  }

  void draw(std::int32_t index, const DrawableCategory& category, std::string_view vertices) {
    const ArrowEnd first = vertex(vertices);
    if (category.topology == Topology::event) {
      return sink_.marker(first, sink_.text(category.name),
                          category.format.attributes(info_, TrackRef::none, json_, sink_));
    }
    const ArrowEnd second = vertex(vertices.substr(kVertexBytes));
    if (category.topology == Topology::arrow) {
      LinkInfo info = category.format.link_info(info_);
      info.label = sink_.text(category.name);
      return drawing_.arrow(first, second, info);
    }
    const auto [function, added] = functions_.try_emplace(index);
    if (added) function->second = drawing_.function(category.name, category.color);
    drawing_.state({first.track,
                    function->second,
                    {first.time, second.time},
                    index,
                    category.format.attributes(info_, first.track, json_, sink_)});
  }

  ArrowEnd vertex(std::string_view bytes) {
    const auto [line, added] = line_tracks_.try_emplace(number_at<std::int32_t>(bytes, 8));
    if (added) line->second = track_of(line->first);
    return {time_of(number_at<double>(bytes, 0)), line->second};
  }

  TrackRef track_of(std::int32_t line) {
    const LineMap& map = tables_.lines;
    const auto row = map.rows.find(line);
    if (row != map.rows.end()) {
      const auto [track, added] = row_tracks_.try_emplace(row->second);
      if (added) track->second = sink_.add_track(describe(row->second), Arrival::any_order);
      return track->second;
    }
    if (!map.rows.empty()) {
      sink_.warn("unmapped_line",
                 fmt::format("a line is not in the file's map and is a track of its own (first "
                             "line {}, before {})",
                             line, file_.place(file_.offset())));
    }
    const ProcessRef process = drawing_.process(map.rows.empty() ? line : -1, fmt::format("line {}", line));
    return sink_.add_track({.process = process}, Arrival::any_order);
  }

  TrackInfo describe(const std::vector<std::int32_t>& row) {
    const std::vector<std::string>& columns = tables_.lines.columns;
    TrackInfo track{.process = drawing_.process(row[0], fmt::format("{} {}", columns[0], row[0]))};
    if (row.size() > 1) track.order = row[1];
    for (std::size_t column = 1; column < row.size(); ++column) {
      const bool is_thread = contains_word(columns[column], "thread");
      if (is_thread) track.thread = row[column];
      track.name +=
          fmt::format("{}{} {}", column > 1 ? " " : "", is_thread ? "thread" : columns[column], row[column]);
    }
    return track;
  }

  static constexpr std::size_t kVertexBytes = 12;

  LogFile& file_;
  TraceSink& sink_;
  JsonWriter json_;
  Drawing drawing_;
  Slog2Tables tables_;
  std::unordered_map<std::int32_t, FunctionRef> functions_;
  std::unordered_map<std::int32_t, TrackRef> line_tracks_;
  std::map<std::vector<std::int32_t>, TrackRef> row_tracks_;
  std::string info_;  ///< Of the primitive being read.
};

}  // namespace

void read_slog2(LogFile& file, TraceSink& sink) { Slog2Import(file, sink).run(); }

}  // namespace rankscope::mpe
