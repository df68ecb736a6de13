#include "server/import/loose_calls.h"

namespace rankscope {
namespace {

/// Kernels of one stream may overlap a few of their successors briefly. One that outlasts this many of them,
/// or outlasts one by this long, has a false end.
constexpr std::size_t kMostCoveredKernels = 100;
constexpr Time kLongestCover = 1'000'000'000;
/// Bounds the search where a stream is crowded with ranges that are no work.
constexpr std::size_t kMostLookAhead = 4 * kMostCoveredKernels;

}  // namespace

LooseCalls::LooseCalls(const RecorderContext& context, const SortSpace& space)
    : context_(context), marks_(space.share(4)), slots_(space.share(2)), ends_(space.share(4)) {}

void LooseCalls::add_slot(LooseSlot slot) {
  slot.serial = serial_++;
  slots_.add(slot);
}

void LooseCalls::add_mark(std::uint32_t track, Time time, FunctionId function, AttributesRef attributes) {
  marks_.add({track, function, time, serial_++, attributes});
}

void LooseCalls::pair_marks() {
  std::vector<LooseSlot> open;
  const auto leave_open = [&] {
    for (const LooseSlot& slot : open) slots_.add(slot);
    open.clear();
  };
  while (const Mark* mark = marks_.next()) {
    if (!open.empty() && open.back().track != mark->track) leave_open();
    if (mark->function != kNone) {
      open.push_back(
          {mark->track, mark->function, {mark->time, TraceSink::kOpenEnd}, mark->serial, mark->attributes});
    } else if (open.empty()) {
      context_.warn("end_without_begin", "the end of a call has no begin and was dropped", mark->track,
                    mark->time);
    } else {
      open.back().time.end = mark->time;
      open.back().end_attributes = mark->attributes;
      slots_.add(open.back());
      open.pop_back();
    }
  }
  leave_open();
  marks_.clear();
}

const LooseSlot* LooseCalls::next_slot() {
  if (looked_at_.empty()) return slots_.next();
  current_ = looked_at_.front();
  looked_at_.pop_front();
  return &current_;
}

bool LooseCalls::is_gpu_work(const LooseSlot& slot) const {
  if (context_.catalog.tracks[slot.track].info.kind != TrackKind::gpu) return false;
  // Only the source's word is sure enough: the ranges of some tools look like kernels, and do nest.
  const std::optional<Role> role = context_.catalog.functions[slot.function].hints.gpu_role;
  return role && rankscope::is_gpu_work(*role);
}

std::optional<Time> LooseCalls::true_end_of(const LooseSlot& slot) {
  std::optional<Time> next_begin;
  for (std::size_t i = 0, covered = 0; i < kMostLookAhead; ++i) {
    if (const LooseSlot* more = i == looked_at_.size() ? slots_.next() : nullptr) looked_at_.push_back(*more);
    if (i == looked_at_.size()) break;
    const LooseSlot& later = looked_at_[i];
    if (later.track != slot.track || later.time.begin >= slot.time.end) break;
    if (!is_gpu_work(later)) continue;
    if (!next_begin) next_begin = later.time.begin;
    if (++covered > kMostCoveredKernels || slot.time.end - kLongestCover > later.time.end) return next_begin;
  }
  return std::nullopt;
}

void LooseCalls::replay(const std::function<Time(std::uint32_t)>& end_of,
                        const std::function<void()>& check) {
  pair_marks();
  std::optional<Lanes> lanes;
  std::uint32_t current = kNone;
  const auto lanes_of = [&](std::uint32_t track) -> Lanes& {
    if (std::exchange(current, track) != track) {
      if (lanes) lanes->close();
      lanes.emplace(context_, track);
    }
    return *lanes;
  };
  const LooseEnd* end = ends_.next();
  for (std::uint64_t count = 1; const LooseSlot* sorted = next_slot(); ++count) {
    for (; end != nullptr && end->precedes(*sorted); end = ends_.next())
      lanes_of(end->end.track).add_end(*end);
    LooseSlot slot = *sorted;
    if (slot.time.end == TraceSink::kOpenEnd) {
      slot.time.end = std::max(slot.time.begin, end_of(slot.track));
      context_.warn("unclosed_slot", "a call never ends, and was closed where its track ends", slot.track,
                    slot.time.begin);
    }
    const bool is_work = is_gpu_work(slot);
    if (const auto true_end = is_work ? true_end_of(slot) : std::nullopt) {
      slot.time.end = *true_end;
      context_.warn(
          "kernel_length_false",
          "a kernel covers later ones of its stream, which cannot be, and was ended where the next begins",
          slot.track, slot.time.begin);
    }
    lanes_of(slot.track).add(slot, is_work);
    if (count % 65536 == 0) check();
  }
  for (; end != nullptr; end = ends_.next()) lanes_of(end->end.track).add_end(*end);
  if (lanes) lanes->close();
  slots_.clear();
  ends_.clear();
}

}  // namespace rankscope
