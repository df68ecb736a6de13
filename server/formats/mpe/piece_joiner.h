#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "server/formats/mpe/drawing.h"

namespace rankscope::mpe {

/// SLOG-1 cuts a state into pieces wherever another runs or its thread leaves the processor.
/// This joins them again, gaps included. A state's `precedence` is its type.
class PieceJoiner {
 public:
  /// The bits of `bebits`. A whole state has both, and a middle piece neither.
  static constexpr std::uint8_t kBegins = 1;
  static constexpr std::uint8_t kEnds = 2;

  explicit PieceJoiner(Drawing& drawing) : drawing_(drawing) {}

  /// Pieces may come out of order by up to half a million.
  void add(const State& piece, std::uint8_t bebits);

  struct Repairs {
    std::uint64_t unbegun =
        0;  ///< States without a first piece. They begin with the earliest that they have.
    std::uint64_t unended = 0;  ///< States without a last piece. They end with their thread.
  };
  Repairs finish();

 private:
  struct Piece {
    State state;
    std::uint8_t bebits;
  };

  void join_earliest(std::size_t count);
  void join(const Piece& piece);

  Drawing& drawing_;
  std::vector<Piece> pending_;
  std::map<std::uint64_t, std::vector<State>> open_;  ///< By `pair_key(track, type)`.
  std::unordered_map<TrackRef, Time> track_ends_;
  Repairs repairs_;
};

}  // namespace rankscope::mpe
