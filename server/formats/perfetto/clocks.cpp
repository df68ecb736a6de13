#include "server/formats/perfetto/clocks.h"

#include <algorithm>

#include "server/formats/wire/fields.h"

namespace rankscope::perfetto {

std::optional<Time> scaled_time(std::uint64_t ticks, std::uint64_t unit) {
  Time time = 0;
  if (__builtin_mul_overflow(ticks, unit, &time) || !is_valid_time(time)) return std::nullopt;
  return time;
}

Snapshot::Snapshot(std::string_view bytes) {
  // Writers read under ten clocks. Relating them costs the square of their number.
  constexpr std::size_t kMostClocks = 64;
  for (wire::Fields field(bytes); field.next();) {
    if (field.tag() == wire::varint(2)) trace_clock = field.number();
    if (field.tag() != wire::delimited(1)) continue;
    Reading reading;
    std::uint64_t ticks = 0;
    for (wire::Fields part(field.bytes()); part.next();) {
      if (part.tag() == wire::varint(1)) reading.clock = part.number();
      if (part.tag() == wire::varint(2)) ticks = part.number();
      if (part.tag() == wire::varint(3)) reading.is_incremental = part.number() != 0;
      if (part.tag() == wire::varint(4) && part.number() != 0) reading.unit = part.number();
    }
    const auto time = scaled_time(ticks, reading.unit);
    if (!time || readings.size() == kMostClocks) continue;
    reading.time = *time;
    readings.push_back(reading);
  }
}

const Snapshot::Reading* Snapshot::find(ClockId clock) const {
  const auto found = std::ranges::find(readings, clock, &Reading::clock);
  return found == readings.end() ? nullptr : &*found;
}

const Snapshot::Reading* Clocks::partner_of(ClockId clock, const Snapshot& snapshot) const {
  const Snapshot::Reading* best = nullptr;
  const auto nearness = [&](ClockId other) {
    const auto link = links_.find(other);
    return other == trace_clock() ? 2 : link != links_.end() && link->second.to == trace_clock() ? 1 : 0;
  };
  for (const Snapshot::Reading& other : snapshot.readings) {
    if (other.clock == clock || is_private(other.clock)) continue;
    if (best == nullptr || nearness(other.clock) > nearness(best->clock)) best = &other;
  }
  return best;
}

void Clocks::add(const Snapshot& snapshot, PrivateClocks& own) {
  if (!trace_clock_) trace_clock_ = snapshot.trace_clock;
  for (const Snapshot::Reading& reading : snapshot.readings) {
    const Snapshot::Reading* partner = partner_of(reading.clock, snapshot);
    const Time offset = partner != nullptr ? partner->time - reading.time : 0;
    if (is_private(reading.clock)) {
      own.clocks_[reading.clock] = {reading, partner != nullptr ? partner->clock : trace_clock(), offset};
    } else if (partner != nullptr) {
      Link& link = links_[reading.clock];
      if (link.offsets.empty() || (link.to != partner->clock && partner->clock == trace_clock()))
        link = {partner->clock, reading.unit};
      if (link.to == partner->clock) link.offsets[reading.time] = offset;
    }
  }
}

std::optional<Time> Clocks::convert(ClockId clock, std::uint64_t ticks, PrivateClocks& own) const {
  if (!is_private(clock)) {
    const auto link = clock == trace_clock() ? links_.end() : links_.find(clock);
    const auto time = scaled_time(ticks, link == links_.end() ? 1 : link->second.unit);
    return time ? convert(clock, *time) : std::nullopt;
  }
  const auto found = own.clocks_.find(clock);
  if (found == own.clocks_.end()) return std::nullopt;
  auto& [latest, follows, offset] = found->second;
  const auto time = scaled_time(ticks, latest.unit);
  if (!time || (latest.is_incremental && !is_valid_time(latest.time + *time))) return std::nullopt;
  latest.time = (latest.is_incremental ? latest.time : 0) + *time;
  return convert(follows, latest.time + offset);
}

std::optional<Time> Clocks::convert(ClockId clock, Time time) const {
  constexpr int kMostLinks = 4;
  Time converted = time;
  for (int count = 0; count <= kMostLinks; ++count) {
    if (!is_valid_time(converted)) return std::nullopt;
    if (clock == trace_clock()) return converted;
    const auto link = links_.find(clock);
    if (link == links_.end()) break;
    const auto& offsets = link->second.offsets;
    const auto later = offsets.upper_bound(converted);
    converted += (later == offsets.begin() ? later : std::prev(later))->second;
    clock = link->second.to;
  }
  return time;
}

}  // namespace rankscope::perfetto
