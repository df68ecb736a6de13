#include "server/formats/xplane/reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "common/ascii.h"
#include "server/formats/input/portable.h"
#include "server/formats/xplane/plane_reader.h"
#include "server/formats/xplane/profiles.h"

namespace rankscope::xplane {
namespace {

/// A plane that is over this share of the trace could keep the other threads waiting, and gets a part of its
/// own. Its events are then decoded twice.
constexpr std::uint64_t kLargeShare = 16;

struct Part {
  std::size_t file = 0;
  std::optional<std::size_t> plane;  ///< Only its slots are read. Absent: all that no other part reads.
};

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

  std::vector<std::uint64_t> part_sizes() override {
    const std::uint64_t large = std::reduce(files_.sizes.begin(), files_.sizes.end()) / kLargeShare;
    // Files that claim one rank are compared whole, to tell copies, replicas and runs apart.
    const bool may_divide = std::ranges::none_of(files_.places, &FilePlace::recording);
    std::vector<std::uint64_t> sizes = files_.sizes;
    for (std::size_t file = 0; file < sizes.size(); ++file) parts_.push_back({file});
    for (std::size_t file = 0; file < files_.paths.size(); ++file) {
      if (!may_divide || files_.sizes[file] <= large) continue;
      Walker walker(files_.paths[file], [] {});
      if (walker.input().compressed()) continue;
      const std::vector<Extent> planes = outline_of(walker).planes;
      for (std::size_t plane = 0; plane < planes.size(); ++plane) {
        const std::uint64_t size = std::min(planes[plane].end, files_.sizes[file]) - planes[plane].begin;
        if (size <= large) continue;
        parts_.push_back({file, plane});
        sizes.push_back(size);
        sizes[file] -= size / 2;
      }
    }
    return sizes;
  }

  /// A plane's names follow its events, so all of a compressed file must be passed.
  bool is_packed(std::size_t part) const override {
    return InputStream(files_.paths[parts_.at(part).file]).compressed();
  }

  void read(std::size_t number, TraceSink& sink) const override {
    if (number == 0) warn_of_other_files(sink);
    const Part part = parts_.at(number);
    const std::string& path = files_.paths[part.file];
    const FilePlace& place = files_.places[part.file];
    double progress = 0;
    Walker first(path, [&] { sink.progress(progress); });
    Walker ahead(path, [&] { sink.progress(progress); });
    Walker behind(path, [&] { sink.progress(progress = behind.input().progress()); });

    const Outline outline = outline_of(first);
    PartState state{sink, behind, sink.add_process(process_of(place, outline.host)),
                    outline.start.value_or(0)};
    bool is_whole = !part.plane;
    for (std::size_t plane = 0; plane < outline.planes.size(); ++plane) {
      if (part.plane.value_or(plane) != plane) continue;
      const Share share{part.plane || !has_own_part(part.file, plane), !part.plane};
      is_whole = is_whole && share.slots;
      PlaneReader(state, survey(ahead, outline.planes[plane], sink.wanted_fraction()), plane, share).run();
    }
    state.gpu.finish({state.process});

    // A file that has lost its start would lie decades before the others. Unplaced, it starts with them.
    const bool has_lost_start = outline.damage && !outline.start && !place.alone;
    if (state.earliest != kTimeLimit && !has_lost_start) sink.place_part(state.start, state.earliest);
    if (is_whole && place.rank) sink.describe_recording({path, place.rank});
    if (is_whole && state.earliest == kTimeLimit)
      sink.warn("no_events", fmt::format("{} holds no timed event", path));
    if (!part.plane) warn_of_file(outline, first.input(), place, sink);
  }

 private:
  bool has_own_part(std::size_t file, std::size_t plane) const {
    return std::ranges::any_of(std::span(parts_).subspan(files_.paths.size()),
                               [&](const Part& part) { return part.file == file && part.plane == plane; });
  }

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
  std::vector<Part> parts_;  ///< One for each file, and then those of large planes.
};

const PortableReader kPortable = PortableReader::of<XPlaneReader>();

}  // namespace

std::unique_ptr<Reader> open(const std::vector<std::string>& paths, const ReadOptions& /*options*/) {
  Profiles files = find_profiles(paths);
  if (files.paths.empty()) return nullptr;
  return std::make_unique<XPlaneReader>(std::move(files));
}

}  // namespace rankscope::xplane
