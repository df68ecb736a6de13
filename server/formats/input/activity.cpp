#include "server/formats/input/activity.h"

#include <fmt/core.h>

#include <vector>

namespace rankscope {
namespace {

constexpr std::size_t kMostBins = 1 << 14;

/// A timestamp is absurd if it lies over an hour, and over a thousand times their span, from the others.
bool is_near(Interval activity, Interval other) {
  constexpr Time kHour = 3'600'000'000'000;
  const Time gap = std::max(other.begin - activity.end, activity.begin - other.end);
  return gap <= kHour || gap / 1000 <= activity.length();
}

}  // namespace

void Activity::Bin::absorb(const Bin& other) {
  span = hull_of(span, other.span);
  offset = std::min(offset, other.offset);
  count += other.count;
  weight += other.weight;
}

void Activity::select_bin(Time time, std::uint64_t offset) {
  while (bins_.size() >= kMostBins) {
    std::map<Time, Bin> wider;
    for (const auto& [key, bin] : bins_) {
      if (const auto [entry, added] = wider.emplace(key >> 1, bin); !added) entry->second.absorb(bin);
    }
    bins_ = std::move(wider);
    ++shift_;
  }
  latest_key_ = time >> shift_;
  latest_bin_ = &bins_.try_emplace(latest_key_, Bin{{time, time}, offset}).first->second;
}

Activity::Verdict Activity::verdict() const {
  std::vector<Bin> bins;
  Bin all = {bins_.begin()->second.span};
  for (const auto& [key, bin] : bins_) all.absorb(bins.emplace_back(bin));

  // Grow from the median until the neighbours on both sides are far away.
  std::size_t first = 0;
  for (std::uint64_t below = bins[0].weight; below * 2 < all.weight;) below += bins[++first].weight;
  std::size_t last = first;
  Bin real = bins[first];
  for (;;) {
    if (first > 0 && is_near(real.span, bins[first - 1].span)) {
      real.absorb(bins[--first]);
    } else if (last + 1 < bins.size() && is_near(real.span, bins[last + 1].span)) {
      real.absorb(bins[++last]);
    } else {
      break;
    }
  }
  if (real.weight == 0 || real.weight * 4 < all.weight * 3) return {all.span};

  Verdict verdict{real.span, all.count - real.count,
                  std::max(real.span.begin - all.span.begin, all.span.end - real.span.end), UINT64_MAX};
  for (std::size_t i = 0; i < bins.size(); ++i) {
    if (i < first || i > last) verdict.offset = std::min(verdict.offset, bins[i].offset);
  }
  return verdict;
}

void Activity::Verdict::report(Interval recorded, const InputStream& input, TraceSink& sink) const {
  const Interval focus = overlap_of(real, recorded);
  sink.focus(focus.length() > 0 ? focus : real);
  if (absurd == 0) return;
  sink.warn(
      "absurd_time",
      fmt::format("timestamps lie up to {} from the rest; they are kept, but the view opens on the real "
                  "activity (first at {})",
                  readable_duration(farthest), input.place(offset)),
      absurd);
}

}  // namespace rankscope
