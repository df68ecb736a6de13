#pragma once

#include <optional>
#include <span>
#include <vector>

#include "proto/scope.pb.h"
#include "server/query/selection.h"
#include "server/sql/conditions.h"

namespace rankscope::sql {

/// The part of a trace that the tables hold.
class Scope {
 public:
  /// Throws if the window or the selection is wrong. The trace must outlive it.
  Scope(const ServedTrace& served, const pb::Window& window, const pb::Selection& selection);

  /// Those that are selected, by rising id.
  const std::vector<ProcessId>& processes() const { return processes_; }
  /// Only the rows of one of `processes()`, or with kNone those that have no process.
  Scope of_process(ProcessId process) const;

  const ServedTrace& served() const { return *served_; }
  const Trace& trace() const { return *served_->trace; }
  Interval window() const { return window_; }
  const pb::Selection& selection() const { return selection_; }
  /// Whether a row of this process, which is in the selection, is in the scope.
  bool owns(ProcessId process) const { return !only_ || *only_ == process; }
  /// The selected ones, by number, that may have a number and a process within these bounds.
  std::span<const TrackId> tracks(Bounds numbers = {}, Bounds processes = {}) const;

 private:
  Scope(const Scope& whole, ProcessId process);

  const ServedTrace* served_;
  Interval window_;
  pb::Selection selection_;
  std::vector<TrackId> tracks_;
  std::vector<ProcessId> processes_;
  std::optional<ProcessId> only_;
};

/// Requires rising numbers. Without any it selects everything.
pb::Selection selection_of(std::span<const TrackId> tracks);

}  // namespace rankscope::sql
