#include "server/import/arrow_router.h"

#include "server/import/event_stage.h"

namespace rankscope {

ArrowRouter::ArrowRouter(const WriterCatalog& catalog, SpillWriter& spill, WarningLog& warnings,
                         const SortSpace& space)
    : catalog_(catalog),
      spill_(spill),
      warnings_(warnings),
      most_waiting_(space.bytes / 4 / sizeof(Half)),
      starts_(space.share(3)),
      ends_(space.share(3)) {}

std::uint64_t ArrowRouter::shard_key(std::uint32_t process) const {
  if (process == kNone) return 0;
  const ProcessInfo& info = catalog_.processes[process];
  return info.rank ? *info.rank : link_key(info.key).low;
}

void ArrowRouter::add(const Half& half) {
  if (half.side >= Half::Side::link_start) return add_link(half);
  spill_.add(shard_key(half.side == Half::Side::receive ? half.end.process : half.peer), half);
}

void ArrowRouter::add(const Message& message) {
  constexpr std::uint64_t kRun = 16384;
  if (message.kind != ArrowKind::message) return spill_.add(others_++ / kRun, message);
  const bool by_track = message.to.process == kNone && message.to.track != kNone;
  const auto receiver = by_track ? static_cast<std::uint32_t>(catalog_.tracks[message.to.track].info.process)
                                 : message.to.process;
  spill_.add(shard_key(receiver), message);
}

void ArrowRouter::add_link(const Half& half) {
  const bool starts = half.side == Half::Side::link_start;
  // The steps of a flow share one key and come in any order, so only their times can pair them.
  if (!sorting_ && half.kind != ArrowKind::flow) {
    const auto [found, is_new] = waiting_.try_emplace(half.key, half);
    if (is_new) {
      if (waiting_.size() > most_waiting_) sort_from_now_on();
      return;
    }
    if (found->second.side != half.side) {
      join(starts ? half : found->second, starts ? found->second : half);
      waiting_.erase(found);
      return;
    }
    sort_from_now_on();
  }
  (starts ? starts_ : ends_).add({half});
}

void ArrowRouter::sort_from_now_on() {
  sorting_ = true;
  for (const auto& [key, half] : waiting_)
    (half.side == Half::Side::link_start ? starts_ : ends_).add({half});
  if (!waiting_.empty()) waiting_ = decltype(waiting_)();
}

void ArrowRouter::join(const Half& start, const Half& end) {
  add(Message{start.end, end.end, end.end.call_begin, start.has_bytes ? start.bytes : end.bytes, start.tag,
              start.label, start.kind});
}

void ArrowRouter::end_part() {
  sort_from_now_on();
  Incidents links;
  Incidents flows;
  const LinkHalf* start = starts_.next();
  const LinkHalf* end = ends_.next();
  while (start != nullptr || end != nullptr) {
    const bool take_start = end == nullptr || (start != nullptr && start->key <= end->key);
    const bool take_end = start == nullptr || (end != nullptr && end->key <= start->key);
    if (take_start && take_end) {
      join(*start, *end);
    } else {
      const Half& half = take_start ? *start : *end;
      (half.kind == ArrowKind::flow ? flows : links).add({1, half.end.time});
    }
    if (take_start) start = starts_.next();
    if (take_end) end = ends_.next();
  }
  links.report(warnings_, "unmatched_link", "one end of a link has no partner and is not drawn");
  flows.report(warnings_, "unmatched_flow", "one end of a flow has no partner and is not drawn");
  starts_.clear();
  ends_.clear();
  sorting_ = false;
}

}  // namespace rankscope
