#pragma once

#include <map>
#include <string>

#include "server/diagnose/causes.h"

namespace rankscope {

/// Some delays, added up.
struct Charge {
  Time cost = 0;
  Time inherited = 0;
  Time chained = 0;
  Time in_turn = 0;
  Time estimated = 0;
  Time elsewhere = 0;  ///< In other functions than the one that it goes by.
  std::array<Time, kViaCount> by_via{};
  std::map<ProcessId, Time> by_process;
  std::map<FunctionId, Time> waits_in;
  Interval hull = kEmptyHull;
  Time first_arrival = kTimeLimit;  ///< The end of the earliest stretch.
  Delay worst;                      ///< Without its votes.
  /// Likewise, for each function and culprit.
  std::map<std::pair<FunctionId, ProcessId>, Delay> worst_by_place;

  void add(const Trace& trace, const Delay& delay);
  void add(const Charge& more);
  /// To another cost, with all shares kept.
  void scale_to(Time new_cost);

  Time through(Via via) const { return by_via[static_cast<std::size_t>(via)]; }
  /// The way in which most of the waiting came about.
  Via usual_via() const;
  /// The process with most of the cost, and that cost. kNone if none is known.
  std::pair<ProcessId, Time> main_culprit() const;
};

struct Finding {
  std::string_view kind;
  ProcessId process = kNone;
  FunctionId function = kNone;
  Charge charge;
  double needed_share = 0;
  std::string what;  ///< A sentence without its end. The cost follows it.
  std::string_view advice;
  std::string iteration;
  bool lacks_cause = false;  ///< It says where time went, but the trace does not show why.
};

/// What the detectors read.
struct Evidence {
  Query& query;
  const Trace& trace;
  const Question& question;
  const std::vector<TrackId>& tracks;  ///< The selected threads and streams.
  const Account& account;
  const Causes& causes;

  double share(Time cost) const { return share_of(cost, account.recorded()); }
  std::vector<Delay> delays_for(Reason reason) const;
  /// The processes' own time in calls, as delays. `lost` says how much of a call's time is meant.
  std::vector<Delay> own_delays(
      const std::function<Time(const ProcessAccount&, const CallTime&)>& lost) const;
  /// The process, if it has most of a charge and is not the only one there is.
  ProcessId sole_culprit(const Charge& charge) const;
};

/// Functions with a share that is worth a finding get a charge each. The rest join the greatest if it has
/// most of all, and are otherwise one more charge, under the greatest of them.
std::vector<std::pair<FunctionId, Charge>> by_function(const Evidence& evidence,
                                                       std::span<const Delay> delays);

// Each reads the delays of its own reasons, so no two charge the same time.
void detect_imbalance(const Evidence& evidence, std::vector<Finding>& findings);
void detect_transfers(const Evidence& evidence, std::vector<Finding>& findings);
void detect_threads(const Evidence& evidence, std::vector<Finding>& findings);
void detect_overheads(const Evidence& evidence, std::vector<Finding>& findings);
void detect_gpu_idling(const Evidence& evidence, std::vector<Finding>& findings);
/// Returns what it cannot explain of the idling that is not the host's fault.
Charge detect_sibling_gpus(const Evidence& evidence, std::vector<Finding>& findings);

}  // namespace rankscope
