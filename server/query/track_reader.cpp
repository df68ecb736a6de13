#include "server/query/track_reader.h"

#include "server/store/track_totals.h"

namespace rankscope {
namespace {

std::uint32_t step_holding(const StepBlock& block, Time time) {
  const Time* times = block.times.data();
  return static_cast<std::uint32_t>(std::upper_bound(times + 1, times + block.size, time) - times - 1);
}

}  // namespace

const StepBlock& TrackReader::block_at(TrackId track, Time time) {
  std::unique_ptr<Kept>& kept =
      kept_[track % (kKeptTracks - 1)];  // A shard's tracks differ by powers of two.
  if (!kept) kept = std::make_unique<Kept>();
  StepBlock& block = kept->block;
  if (kept->track != track || time < block.times[0] || time >= block.times[block.size]) {
    kept->track = kNone;
    const StepSource steps = trace_.steps(track);
    steps.decode(std::max<std::uint64_t>(steps.blocks_before(time + 1), 1) - 1, block);
    kept->track = track;
  }
  return block;
}

Stretch TrackReader::stretch_at(TrackId track, Time time) {
  const std::unique_ptr<Kept>& kept = kept_[track % (kKeptTracks - 1)];
  if (!kept || kept->track != track || time < kept->block.times[0] ||
      time >= kept->block.times[kept->block.size]) {
    const TrackLayout& layout = trace_.layout(track);
    if (time < layout.begin) return {{-kTimeLimit, layout.begin}};
    if (time >= layout.end) return {{layout.end, kTimeLimit}};
    block_at(track, time);
    if (time < kept->block.times[0] || time >= kept->block.times[kept->block.size]) inconsistent_store();
  }
  const StepBlock& block = kept->block;
  const auto holds = [&](std::uint32_t step) {
    return step < block.size && block.times[step] <= time && time < block.times[step + 1];
  };
  std::uint32_t& step = kept->step;
  if (!holds(step) && !holds(++step)) step = step_holding(block, time);
  return {{block.times[step], block.times[step + 1]}, block.contexts[step]};
}

Time TrackReader::in_function_since(TrackId track, FunctionId function, Time time) {
  if (trace_.tree().function(stretch_at(track, time - 1).context) != function) return time;
  const StepBlock& block = block_at(track, time - 1);
  return block.times[step_holding(block, time - 1)];
}

void TrackReader::add_times(TrackId track, Interval window, TotalsAccumulator& totals) {
  constexpr int kBlocksWorthScanning = 2;
  Interval rest = life_in(trace_, track, window);
  for (int scanned = 0; scanned < kBlocksWorthScanning && rest.length() > 0; ++scanned) {
    const StepBlock& block = block_at(track, rest.begin);
    for (std::uint32_t step = step_holding(block, rest.begin); step < block.size && rest.length() > 0;
         ++step) {
      const Time end = std::clamp(block.times[step + 1], rest.begin, rest.end);
      if (end > rest.begin) totals.add({block.contexts[step], end - rest.begin, 0});
      rest.begin = end;
    }
  }
  if (rest.length() > 0) add_track_totals(trace_, track, rest, totals, [] {});
}

SubjectFilter::SubjectFilter(const Trace& trace, const Subject& subject)
    : trace_(trace), places_(subject.places) {
  if (!subject.time.under.is_all()) under_ = subject.time.under.contexts_under(trace.tree());
}

bool SubjectFilter::is_under(TrackId track, Time time) const {
  if (track == kNone) return false;
  TrackReader& reader = TrackReader::of(trace_);
  return std::ranges::any_of(sibling_tracks(trace_, track), [&](TrackId sibling) {
    return under_[reader.stretch_at(sibling, time).context] != 0;
  });
}

}  // namespace rankscope
