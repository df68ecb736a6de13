#include "server/clocks/exits.h"

#include "common/arithmetic.h"

namespace rankscope {
namespace {

/// Collectives are taken at this many times of the run, until each process has had its share.
constexpr Time kSampledTimes = 32;
constexpr int kRounds = 8;

struct Exit {
  std::uint32_t clock;
  Time time;
  Time length;  ///< Of the member's call.
};
using Meeting = std::vector<Exit>;

std::vector<Meeting> sample_meetings(const Trace& trace, std::span<const ClockError> errors) {
  const std::span<const ProcessRecord> processes = trace.processes().all();
  const Interval run = trace.manifest().focus;
  std::vector<Meeting> meetings;
  for (Time sample = 0; sample < kSampledTimes; ++sample) {
    const Interval part{run.begin + part_of(run.length(), sample, kSampledTimes),
                        run.begin + part_of(run.length(), sample + 1, kSampledTimes)};
    auto collectives = merged(trace.collectives(), part);
    std::size_t wanted = 2 * processes.size();
    for (const Collective* collective; wanted > 0 && (collective = collectives.next()) != nullptr;) {
      if (!part.contains(collective->begin)) continue;
      wanted -= std::min<std::size_t>(wanted, collective->member_count);
      if (collective->member_count < 2 || awaiting_in(collective->kind) != Awaiting::all_for_all) continue;
      Meeting meeting;
      auto members = trace.members(*collective);
      for (CollectiveMember member; members.next(member);) {
        const auto process = std::ranges::lower_bound(processes, member.process, {}, &ProcessRecord::id);
        // A non-blocking one ends whenever its process asks.
        if (process == processes.end() || completes_requests(trace.role(member.function))) continue;
        const auto clock = static_cast<std::uint32_t>(process - processes.begin());
        meeting.push_back({clock, errors[clock].corrected(member.end), member.end - member.begin});
      }
      if (meeting.size() > 1) meetings.push_back(std::move(meeting));
    }
  }
  return meetings;
}

}  // namespace

std::vector<Time> late_exits(const Trace& trace, std::span<const ClockError> errors) {
  const std::vector<Meeting> meetings = sample_meetings(trace, errors);
  std::vector<Time> late(errors.size());
  // Groups that share some members pass a correction on, one round after another.
  for (int round = 0; round < kRounds; ++round) {
    std::vector<std::vector<Time>> lags(errors.size());
    std::vector<std::vector<Time>> transfers(errors.size());
    for (const Meeting& meeting : meetings) {
      std::vector<Time> times;
      for (const Exit& exit : meeting) times.push_back(exit.time - late[exit.clock]);
      const Time usual = median_of(times);
      const Time transfer = std::ranges::min(meeting, {}, &Exit::length).length;
      for (const Exit& exit : meeting) {
        lags[exit.clock].push_back(exit.time - late[exit.clock] - usual);
        transfers[exit.clock].push_back(transfer);
      }
    }
    for (std::size_t clock = 0; clock < errors.size(); ++clock) {
      if (lags[clock].empty()) continue;
      const Time lag = median_of(lags[clock]);
      for (Time& one : lags[clock]) one = std::abs(one - lag);
      // Members may truly leave as far apart as the collective itself takes.
      if (std::abs(lag) > 3 * median_of(lags[clock]) + 2 * median_of(transfers[clock])) late[clock] += lag;
    }
  }
  return late;
}

}  // namespace rankscope
