#include <algorithm>
#include <map>

#include "client/cli/command.h"
#include "client/cli/picture_options.h"
#include "client/cli/scope.h"
#include "client/picture/timeline.h"

namespace rankscope::client {
namespace {

/// Rows beyond these are too thin to have a label each, so only some are asked about.
constexpr std::size_t kMostLabels = 4096;

std::map<std::uint32_t, TrackLabel> fetch_labels(RemoteTrace& trace, const Frame& frame) {
  pb::Request request;
  pb::Selection& selection = *request.mutable_tracks()->mutable_selection();
  for (std::size_t row = 0; row < frame.rows().size(); row += frame.rows().size() / kMostLabels + 1) {
    pb::Range& range = *selection.add_tracks();
    range.set_first(frame.rows()[row].track);
    range.set_last(frame.rows()[row].track);
  }
  std::map<std::uint32_t, TrackLabel> labels;
  if (frame.rows().empty()) return labels;
  trace.tables(request, [&](const pb::Table& table) {
    const TableOf<tables::kTracks> batch(table);
    for (std::size_t row = 0; row < batch.rows() && labels.size() <= kMostLabels; ++row) {
      TrackLabel& label = labels[batch["track"].integer(row)];
      label.name = batch["name"].text(row).substr(0, 1024);
      label.has_work = batch["active_ns"].integer(row) > 0;
      if (!batch["process"].is_null(row)) label.process = batch["process"].integer(row);
    }
  });
  return labels;
}

/// None if there are more than `most`.
std::vector<Arrow> fetch_arrows(RemoteTrace& trace, const pb::FrameRequest& frame, std::uint32_t most) {
  pb::Request request;
  pb::MessagesRequest& query = *request.mutable_messages();
  *query.mutable_window() = frame.window();
  *query.mutable_selection() = frame.selection();
  query.set_both_ends(true);
  query.add_kinds(pb::MESSAGE);
  query.add_kinds(pb::FLOW);
  query.set_limit(most + 1);
  std::vector<Arrow> arrows;
  std::size_t count = 0;
  trace.tables(request, [&](const pb::Table& table) {
    const TableOf<tables::kMessages> batch(table);
    for (std::size_t row = 0; row < batch.rows() && ++count <= most; ++row) {
      if (batch["from_track"].is_null(row) || batch["to_track"].is_null(row)) continue;
      arrows.push_back({static_cast<std::uint32_t>(batch["from_track"].integer(row)),
                        static_cast<std::uint32_t>(batch["to_track"].integer(row)),
                        batch["send_ns"].integer(row), batch["receive_ns"].integer(row)});
    }
  });
  if (count > most) arrows.clear();
  return arrows;
}

std::vector<PathPiece> fetch_path(RemoteTrace& trace, const pb::FrameRequest& frame) {
  constexpr std::uint32_t kPixelsPerPiece = 4;
  pb::Request request;
  pb::CriticalPathRequest& query = *request.mutable_critical_path();
  *query.mutable_window() = frame.window();
  *query.mutable_selection() = frame.selection();
  query.set_columns(frame.columns() / kPixelsPerPiece);
  query.set_limit(0);
  std::vector<PathPiece> path;
  trace.tables(request, [&](const pb::Table& table) {
    const TableOf<tables::critical_path::kLine> batch(table);
    for (std::size_t row = 0; is_batch_of(tables::critical_path::kLine, table) && row < batch.rows(); ++row) {
      path.push_back({static_cast<std::uint32_t>(batch["track"].integer(row)),
                      {batch["from_ns"].integer(row), batch["to_ns"].integer(row)}});
    }
  });
  return path;
}

/// An end that is not given is that of the trace, without its absurd timestamps if the other end allows.
Interval shown_window(const pb::Window& window, const pb::Info& info) {
  const bool within_focus = (!window.has_from_ns() || window.from_ns() < info.focus_end_ns()) &&
                            (!window.has_to_ns() || window.to_ns() > info.focus_begin_ns());
  Interval shown = within_focus ? Interval{info.focus_begin_ns(), info.focus_end_ns()}
                                : Interval{info.begin_ns(), info.end_ns()};
  if (!is_valid_time(shown.begin) || !is_valid_time(shown.end))
    fail_protocol("the trace's span is impossible");
  if (shown.begin > 0 && shown.begin < shown.length() / 100 && !window.has_to_ns())
    shown.begin = 0;  // For its tick.
  if (window.has_from_ns()) shown.begin = window.from_ns();
  if (window.has_to_ns()) shown.end = window.to_ns();
  if (shown.end < shown.begin) {
    fail(ErrorCode::bad_request,
         "the window lies outside the trace, which spans {} to {}; choose one inside it",
         readable_duration(info.begin_ns()), readable_duration(info.end_ns()));
  }
  return {shown.begin, std::max(shown.end, shown.begin + 1)};
}

class RenderCommand : public Command {
 public:
  void declare(Options& options) override {
    picture_.declare(options, true);
    options.value("--depth", "N|innermost", "the call depth to show, from 0 (default: the most telling)",
                  [this](const std::string& text) {
                    shows_innermost_ = text == "innermost";
                    if (!shows_innermost_) depth_ = parse_number(text, 0, UINT32_MAX);
                  });
    options.choice(
        "--color", "what colours stand for (default: function)", coloring_,
        {{"function", Coloring::function}, {"category", Coloring::category}, {"waiting", Coloring::waiting}});
    options.number("--arrows", "draw messages if there are at most this many", most_arrows_, 0, 1'000'000);
    options.flag("--critical-path", "draw it over the timeline", with_path_);
    options.text("--keep", "FUNCTION", "show the function of this whole name, at whatever depth it runs",
                 kept_);
    options.value("--mark", "LIST", "frame the rows of these tracks",
                  [this](const std::string& word) { marked_ = parse_ranges(word); });
    options.flag("--no-flame", "draw a single track as one row, not as a flame chart", without_flame_);
    scope_.declare(options);
    scope_.declare_order(options);
  }

