#include "server/analysis/waits.h"

#include "server/query/subject.h"
#include "server/query/track_reader.h"

namespace rankscope {
namespace {

/// A member that leaves before the last one by this part of its head start has lost nothing.
constexpr double kLeftAsEarly = 0.8;

}  // namespace

std::optional<Wait> wait_for(const Message& message, const Trace& trace) {
  const MessageEnd& from = message.from;
  const MessageEnd& to = message.to;
  if (message.kind != ArrowKind::message || from.track == kNone || to.track == kNone ||
      from.track == to.track)
    return std::nullopt;
  const bool sender_can_wait = is_waiting(trace.category(from.function));
  const Time sent = sender_can_wait ? from.call_begin : from.time;
  if (const Time end = std::min(sent, to.call_end);
      end > to.call_begin && is_waiting(trace.category(to.function)))
    return Wait{{to.call_begin, end}, to.track, from.track, to.function, WaitKind::late_sender};
  if (sender_can_wait && sent < message.posted && message.posted < from.call_end &&
      trace.role(from.function) != Role::exchange)
    return Wait{{sent, message.posted}, from.track, to.track, from.function, WaitKind::late_receiver};
  return std::nullopt;
}

std::optional<Wait> MessageWaits::of(const Message& message) {
  std::optional<Wait> wait = wait_for(message, trace_);
  if (!wait || wait->kind != WaitKind::late_sender) return wait;
  Time& charged = charged_until_.try_emplace(wait->waiter, wait->time.begin).first->second;
  if (charged >= wait->time.end) return std::nullopt;
  wait->time.begin = std::max(wait->time.begin, std::exchange(charged, wait->time.end));
  return wait;
}

void CollectiveWaits::add_member(const CollectiveMember& member, const CollectiveMember& culprit,
                                 Awaiting awaiting) {
  const Interval early{member.begin, culprit.begin};
  const bool holds_all = awaiting == Awaiting::all_for_all;
  if (member.end < culprit.begin) {
    if (holds_all) violations_.add({.backward = culprit.begin - member.end});
  } else if (early.length() > 0 && trace_.role(member.function) == Role::completion) {
    const Time since = TrackReader::of(trace_).in_function_since(member.track, member.function, member.end);
    const Interval time{std::max(since, member.begin), culprit.begin};
    if (time.length() > 0)
      waits_.push_back({time, member.track, culprit.track, member.function, WaitKind::at_collective});
  } else if (early.length() > 0 && !completes_requests(trace_.role(member.function))) {
    if (holds_all && share_of(culprit.end - member.end, early.length()) > kLeftAsEarly) {
      violations_.add({.shifted = early.length()});
    } else {
      waits_.push_back({early, member.track, culprit.track, member.function, WaitKind::at_collective});
    }
  }
}

std::span<const Wait> CollectiveWaits::of(const Collective& collective, Interval window) {
  waits_.clear();
  violations_ = {};
  const Awaiting awaiting = awaiting_in(plain_kind(collective.kind));
  if (awaiting == Awaiting::uncertain) return {};

  members_.clear();
  auto decoder = trace_.members(collective);
  for (CollectiveMember member; decoder.next(member);) {
    if (member.track != kNone) members_.push_back(member);
  }
  const auto root = std::ranges::find(members_, collective.root, &CollectiveMember::process);
  if (members_.empty() || (awaiting != Awaiting::all_for_all && root == members_.end())) return {};
  const CollectiveMember& culprit = awaiting == Awaiting::all_for_root ? *root : members_.back();
  if (!window.contains(culprit.begin)) return {};
  for (const CollectiveMember& member : awaiting == Awaiting::root_for_all ? std::span(root, 1) : members_)
    add_member(member, culprit, awaiting);
  // Members are ordered by their start, but a non-blocking one waits only from later on.
  const auto begin_of = [](const Wait& wait) { return wait.time.begin; };
  if (!std::ranges::is_sorted(waits_, {}, begin_of)) std::ranges::stable_sort(waits_, {}, begin_of);
  return waits_;
}

}  // namespace rankscope
