#pragma once

#include <span>
#include <unordered_map>

#include "server/derive/store_copy.h"

namespace rankscope {

/// Hands one part of a StoreCopy to a sink, defining each thing when the part first needs it.
class PartCopier {
 public:
  PartCopier(const Trace& trace, const StoreCopy& copy, TraceSink& sink)
      : trace_(trace), copy_(copy), window_(copy.subtrace.window), sink_(sink), attributes_(trace) {}

  void copy_tracks(std::span<const TrackId> tracks);
  /// One of `shares` shares of the arrows, collectives and counters.
  void copy_events(std::size_t share, std::size_t shares);
  /// Warnings, the focus, and markers, whose order one part must keep.
  void copy_whole_trace_facts();

 private:
  void copy_track(TrackId id);
  void copy_arrows(const RecordTable<Message>& table);
  void copy_collectives(const RecordTable<Collective>& table);
  void copy_counter(std::uint32_t number);
  void copy_markers();
  void warn_of_corrections();

  ProcessRef process(ProcessId id);
  /// A track that another part fills; if there is none, a stand-in that has only the process.
  TrackRef place(ProcessId process_id, TrackId id);
  FunctionRef function(FunctionId id);
  ContextRef context(ContextId id);
  TextRef text(StringId id) { return id == kNone ? TextRef::none : sink_.text(trace_.text(id)); }
  AttributesRef attributes(std::string_view json) {
    return json.empty() ? AttributesRef::none : sink_.attributes(json);
  }
  KnownEnd known_end(const MessageEnd& end);
  /// Lets a cancelled import end.
  void count_event();

  const Trace& trace_;
  const StoreCopy& copy_;
  Interval window_;
  TraceSink& sink_;
  AttributeReader attributes_;
  std::unordered_map<ProcessId, ProcessRef> processes_;
  std::unordered_map<std::uint64_t, TrackRef> places_;
  std::vector<FunctionRef> functions_;
  std::unordered_map<ContextId, ContextRef> contexts_{{kIdle, ContextRef::idle}};
  std::uint64_t events_ = 0;
  double fraction_ = 0;
};

}  // namespace rankscope
