#include "server/formats/mpe/piece_joiner.h"

#include <algorithm>

namespace rankscope::mpe {

void PieceJoiner::add(const State& piece, std::uint8_t bebits) {
  constexpr std::size_t kMostPending = 1 << 20;
  Time& track_end = track_ends_.try_emplace(piece.track, piece.time.end).first->second;
  track_end = std::max(track_end, piece.time.end);
  if (bebits == (kBegins | kEnds)) return drawing_.state(piece);
  pending_.push_back({piece, bebits});
  if (pending_.size() == kMostPending) join_earliest(kMostPending / 2);
}

PieceJoiner::Repairs PieceJoiner::finish() {
  join_earliest(pending_.size());
  for (auto& [key, states] : open_) {
    for (State& state : states) {
      state.time.end = track_ends_[state.track];
      drawing_.state(state);
      ++repairs_.unended;
    }
  }
  return repairs_;
}

void PieceJoiner::join_earliest(std::size_t count) {
  std::ranges::stable_sort(pending_, {}, [](const Piece& piece) {
    return std::pair(piece.state.time.begin, piece.state.time.end);
  });
  for (std::size_t index = 0; index < count; ++index) join(pending_[index]);
  pending_.erase(pending_.begin(), pending_.begin() + static_cast<std::ptrdiff_t>(count));
}

void PieceJoiner::join(const Piece& piece) {
  const State& state = piece.state;
  std::vector<State>& open = open_[pair_key(static_cast<std::uint32_t>(state.track), state.precedence)];
  const bool begins = (piece.bebits & kBegins) != 0;
  if (!begins && open.empty()) ++repairs_.unbegun;
  if (begins || open.empty()) open.push_back(state);
  if (state.attributes != AttributesRef::none) open.back().attributes = state.attributes;
  if ((piece.bebits & kEnds) == 0) return;
  open.back().time.end = state.time.end;
  drawing_.state(open.back());
  open.pop_back();
}

}  // namespace rankscope::mpe
