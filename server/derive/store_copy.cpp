#include "server/derive/store_copy.h"

#include "server/base/pack.h"
#include "server/derive/part_copier.h"

namespace rankscope {
namespace {

constexpr std::uint64_t kStepsPerCopiedPart = 1 << 18;
constexpr std::size_t kMostEventParts = 64;
/// Each part of events may have to name every track, so many tracks get few such parts.
constexpr std::size_t kMostTrackNamings = 1 << 19;
/// Roughly what a step, and any other event, takes in a store.
constexpr std::uint64_t kBytesPerStep = 2;
constexpr std::uint64_t kBytesPerEvent = 30;

/// The first parts are shares of the events, and the others are runs of tracks.
class CopyReader final : public Reader {
 public:
  CopyReader(std::string_view argument, RankCache& cache)
      : copy_(unpack<StoreCopy>(argument)), cache_(cache) {}

  std::string format() const override { return Trace::shared(copy_.store, cache_)->manifest().format; }
  std::vector<std::string> source_files() const override { return copy_.source_files.read; }
  std::vector<std::string> skipped_files() const override { return copy_.source_files.skipped; }
  bool can_preview(std::size_t /*part*/) const override { return false; }

  std::vector<std::uint64_t> part_sizes() override {
    trace_ = Trace::shared(copy_.store, cache_);
    const EventCounts& counts = trace_->manifest().counts;
    event_parts_ =
        std::clamp<std::size_t>(kMostTrackNamings / (trace_->track_count() + 1), 1, kMostEventParts);
    const std::uint64_t events = counts.messages + counts.flows + counts.collectives;
    std::vector<std::uint64_t> sizes(event_parts_, 1 + events * kBytesPerEvent / event_parts_);

    const std::span<const TrackId> tracks = copy_.subtrace.tracks;
    std::uint64_t steps = 0;
    for (std::size_t first = 0, end = 1; end <= tracks.size(); ++end) {
      steps += steps_in_window(tracks[end - 1]);
      if (steps < kStepsPerCopiedPart && end < tracks.size()) continue;
      track_parts_.push_back(tracks.subspan(first, end - first));
      sizes.push_back(std::exchange(steps, 0) * kBytesPerStep);
      first = end;
    }
    return sizes;
  }

  void read(std::size_t part, TraceSink& sink) const override {
    PartCopier copier(*trace_, copy_, sink);
    if (part >= event_parts_) return copier.copy_tracks(track_parts_[part - event_parts_]);
    if (part == 0) copier.copy_whole_trace_facts();
    copier.copy_events(part, event_parts_);
  }

 private:
  /// Rounded up to blocks.
  std::uint64_t steps_in_window(TrackId track) const {
    const StepSource steps = trace_->steps(track);
    const Interval window = copy_.subtrace.window;
    return (steps.blocks_before(window.end) - steps.blocks_before(window.begin) + 1) * kBlockSteps;
  }

  StoreCopy copy_;
  RankCache& cache_;
  std::shared_ptr<const Trace> trace_;
  std::size_t event_parts_ = 0;
  std::vector<std::span<const TrackId>> track_parts_;
};

const Derivation kCopyDerivation("copy", [](std::string_view argument, RankCache& cache) {
  return std::make_unique<CopyReader>(argument, cache);
});

}  // namespace

Source StoreCopy::source(std::vector<std::string> paths, const ReadOptions& options) const {
  return {std::move(paths), options, kCopyDerivation.name, pack(*this), true};
}

}  // namespace rankscope
