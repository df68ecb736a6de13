#include "server/query/selection.h"

#include <algorithm>

#include "common/error.h"
#include "common/text.h"
#include "proto/scope.pb.h"
#include "server/query/pattern.h"

namespace rankscope {
namespace {

constexpr std::size_t kRecentSelections = 8;

using Ranges = google::protobuf::RepeatedPtrField<pb::Range>;
using NumberRange = std::pair<std::uint64_t, std::uint64_t>;  // Half-open.

/// Sorted and disjoint.
std::vector<NumberRange> merged_ranges(const Ranges& given) {
  std::vector<NumberRange> ranges;
  for (const pb::Range& range : given) {
    if (range.first() > range.last())
      fail(ErrorCode::bad_request, "the range {}-{} is reversed; put the lower number first", range.first(),
           range.last());
    ranges.emplace_back(range.first(), std::uint64_t{range.last()} + 1);
  }
  std::ranges::sort(ranges);
  std::vector<NumberRange> merged;
  for (const auto& [first, end] : ranges) {
    if (merged.empty() || first > merged.back().second) merged.emplace_back(first, end);
    merged.back().second = std::max(merged.back().second, end);
  }
  return merged;
}

std::vector<const ProcessRecord*> processes_in(const Trace& trace, const Ranges& given) {
  std::vector<const ProcessRecord*> found;
  const auto& processes = trace.processes();
  for (const NumberRange& range : merged_ranges(given)) {
    std::uint64_t place =
        processes.count_while([&](const ProcessRecord& process) { return process.id < range.first; });
    for (; place < processes.size() && processes[place].id < range.second; ++place)
      found.push_back(&processes[place]);
  }
  if (found.empty() && !given.empty()) {
    fail(ErrorCode::bad_request, "the trace has no process {}; `rankscope tracks` lists those that it has",
         given[0].first());
  }
  return found;
}

std::vector<TrackId> tracks_by_number(const Trace& trace, const pb::Selection& selection) {
  std::vector<TrackId> tracks =
      selection.tracks().empty() ? all_below(trace.track_count()) : std::vector<TrackId>();
  for (const auto& [first, end] : merged_ranges(selection.tracks())) {
    for (std::uint64_t track = first; track < std::min<std::uint64_t>(end, trace.track_count()); ++track)
      tracks.push_back(track);
  }
  if (tracks.empty() && !selection.tracks().empty()) {
    fail(ErrorCode::bad_request, "the trace has no track {}; its {} tracks are numbered from 0",
         selection.tracks(0).first(), trace.track_count());
  }
  if (selection.processes().empty()) return tracks;
  std::vector<TrackId> kept;
  for (const ProcessRecord* process : processes_in(trace, selection.processes())) {
    kept.insert(kept.end(), std::ranges::lower_bound(tracks, process->first_track),
                std::ranges::lower_bound(tracks, std::uint64_t{process->first_track} + process->track_count));
  }
  return kept;
}

std::string_view host_of(const Trace& trace, TrackId track) {
  const ProcessRecord* process = trace.find_process(trace.track(track).process);
  return process == nullptr ? std::string_view() : trace.text(process->host);
}

template <class Key, class Less>
void sort_by(std::vector<TrackId>& tracks, Key key_of, Less less) {
  std::vector<std::pair<decltype(key_of(0)), TrackId>> keyed;
  keyed.reserve(tracks.size());
  for (const TrackId track : tracks) keyed.emplace_back(key_of(track), track);
  std::stable_sort(keyed.begin(), keyed.end(), [&](const auto& a, const auto& b) {
    return a.first != b.first && less(a.first, b.first);
  });
  for (std::size_t i = 0; i < tracks.size(); ++i) tracks[i] = keyed[i].second;
}

void put_in_order(const Trace& trace, pb::Selection::Order order, std::vector<TrackId>& tracks) {
  if (order == pb::Selection::MOST_WAITING || order == pb::Selection::LEAST_WAITING) {
    const Time sign = order == pb::Selection::MOST_WAITING ? -1 : 1;
    sort_by(
        tracks, [&](TrackId track) { return sign * trace.layout(track).waiting; }, std::less());
  } else if (order == pb::Selection::NAME || order == pb::Selection::HOST) {
    const auto name_of = [&](TrackId track) {
      return order == pb::Selection::HOST ? host_of(trace, track) : trace.text(trace.track(track).name);
    };
    sort_by(tracks, name_of, natural_less);
  }
}

}  // namespace

Interval window_of(const pb::Window& window) {
  const auto within_limits = [](Time time) { return std::clamp(time, -kTimeLimit, kTimeLimit); };
  const Interval interval{window.has_from_ns() ? within_limits(window.from_ns()) : -kTimeLimit,
                          window.has_to_ns() ? within_limits(window.to_ns()) : kTimeLimit};
  if (interval.begin > interval.end) {
    fail(ErrorCode::bad_request, "the window is reversed: it begins at {} ns and ends at {} ns; swap them",
         interval.begin, interval.end);
  }
  return interval;
}

Interval bounded_window_of(const pb::Window& window, Interval whole) {
  Interval interval = window_of(window);
  if (!window.has_from_ns()) interval.begin = std::min(whole.begin, interval.end - 1);
  if (!window.has_to_ns()) interval.end = whole.end + 1;
  interval.begin = std::clamp(interval.begin, -kTimeLimit, kTimeLimit - 1);
  interval.end = std::max(interval.end, interval.begin + 1);
  return interval;
}

SelectionCache::List SelectionCache::whole_list(const pb::Selection& selection) {
  pb::Selection whole = selection;
  whole.clear_skip();
  whole.clear_take();
  const std::string key = whole.SerializeAsString();
  {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(recent_, key, [](const auto& entry) { return entry.first; });
    if (found != recent_.end()) {
      recent_.splice(recent_.begin(), recent_, found);
      return found->second;
    }
  }
  std::vector<TrackId> tracks = tracks_by_number(trace_, selection);
  const Matcher matches(selection.name());
  if (!matches.matches_all()) {
    std::erase_if(tracks, [&](TrackId track) {
      if (matches(trace_.text(trace_.track(track).name))) return false;
      const ProcessRecord* process = trace_.find_process(trace_.track(track).process);
      return process == nullptr ||
             (!matches(trace_.text(process->name)) && !matches(trace_.text(process->host)));
    });
  }
  put_in_order(trace_, selection.order(), tracks);
  auto list = std::make_shared<const std::vector<TrackId>>(std::move(tracks));
  if (!matches.matches_all() || selection.order() != pb::Selection::NATURAL) {
    const std::lock_guard lock(mutex_);
    recent_.emplace_front(key, list);
    if (recent_.size() > kRecentSelections) recent_.pop_back();
  }
  return list;
}

std::vector<TrackId> SelectionCache::tracks(const pb::Selection& selection) {
  const List list = whole_list(selection);
  const std::size_t first = std::min<std::size_t>(selection.skip(), list->size());
  const std::size_t count =
      std::min<std::size_t>(selection.has_take() ? selection.take() : kNone, list->size() - first);
  return {list->data() + first, list->data() + first + count};
}

PlaceFilter::PlaceFilter(const ServedTrace& served, const pb::Selection& selection) {
  const Trace& trace = *served.trace;
  const bool paged = selection.skip() > 0 || (selection.has_take() && selection.take() < trace.track_count());
  const bool by_track = !selection.tracks().empty() || !selection.name().text().empty() || paged;
  all_ = !by_track && selection.processes().empty();
  if (all_) return;
  tracks_.resize(trace.track_count() / 64 + 1);
  for (const TrackId track : served.selections->tracks(selection)) {
    tracks_[track / 64] |= std::uint64_t{1} << track % 64;
    if (trace.track(track).process != kNone) processes_.push_back(trace.track(track).process);
  }
  if (!by_track) {
    for (const ProcessRecord* process : processes_in(trace, selection.processes()))
      processes_.push_back(process->id);
  }
  std::ranges::sort(processes_);
  processes_.erase(std::unique(processes_.begin(), processes_.end()), processes_.end());
}

bool PlaceFilter::operator()(ProcessId process, TrackId track) const {
  if (all_) return true;
  if (track == kNone) return std::ranges::binary_search(processes_, process);
  return track / 64 < tracks_.size() && (tracks_[track / 64] >> track % 64 & 1) != 0;
}

bool PlaceFilter::operator()(const Trace& trace, const Collective& collective) const {
  if (all_) return true;
  auto members = trace.members(collective);
  for (CollectiveMember member; members.next(member);) {
    if ((*this)(member.process, member.track)) return true;
  }
  return false;
}

bool PlaceFilter::operator()(const Marker& marker) const {
  return (marker.process == kNone && marker.track == kNone) || (*this)(marker.process, marker.track);
}

}  // namespace rankscope
