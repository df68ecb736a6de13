#include "server/store/track_totals.h"

namespace rankscope {
namespace {

/// Adds the largest kept group that begins with block `first` and ends by `end`. Returns its blocks, or 0.
std::uint64_t add_kept_group(const Trace& trace, const StepSource& steps, std::uint64_t first,
                             std::uint64_t end, TotalsAccumulator& totals) {
  const int largest =
      std::min<int>(std::countr_zero(first), static_cast<int>(std::bit_width(end - first)) - 1);
  for (int k = largest; k >= kSmallestTotalsGroup; --k) {
    const std::string_view bytes = kept_group(trace, steps, steps.layout().totals_offset, k, first >> k);
    if (bytes.empty()) continue;
    RecordDecoder<ContextTotal> decoder(bytes);
    for (ContextTotal total; decoder.next(total);) totals.add(total);
    return std::uint64_t{1} << k;
  }
  return 0;
}

}  // namespace

std::string_view kept_group(const Trace& trace, const StepSource& steps, std::uint64_t directory, int k,
                            std::uint64_t number) {
  const CheckedFile& file = trace.file(steps.layout().index_file);
  const std::uint64_t place = totals_place(steps.block_count(), k, number);
  const TotalsRecord group = CheckedArray<TotalsRecord>(file, directory, place + 1)[place];
  return group.size == 0 ? std::string_view() : file.read(group.offset, group.size);
}

void add_track_totals(const Trace& trace, TrackId track, Interval window, TotalsAccumulator& totals,
                      const std::function<void()>& check) {
  const StepSource steps = trace.steps(track);
  // Blocks [inner, inner_end) lie wholly in the window; it cuts the one on each side of them.
  const std::uint64_t inner = steps.blocks_before(window.begin);
  const std::uint64_t end = steps.blocks_before(window.end);
  const std::uint64_t inner_end = steps.layout().end < window.end || end == 0 ? end : end - 1;
  StepBlock decoded;
  for (std::uint64_t block = inner == 0 ? 0 : inner - 1; block < end;) {
    const bool whole = inner <= block && block < inner_end;
    if (const std::uint64_t covered = whole ? add_kept_group(trace, steps, block, inner_end, totals) : 0) {
      block += covered;
      continue;
    }
    steps.decode(block++, decoded);
    totals.add(decoded, window);
    if (block % 256 == 0) check();
  }
}

}  // namespace rankscope
