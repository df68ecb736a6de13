#include "server/derive/part_copier.h"

#include <fmt/core.h>

#include "common/arithmetic.h"
#include "server/derive/descriptions.h"

namespace rankscope {
namespace {

constexpr std::uint64_t kEventsBetweenChecks = 1 << 16;

}  // namespace

void PartCopier::copy_tracks(std::span<const TrackId> tracks) {
  for (std::size_t done = 0; done < tracks.size(); ++done) {
    fraction_ = share_of(done, tracks.size());
    copy_track(tracks[done]);
  }
}

void PartCopier::copy_track(TrackId id) {
  const TrackRecord& record = trace_.track(id);
  TrackInfo info = track_info(trace_, copy_.subtrace, id);
  info.process = process(record.process);
  const ClockError clock = copy_.clocks.of(record.process);
  if (info.life) info.life = {clock.corrected(info.life->begin), clock.corrected(info.life->end)};
  const TrackRef track = sink_.add_track(std::move(info), Arrival::in_order);
  if (record.sampled != 0) {
    for_each_sample(trace_, id, window_, [&](Time time, ContextId stack) {
      sink_.sample(track, clock.corrected(time), context(stack));
      count_event();
    });
  } else {
    SlotCursor cursor(trace_, id, window_);
    const auto enter = [&](const Slot& slot) {
      sink_.enter(track, clock.corrected(slot.time.begin), function(trace_.tree().function(slot.context)),
                  attributes(cursor.attributes(slot, attributes_)));
      count_event();
    };
    for_each_call(cursor, enter,
                  [&](const Slot& slot) { sink_.leave(track, clock.corrected(slot.time.end)); });
  }
  sink_.close_track(track, -kTimeLimit);
}

void PartCopier::copy_events(std::size_t share, std::size_t shares) {
  for (const auto* tables : {&trace_.messages(), &trace_.flows(), &trace_.unreceived_sends()}) {
    for (std::size_t i = share; i < tables->size(); i += shares) copy_arrows((*tables)[i]);
  }
  for (std::size_t i = share; i < trace_.collectives().size(); i += shares)
    copy_collectives(trace_.collectives()[i]);
  // A run, not a stride, since counters of one name are numbered by their part.
  const std::uint64_t counters = trace_.counters().size();
  for (std::uint64_t i = counters * share / shares; i < counters * (share + 1) / shares; ++i) copy_counter(i);
}

void PartCopier::copy_arrows(const RecordTable<Message>& table) {
  for (TableCursor cursor(table, window_); const Message* arrow = cursor.next(); count_event()) {
    if (!copy_.subtrace.selects(*arrow)) continue;
    sink_.arrow(known_end(arrow->from), known_end(arrow->to),
                copy_.clocks.of(arrow->to.process).corrected(arrow->posted),
                {arrow->kind, arrow->bytes, arrow->tag, text(arrow->label)});
  }
}

KnownEnd PartCopier::known_end(const MessageEnd& end) {
  const ClockError clock = copy_.clocks.of(end.process);
  return {{clock.corrected(end.time), place(end.process, end.track), process(end.process)},
          {clock.corrected(end.call_begin), clock.corrected(end.call_end)},
          function(end.function)};
}

void PartCopier::copy_collectives(const RecordTable<Collective>& table) {
  for (TableCursor cursor(table, window_); const Collective* collective = cursor.next();) {
    if (!copy_.subtrace.places(trace_, *collective)) continue;
    CollectiveCall call{.communicator = collective->communicator,
                        .communicator_name = text(collective->communicator_name),
                        .kind = collective->kind,
                        .root = process(collective->root),
                        .sequence = collective->sequence};
    auto members = trace_.members(*collective);
    for (CollectiveMember member; members.next(member); count_event()) {
      const ClockError clock = copy_.clocks.of(member.process);
      call.track = place(member.process, member.track);
      call.time = {clock.corrected(member.begin), clock.corrected(member.end)};
      const MemberBytes bytes = trace_.bytes_of(*collective, member);
      call.bytes_sent = bytes.sent;
      call.bytes_received = bytes.received;
      call.function = function(member.function);
      sink_.collective(call);
    }
  }
}

void PartCopier::copy_counter(std::uint32_t number) {
  const CounterRecord& record = trace_.counters()[number];
  if (!copy_.subtrace.selects(record)) return;
  const ClockError clock = copy_.clocks.of(record.process);
  CounterInfo info = counter_info(trace_, copy_.subtrace, number);
  info.process = process(record.process);
  info.track = place(record.process, record.track);
  if (info.end) info.end = clock.corrected(*info.end);
  const CounterRef counter = sink_.add_counter(std::move(info));
  for_each_counter_value(trace_, number, window_, [&](const CounterSample& sample) {
    sink_.set_counter(counter, clock.corrected(sample.time), sample.value());
    count_event();
  });
}

void PartCopier::copy_whole_trace_facts() {
  if (copy_.subtrace.is_whole()) {
    for (const ProcessRecord& record : trace_.processes().all()) process(record.id);
  }
  trace_facts(trace_, copy_.subtrace).report(sink_);
  warn_of_corrections();
  copy_markers();
}

void PartCopier::warn_of_corrections() {
  Time farthest = 0;
  for (const ClockError& error : copy_.clocks.all()) farthest = std::max(farthest, std::abs(error.offset));
  if (copy_.clocks.all().empty()) return;
  sink_.warn("clock_aligned",
             fmt::format("a process's clock was corrected, by up to {}; `rankscope clocks` without "
                         "--align-clocks shows each",
                         readable_duration(farthest)),
             copy_.clocks.all().size());
}

void PartCopier::copy_markers() {
  for (auto markers = merged(trace_.markers(), window_); const Marker* marker = markers.next();
       count_event()) {
    if (!copy_.subtrace.places(*marker)) continue;
    const bool plain = marker->attributes == static_cast<std::uint64_t>(AttributesRef::none);
    sink_.marker({copy_.clocks.of(marker->process).corrected(marker->time),
                  place(marker->process, marker->track), process(marker->process)},
                 text(marker->name),
                 attributes(plain ? "" : attributes_.get(marker->writer, marker->attributes)));
  }
}

ProcessRef PartCopier::process(ProcessId id) {
  const auto [known, is_new] = processes_.try_emplace(id, ProcessRef::none);
  if (is_new && id != kNone) known->second = sink_.shared_process(process_info(trace_, copy_.subtrace, id));
  return known->second;
}

TrackRef PartCopier::place(ProcessId process_id, TrackId id) {
  const auto [known, is_new] = places_.try_emplace(std::uint64_t{process_id} << 32 | id);
  if (is_new) {
    const auto identity = id == kNone ? std::nullopt : std::optional(id);
    known->second =
        sink_.add_track({.process = process(process_id), .identity = identity}, Arrival::in_order);
  }
  return known->second;
}

FunctionRef PartCopier::function(FunctionId id) {
  if (id == kNone) return FunctionRef::none;
  functions_.resize(trace_.functions().size(), FunctionRef::none);
  if (id >= functions_.size()) inconsistent_store();
  if (functions_[id] == FunctionRef::none) {
    functions_[id] = sink_.function(trace_.function_name(id));
    sink_.describe(functions_[id], function_info(trace_, id));
  }
  return functions_[id];
}

ContextRef PartCopier::context(ContextId id) {
  std::vector<ContextId> unknown;
  for (; !contexts_.contains(id); id = trace_.tree().parent(id)) unknown.push_back(id);
  ContextRef stack = contexts_[id];
  for (; !unknown.empty(); unknown.pop_back())
    contexts_[unknown.back()] = stack =
        sink_.context(stack, function(trace_.tree().function(unknown.back())));
  return stack;
}

void PartCopier::count_event() {
  if (++events_ % kEventsBetweenChecks == 0) sink_.progress(fraction_);
}

}  // namespace rankscope
