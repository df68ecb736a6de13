#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "server/dependencies/inquiry.h"

namespace rankscope {

struct Parts {
  std::array<Time, kPartCount> times{};

  Time& operator[](Part part) { return times[static_cast<std::size_t>(part)]; }
  Time operator[](Part part) const { return times[static_cast<std::size_t>(part)]; }
  Time sum() const;
};

std::string_view part_name(Part part);

/// A process's time in one function that is no work, by the mean of its leads.
struct CallTime {
  Part part = Part::transfer;
  FunctionId function = kNone;
  Time time = 0;
  Time waiting = 0;       ///< Of communication.
  bool is_blind = false;  ///< The trace does not say whom it waited for, so `waiting` is an estimate.
  Time explained = 0;     ///< What an estimate has charged to another process's work.
};

struct LeadAccount {
  TrackId track = kNone;
  Parts parts;
};

struct ProcessAccount {
  TrackId main = kNone;
  ProcessId process = kNone;
  std::uint32_t width = 1;
  bool runs_kernels = false;
  Part vacancy = Part::unknown;
  Interval life;      ///< Within the window.
  Time recorded = 0;  ///< Of the time that is asked about.
  Time last_call_end = 0;
  Parts parts;
  std::vector<LeadAccount> leads;
  std::vector<CallTime> calls;

  auto fields() {
    return std::tie(main, process, width, runs_kernels, vacancy, life, recorded, last_call_end, parts, leads,
                    calls);
  }
};

/// How long calls with a known partner took, and how much of that was waiting: by lead and function.
struct MatchedCalls {
  struct Times {
    Time time = 0;
    Time waiting = 0;
  };
  std::map<std::pair<TrackId, FunctionId>, Times> times;

  void merge(MatchedCalls&& more);
  auto fields() { return std::tie(times); }
};

/// Where all time of some processes went. Each instant of each lead is in exactly one part.
struct Account {
  std::vector<ProcessAccount> processes;  ///< By their first tracks.
  Parts total;

  /// All parts but `unknown`.
  Time recorded() const { return total.sum() - total[Part::unknown]; }
};

/// All communication counts as transfer, and calls as the sums of the leads, until `settle_account`.
Account measure_account(Query& query, const Question& question, const std::vector<TrackId>& mains);
/// Tells waiting from transfer, and takes the means of the leads.
void settle_account(const Trace& trace, const Question& question, const MatchedCalls& matched,
                    Account& account);

}  // namespace rankscope
