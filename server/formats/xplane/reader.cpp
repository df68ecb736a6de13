#include "server/formats/xplane/reader.h"

#include <fmt/format.h>

#include "common/ascii.h"
#include "server/formats/input/portable.h"
#include "server/formats/xplane/plane_reader.h"
#include "server/formats/xplane/profiles.h"

namespace rankscope::xplane {
namespace {

ProcessInfo process_of(const FilePlace& place, std::string host) {
  const std::string stem = place.name.substr(0, place.name.rfind(".xplane.pb"));
  if (const std::size_t colon = host.rfind(':');
      colon != std::string::npos && number_from<std::uint16_t>(host.substr(colon + 1)))
    host.erase(colon);
  return {place.rank, std::to_string(place.index), place.rank ? "" : stem,
          host.empty() ? stem.substr(stem.rfind('/') + 1) : host, place.recording};
}

class XPlaneReader final : public Reader {
 public:
  explicit XPlaneReader(Profiles files = {}) : files_(std::move(files)) {}

  std::string format() const override { return "xplane"; }
  auto fields() { return std::tie(files_); }
  std::vector<std::string> source_files() const override { return files_.paths; }
  std::vector<std::string> skipped_files() const override {
    std::vector<std::string> all = files_.derived;
    all.insert(all.end(), files_.skipped.begin(), files_.skipped.end());
    return all;
  }

  std::vector<std::uint64_t> part_sizes() override { return files_.sizes; }

  /// A plane's names follow its events, so all of a compressed file must be passed.
  bool is_packed(std::size_t part) const override { return InputStream(files_.paths.at(part)).compressed(); }
  void unpack_part(std::size_t part, ParserSink& sink) const override {
    unpack_whole(files_.paths.at(part), sink);
  }
  /// Each share decodes all events, since what a line means depends on the other lines of its plane.
  Division division(std::size_t /*part*/, std::uint32_t workers) const override {
    return Division::shared_by(workers);
  }

  void read(std::size_t part, TraceSink& sink) const override {
    if (part == 0) warn_of_other_files(sink);
    const std::string& path = files_.paths.at(part);
    const FilePlace& place = files_.places[part];
    double progress = 0;
    Walker first(path, sink, [&] { sink.progress(progress); });
    Walker ahead(path, sink, [&] { sink.progress(progress); });
    Walker behind(path, sink, [&] { sink.progress(progress = behind.input().progress()); });

    const Outline outline = outline_of(first);
    PartState state{sink, behind, sink.add_process(process_of(place, outline.host)),
                    outline.start.value_or(0)};
    for (std::size_t plane = 0; plane < outline.planes.size(); ++plane)
      PlaneReader(state, survey(ahead, outline.planes[plane], sink.wanted_fraction()), plane).run();
    state.gpu.finish({state.process});

    // A file that has lost its start would lie decades before the others. Unplaced, it starts with them.
    const bool has_lost_start = outline.damage && !outline.start && !place.alone;
    if (state.earliest != kTimeLimit && !has_lost_start) sink.place_part(state.start, state.earliest);
    if (place.rank) sink.describe_recording({path, place.rank});
    if (state.earliest == kTimeLimit) sink.warn("no_events", fmt::format("{} holds no timed event", path));
    warn_of_file(outline, first.input(), place, sink);
  }

 private:
  void warn_of_other_files(TraceSink& sink) const {
    if (!files_.skipped.empty()) {
      sink.warn("skipped_file",
                fmt::format("a file that is no xplane trace, or repeats another, was skipped (first {})",
                            files_.skipped.front()),
                files_.skipped.size());
    }
    if (!files_.earlier_runs.empty()) {
      sink.warn(
          "several_runs",
          fmt::format("only the latest profile was read; name the folder of another to open it, such as {}",
                      files_.earlier_runs.front()),
          files_.earlier_runs.size());
    }
  }

  static void warn_of_file(const Outline& outline, const InputStream& input, const FilePlace& place,
                           TraceSink& sink) {
    input.report_damage(sink);
    if (outline.damage && outline.damage->is_cut) {
      sink.warn("cut_short", fmt::format("the profile stops early, at {}; what precedes was read",
                                         input.place(outline.damage->offset)));
    } else if (outline.damage) {
      sink.warn("trailing_bytes", fmt::format("what follows {} is no plane, and was left out",
                                              input.place(outline.damage->offset)));
    }
    if (!outline.start && !place.alone) {
      sink.warn(
          "separate_clocks",
          fmt::format("a profile does not say when it began, so it is shown as starting with the others "
                      "(first {})",
                      input.path()));
    }
    if (!outline.messages.empty()) {
      sink.warn(
          "profiler_message",
          fmt::format("the profiler reports in {}: {}", input.path(), fmt::join(outline.messages, "; ")),
          outline.message_count);
    }
  }

  Profiles files_;
};

const PortableReader kPortable = PortableReader::of<XPlaneReader>();

}  // namespace

std::unique_ptr<Reader> open(const std::vector<std::string>& paths, const ReadOptions& /*options*/) {
  Profiles files = find_profiles(paths);
  if (files.paths.empty()) return nullptr;
  return std::make_unique<XPlaneReader>(std::move(files));
}

}  // namespace rankscope::xplane
