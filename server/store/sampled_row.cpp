#include "server/store/sampled_row.h"

namespace rankscope {
namespace {

/// Where even spacing puts `time` among the records from `low` to `high`, which cover `span`.
std::uint64_t interpolate(Time time, std::uint64_t low, std::uint64_t high, Interval span) {
  const auto begin = static_cast<double>(span.begin);
  const double share = (static_cast<double>(time) - begin) / (static_cast<double>(span.end) - begin);
  return low + static_cast<std::uint64_t>((share >= 0 && share <= 1 ? share : 0.5) *
                                          static_cast<double>(high - low));
}

/// A record that begins within `stretch`, or else the one that holds at `time`. Samples are evenly spaced, so
/// the first guess nearly always does.
std::uint64_t record_near(const SourceRecords& records, Interval span, Interval stretch, Time time) {
  constexpr int kMostInterpolations = 8;
  std::uint64_t low = 0;
  std::uint64_t high = records.size() - 1;
  for (int round = 0; high - low > 1; ++round) {
    const std::uint64_t guess =
        std::clamp(round < kMostInterpolations ? interpolate(time, low, high, span) : (low + high) / 2,
                   low + 1, high - 1);
    const Time found = records.time(guess);
    if (stretch.contains(found)) return guess;
    (found <= time ? low : high) = guess;
    (found <= time ? span.begin : span.end) = found;
  }
  return low;
}

}  // namespace

void RowSampler::paint(const SourceRecords& records, Interval span, std::uint32_t samples, Row& row) const {
  const std::uint32_t width = (range.count + samples - 1) / samples;
  const auto for_each_stretch = [&](auto visit) {
    for (std::int64_t cell = range.first; cell < range.end(); cell += width) {
      const std::int64_t cells = std::min<std::int64_t>(width, range.end() - cell);
      const Interval stretch{cell << range.level, (cell + cells) << range.level};
      visit(stretch, (cell + cells / 2) << range.level, static_cast<std::uint32_t>(cells));
    }
  };
  // From a cold file this reads the pages at once, and no others around them.
  for_each_stretch([&](Interval /*stretch*/, Time middle, std::uint32_t /*cells*/) {
    if (span.contains(middle)) records.prefetch(interpolate(middle, 0, records.size() - 1, span));
  });
  for_each_stretch([&](Interval stretch, Time middle, std::uint32_t cells) {
    const ContextId context =
        span.contains(middle) ? ids.context(records.id(record_near(records, span, stretch, middle))) : kIdle;
    row.add(Cell::filled(tree, context), cells);
  });
}

}  // namespace rankscope
