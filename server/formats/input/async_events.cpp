#include "server/formats/input/async_events.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <tuple>

namespace rankscope {

void AsyncEvents::add(const Half& half, AsyncOwner& process, std::string_view category) {
  NameTable<Family>& families = families_[&process];
  if (families.find(category) == nullptr && families.entries().size() >= kMostCategories) category = {};
  Family& family = families[category];
  if (family.process == nullptr)
    family = {&process, category.empty() ? "async" : fmt::format("async {}", category)};
  pending_.push_back({half, &family});
  latest_ = std::max(latest_, half.time);
  if (pending_.size() < 2 * kBatch) return;
  std::vector<Pair> slots = take_pairs();
  if (pending_.size() > 3 * kBatch / 2) give_up_on_pending(latest_, slots);
  lay_out(std::move(slots));
}

void AsyncEvents::finish(Time end, std::string_view path) {
  std::vector<Pair> slots = take_pairs();
  give_up_on_pending(end, slots);
  lay_out(std::move(slots));
  if (unclosed_ > 0) {
    sink_.warn("unclosed_async",
               fmt::format("an async event of {} has no end, and lasts to the last event", path), unclosed_);
  }
  if (unopened_ > 0) {
    sink_.warn("unopened_async", fmt::format("an async end in {} follows no begin and was dropped", path),
               unopened_);
  }
}

/// Leaves the halves that have no partner yet in `pending_`.
std::vector<AsyncEvents::Pair> AsyncEvents::take_pairs() {
  // An end looks back over this many open begins of its group for its name.
  constexpr std::size_t kMostSearched = 1024;
  std::ranges::stable_sort(pending_, {},
                           [](const Pending& each) { return std::pair(each.half.group, each.half.time); });
  std::vector<Pair> slots;
  std::vector<Pending> open;
  std::vector<Pending> lone_ends;
  for (const Pending& next : pending_) {
    const Half& half = next.half;
    if (half.begins) {
      open.push_back(next);
      continue;
    }
    const auto oldest = open.rbegin() + std::min(open.size(), kMostSearched);
    const auto begin = std::find_if(open.rbegin(), oldest, [&](const Pending& each) {
      return each.half.group != half.group || half.function == FunctionRef::none ||
             half.function == each.half.function;
    });
    if (begin == oldest || begin->half.group != half.group) {
      lone_ends.push_back(next);
      continue;
    }
    slots.push_back({*begin, half.time, half.attributes});
    open.erase(std::next(begin).base());
  }
  pending_ = std::move(lone_ends);
  pending_.insert(pending_.end(), open.begin(), open.end());
  return slots;
}

void AsyncEvents::give_up_on_pending(Time end, std::vector<Pair>& slots) {
  for (const Pending& each : pending_) {
    if (each.half.begins) slots.push_back({each, std::max(end, each.half.time)});
    ++(each.half.begins ? unclosed_ : unopened_);
  }
  pending_.clear();
}

void AsyncEvents::lay_out(std::vector<Pair> slots) {
  /// A slot with those of its group that lie inside it.
  struct Nest {
    Interval time;
    std::span<const Pair> slots;
  };
  // Of equal slots the outer one was closed last, and must reach the sink first.
  std::ranges::reverse(slots);
  std::ranges::stable_sort(slots, {}, [](const Pair& slot) {
    return std::tuple(slot.begin.half.group, slot.begin.half.time, -slot.end);
  });
  std::vector<Nest> nests;
  for (auto outer = slots.begin(); outer != slots.end();) {
    const auto next = std::find_if(outer + 1, slots.end(), [&](const Pair& slot) {
      return slot.begin.half.group != outer->begin.half.group || slot.end > outer->end;
    });
    nests.push_back({{outer->begin.half.time, outer->end}, {outer, next}});
    outer = next;
  }
  std::ranges::stable_sort(nests, {},
                           [](const Nest& nest) { return std::pair(nest.time.begin, nest.time.end); });
  for (const Nest& nest : nests) {
    const TrackRef track = free_track(*nest.slots.front().begin.family, nest.time);
    for (const auto& [begin, end, end_attributes] : nest.slots) {
      sink_.slot(track, {begin.half.time, end}, begin.half.function, begin.half.attributes, end_attributes);
    }
  }
}

/// When all `kMostLanes` are busy it takes the one that is free soonest, and leaves the overlap to the sink.
TrackRef AsyncEvents::free_track(Family& family, Interval time) {
  auto& lanes = family.lanes;
  auto lane = std::ranges::find_if(lanes, [&](const Lane& each) { return each.free_from <= time.begin; });
  if (lane == lanes.end() && lanes.size() < kMostLanes) {
    const std::string name =
        lanes.empty() ? family.name : fmt::format("{} ({})", family.name, lanes.size() + 1);
    const TrackRef track = sink_.add_track(
        {.process = family.process->ref, .name = name, .kind = TrackKind::other}, Arrival::any_order);
    family.process->async_tracks.push_back(track);
    lane = lanes.insert(lanes.end(), {track, time.end});
  } else if (lane == lanes.end()) {
    lane = std::ranges::min_element(lanes, {}, &Lane::free_from);
  }
  // A slot of length zero still takes its instant, or it would nest in the next one.
  lane->free_from = std::max({lane->free_from, time.end, time.begin + 1});
  return lane->track;
}

}  // namespace rankscope
