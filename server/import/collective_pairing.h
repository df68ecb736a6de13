#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "server/model/sink.h"

/// Lays one member's calls of a collective beside those of the others, where the source does not number
/// them for certain.
namespace rankscope {

inline constexpr std::uint64_t kNoSequence = UINT64_MAX;

struct SeriesCall {
  Interval time;
  CollectiveKind kind = CollectiveKind::other;
  std::uint64_t bytes = 0;  ///< Sent; 0 if unknown.
  std::uint64_t sequence = kNoSequence;
  /// Where only times tell who meets: when all members so far were in it. A further one must be there too.
  Interval shared = Interval::everything();
};

/// Hashes of the names of a recording's first and last iteration; 0 where it marks none.
struct StepRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;

  bool operator==(const StepRange&) const = default;
};

/// Calls on one communicator, by begin.
struct Series {
  std::vector<SeriesCall> calls;
  StepRange steps;
};

struct Pairing {
  std::vector<std::uint32_t> partners;  ///< For each call its place in the other series, or kNone.
  std::size_t pairs = 0;
  std::size_t meetings = 0;    ///< The pairs that synchronise; of those,
  std::size_t together = 0;    ///< the ones that end together,
  std::size_t tight = 0;       ///< and tightly.
  Time offset = 0;             ///< What its clock must gain for the pairs to overlap.
  Time distance = 0;           ///< How far apart the ends of a pair usually are, as recorded,
  Time jitter = 0;             ///< and by how much that changes from one pair to the next.
  bool is_convincing = false;  ///< So many are paired that the two surely met.
};

/// Whether they can be of one collective, times apart.
bool agree(const SeriesCall& a, const SeriesCall& b);

/// Whether they overlap, and end closer together than the transfer takes.
bool end_together(Interval a, Interval b);
/// The same by a wide margin, which chance seldom gives.
bool end_tightly(Interval a, Interval b);

/// The likeliest pairs. Clocks are taken to differ only where `grouping` makes it certain that the two met,
/// and no pairing of the recorded times explains as much. O(n log n).
Pairing pair_series(const Series& own, const Series& other, Grouping grouping);

}  // namespace rankscope
