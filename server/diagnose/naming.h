#pragma once

#include "server/diagnose/finding.h"

namespace rankscope {

/// A function that is blamed. One that holds whole iterations, as `main` does, answers only for its own time.
/// No function is the time outside the recorded calls, or if not `own_time_only`, all work.
struct Suspect {
  FunctionId function = kNone;
  bool own_time_only = false;

  bool is_all_work() const { return function == kNone && !own_time_only; }
  auto operator<=>(const Suspect&) const = default;
};

/// Divides delays that have votes among the functions that a user would name.
///
/// The votes of each process are added up, so that noise cancels. Below the calls that communicate or
/// synchronise, the outermost function is named, unless one callee holds nearly all of its excess.
class Naming {
 public:
  explicit Naming(const Evidence& evidence);

  /// By suspect, and then by process.
  std::map<Suspect, std::map<ProcessId, Charge>> divide(std::span<const Delay> delays) const;

 private:
  struct Name {
    ContextId context;
    bool own_time_only;
    Time votes;
  };
  std::vector<Name> names_in(std::span<const Delay* const> delays) const;
  Suspect suspect_of(const Name& name) const;

  const Evidence& evidence_;
  const CallTree& tree_;
  std::vector<bool> is_frame_;  ///< By context: it frames the work, and is not the work.
};

/// A process's time in each of some suspects.
struct SuspectTimes {
  ProcessId process = kNone;
  std::vector<Time> in_all;      ///< Of its threads and streams.
  std::vector<Time> in_busiest;  ///< Of them.

  auto fields() { return std::tie(process, in_all, in_busiest); }
};

/// For the processes of `tracks`.
std::vector<SuspectTimes> times_of_suspects(const Evidence& evidence, const std::vector<Suspect>& suspects,
                                            std::vector<TrackId> tracks, Interval window);

}  // namespace rankscope
