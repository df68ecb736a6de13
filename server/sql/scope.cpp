#include "server/sql/scope.h"

#include <algorithm>

namespace rankscope::sql {

Scope::Scope(const ServedTrace& served, const pb::Window& window, const pb::Selection& selection)
    : served_(&served),
      window_(window_of(window)),
      selection_(selection),
      tracks_(served.selections->tracks(selection)) {
  std::ranges::sort(tracks_);
  const PlaceFilter selected(served, selection);
  for (std::uint64_t place = 0; place < trace().processes().size(); ++place) {
    if (const ProcessId id = trace().processes()[place].id; selected(id, kNone)) processes_.push_back(id);
  }
}

Scope::Scope(const Scope& whole, ProcessId process)
    : served_(whole.served_), window_(whole.window_), only_(process) {
  for (const TrackId track : process == kNone ? whole.tracks() : whole.tracks({}, {process, process})) {
    if (trace().track(track).process == process) tracks_.push_back(track);
  }
  if (process != kNone) processes_.push_back(process);
  if (process == kNone) {
    selection_ = whole.selection_;
  } else if (tracks_.empty()) {
    pb::Range& range = *selection_.add_processes();
    range.set_first(process);
    range.set_last(process);
  } else {
    selection_ = selection_of(tracks_);
  }
}

Scope Scope::of_process(ProcessId process) const { return {*this, process}; }

std::span<const TrackId> Scope::tracks(Bounds numbers, Bounds processes) const {
  if (!processes.is_open()) {
    Bounds theirs{kTimeLimit, -kTimeLimit};
    const auto& all = trace().processes();
    std::uint64_t place = all.count_while([&](const ProcessRecord& one) { return one.id < processes.low; });
    for (; place < all.size() && all[place].id <= processes.high; ++place) {
      const ProcessRecord& process = all[place];
      if (process.track_count == 0) continue;
      theirs.low = std::min<std::int64_t>(theirs.low, process.first_track);
      theirs.high = std::max(theirs.high, std::int64_t{process.first_track} + process.track_count - 1);
    }
    numbers = {std::max(numbers.low, theirs.low), std::min(numbers.high, theirs.high)};
  }
  const auto first = std::lower_bound(tracks_.begin(), tracks_.end(), numbers.low);
  return {first, std::upper_bound(first, tracks_.end(), numbers.high)};
}

pb::Selection selection_of(std::span<const TrackId> tracks) {
  pb::Selection selection;
  pb::Range* range = nullptr;
  for (const TrackId track : tracks) {
    if (range == nullptr || range->last() + 1 != track) {
      range = selection.add_tracks();
      range->set_first(track);
    }
    range->set_last(track);
  }
  return selection;
}

}  // namespace rankscope::sql