  void run(Invocation& invocation) override {
    const pb::Info& info = invocation.info();
    const Interval window = shown_window(scope_.window(info), info);
    pb::FrameRequest query;
    query.mutable_window()->set_from_ns(window.begin);
    query.mutable_window()->set_to_ns(window.end);
    *query.mutable_selection() = scope_.selection();
    query.set_columns(picture_.page().width);
    query.set_rows(most_timeline_rows(picture_.page()));
    RemoteTrace& trace = invocation.trace();
    const Frame& frame = trace.frame(query);
    if (frame.rows().empty() && info.tracks() > 0) {
      fail(ErrorCode::bad_request, "no track is selected; `rankscope tracks` lists the {} that there are",
           info.tracks());
    }

    Timeline timeline{.frame = frame,
                      .contexts = trace.contexts(),
                      .window = window,
                      .title = picture_.title_or(info.name()),
                      .labels = fetch_labels(trace, frame),
                      .coloring = coloring_,
                      .depth = depth_,
                      .shows_innermost = shows_innermost_,
                      .kept_function = kept_,
                      .as_flame_chart = frame.header().selected_tracks() == 1 && !without_flame_};
    timeline.is_marked = [this](std::uint32_t track) {
      return std::any_of(marked_.begin(), marked_.end(), [&](const pb::Range& range) {
        return range.first() <= track && track <= range.last();
      });
    };
    const bool has_every_row = frame.header().selected_tracks() == frame.rows().size();
    if (most_arrows_ > 0 && has_every_row && frame.rows().size() > 1) {
      timeline.arrows = fetch_arrows(trace, query, most_arrows_);
    }
    if (with_path_ && !timeline.as_flame_chart) timeline.path = fetch_path(trace, query);
    picture_.save(draw_timeline(timeline, picture_.page()), invocation);
  }

 private:
  PictureOptions picture_;
  Scope scope_;
  google::protobuf::RepeatedPtrField<pb::Range> marked_;
  std::string kept_;
  std::optional<std::uint32_t> depth_;
  Coloring coloring_ = Coloring::function;
  std::uint32_t most_arrows_ = 300;
  bool shows_innermost_ = false;
  bool without_flame_ = false;
  bool with_path_ = false;
};

}  // namespace

CommandSpec render_command() {
  return {"render", "draw the timeline, or one track's flame chart, as PNG, SVG or PDF",
          "rankscope render run/traces.otf2 -o timeline.png\n"
          "rankscope render run/traces.otf2 --from 40% --to 41% --color category -o detail.pdf\n"
          "rankscope render hpctoolkit-database --tracks 0 -o flame.svg",
          make_command<RenderCommand>};
}

}  // namespace rankscope::client
