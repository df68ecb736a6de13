#pragma once

#include <map>

#include "server/base/interner.h"
#include "server/import/growing_tree.h"
#include "server/import/store_sink.h"

namespace rankscope {

/// The half of a StoreSink that keeps the definitions of its parts, but for their tracks.
class DefiningSink : public StoreSink {
 public:
  ProcessRef add_process(ProcessInfo info) final;
  ProcessRef shared_process(const ProcessInfo& info) final;
  ProcessInfo& info(ProcessRef process) final;
  TrackInfo& info(TrackRef track) final;
  CounterRef add_counter(CounterInfo info) final;
  CounterInfo& info(CounterRef counter) final;
  FunctionRef function(std::string_view name) final;
  void describe(FunctionRef function, const FunctionInfo& info) final;
  ContextRef context(ContextRef parent, FunctionRef function) final;
  TextRef text(std::string_view text) final;
  void map_ids(std::span<const std::pair<std::uint32_t, ContextRef>> contexts) final;

  void place_part(Time base, Time earliest) final;
  void describe_recording(RecordingInfo info) final { report_.recording = std::move(info); }
  void focus(Interval activity) final { report_.focus = activity; }
  void warn(WarningKind kind, std::string_view message, std::uint64_t count) final;

 protected:
  /// The place of their file among the catalog's sources.
  std::uint32_t source_number(const MappedRecords& records);
  /// After the last part.
  WriterCatalog take_catalog();

  WriterCatalog catalog_;
  Interner function_names_;
  GrowingTree tree_;
  PartReport report_;  ///< Of the part being read.

 private:
  std::uint32_t intern(Interner& numbers, std::string_view text);

  Interner texts_;
  Interner source_numbers_;
  std::vector<std::uint32_t> process_sources_;
  std::map<std::tuple<std::uint32_t, std::optional<std::uint32_t>, std::uint32_t, std::string>, ProcessRef>
      shared_processes_;
};

}  // namespace rankscope
