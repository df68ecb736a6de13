#pragma once

#include <map>
#include <vector>

#include "server/import/collective_pairing.h"

namespace rankscope {

/// Finds which calls on one communicator are one collective, where the source does not say so for certain.
///
/// Members whose calls pair convincingly form a *team*: one group in one recording. Two runs in a folder, or
/// replicas that share their ranks, are different teams. It holds one record for each collective, and none
/// for each call.
class CollectiveMatcher {
 public:
  struct Identity {
    std::uint32_t team = 0;
    std::uint64_t sequence = 0;
  };
  struct Outcome {
    std::vector<Identity> identities;  ///< By the numbers that `add` gave. Those of leaders count.
    std::uint32_t teams = 0;
    /// By number: the one that stands for its collective. Empty unless several teams have met in one.
    std::vector<std::uint32_t> leaders;
    std::uint64_t incomplete = 0;  ///< Collectives that lack a member.
    Time first_incomplete = kTimeLimit;
  };

  explicit CollectiveMatcher(Grouping grouping) : grouping_(grouping) {}

  /// Takes one member's calls, and gives each a number. `rank` is the one that its file claims, or kNone.
  /// Where ranks repeat, members must come by rank, so that each replica has its team before the next rank
  /// chooses. Otherwise those that wait least should come first, since their short calls tell groups apart.
  std::vector<std::uint32_t> add(const Series& series, std::uint32_t rank, std::uint32_t part);
  Outcome finish();

 private:
  struct Team {
    Series series;                       ///< Each collective as its first member saw it, on the team's clock.
    std::vector<std::uint32_t> numbers;  ///< Of those.
    std::map<std::uint32_t, std::uint32_t> parts_of_ranks;
    std::uint32_t size = 0;
  };
  struct Meeting {
    Interval shared;  ///< When all members were in it, as recorded.
    std::uint32_t members = 0;
  };

  std::vector<std::uint32_t> join(Team& team, const Series& series, const Pairing& pairing);
  void merge_teams_by_time(Outcome& outcome);

  Grouping grouping_;
  bool has_repeated_rank_ = false;
  bool has_replicas_ = false;  ///< Files of one rank were recorded at once.
  std::vector<Team> teams_;
  std::vector<Meeting> meetings_;
};

}  // namespace rankscope
