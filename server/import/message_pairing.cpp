#include "server/import/message_pairing.h"

#include <algorithm>
#include <map>

#include "server/import/rhythm.h"

namespace rankscope {
namespace {

/// Calls whose lengths differ by this many times the jitter of their ends have waited.
constexpr Time kLengthsPerJitter = 8;

Time length_of(const SizedEnd& one) { return one.end.call_end - one.end.call_begin; }

/// A rhythm of calls that all take as long is no proof: a send may just follow the receive before it.
std::optional<SharedRhythm> rhythm_of_waits(std::span<const SizedEnd> sends,
                                            std::span<const SizedEnd> receives) {
  std::vector<Time> sent(sends.size());
  std::ranges::transform(sends, sent.begin(), [](const SizedEnd& send) { return send.end.call_end; });
  std::vector<Time> received(receives.size());
  std::ranges::transform(receives, received.begin(),
                         [](const SizedEnd& receive) { return receive.end.time; });
  const auto rhythm = find_shared_rhythm(sent, received);
  if (!rhythm) return std::nullopt;
  const auto have_waited = [&](std::span<const SizedEnd> calls) {
    const auto [shortest, longest] = std::ranges::minmax(calls, {}, length_of);
    return (length_of(longest) - length_of(shortest)) / kLengthsPerJitter > rhythm->jitter + kTimestampNoise;
  };
  const bool has_waits = have_waited(sends.subspan(rhythm->own, rhythm->count)) ||
                         have_waited(receives.subspan(rhythm->other, rhythm->count));
  return has_waits ? rhythm : std::nullopt;
}

/// What the receiver's clock must lose, if the rhythm shows partners whose calls do not even overlap.
Time skew_of_receiver(const LikeEnds& like) {
  const auto rhythm = rhythm_of_waits(like.sends, like.receives);
  if (!rhythm) return 0;
  const auto sends = std::span(like.sends).subspan(rhythm->own, rhythm->count);
  const auto receives = std::span(like.receives).subspan(rhythm->other, rhythm->count);
  const auto is_causal = [](const SizedEnd& send, const SizedEnd& receive) {
    return send.end.time <= receive.end.time;
  };
  const Time shortest = length_of(std::ranges::min(receives, {}, length_of));
  const Time longest = length_of(std::ranges::max(receives, {}, length_of));
  if (std::ranges::equal(sends, receives, is_causal) && rhythm->offset <= longest) return 0;
  // The transfer's own time is unknown. Some of it stays, so that no message seems to arrive early.
  return rhythm->offset - std::min(shortest / 2, kLengthsPerJitter * (rhythm->jitter + kTimestampNoise));
}

class LikeMessages {
 public:
  LikeMessages(LikeEnds like, std::vector<std::uint32_t>& partners)
      : like_(std::move(like)), partners_(partners) {}

  void pair(RecordedUntil recorded) {
    const std::size_t sends = like_.sends.size();
    const std::size_t receives = like_.receives.size();
    const Time skew = sends == receives ? 0 : skew_of_receiver(like_);
    for (SizedEnd& one : like_.receives) {
      one.end.time -= skew;
      one.end.call_begin -= skew;
    }
    // What lies after the end of the other side's record needs no other explanation.
    if (sends > receives && send(sends - 1).time <= recorded.receiver - skew)
      return pair_with_surplus_sends();
    if (receives > sends && receive(sends).time <= recorded.sender) return pair_with_surplus_receives();
    for (std::size_t i = 0; i < std::min(sends, receives); ++i) join(i, i);
  }

 private:
  const MessageEnd& send(std::size_t i) const { return like_.sends[i].end; }
  const MessageEnd& receive(std::size_t i) const { return like_.receives[i].end; }
  void join(std::size_t send, std::size_t receive) {
    partners_[like_.receive_places[receive]] = like_.send_places[send];
  }

  /// No receive gets what was sent after it, so those that would are the ones without a send.
  void pair_with_surplus_receives() {
    std::size_t surplus = like_.receives.size() - like_.sends.size();
    for (std::size_t r = 0, s = 0; s < like_.sends.size(); ++r) {
      if (surplus > 0 && receive(r).time < send(s).call_begin) {
        --surplus;
      } else {
        join(s++, r);
      }
    }
  }

  /// For each receive, the most sends that can have gone to unrecorded receives before it: the least backlog
  /// that it and all later ones leave.
  std::vector<std::size_t> most_skipped() const {
    std::vector<std::size_t> skipped(like_.receives.size());
    std::size_t least = like_.sends.size() - skipped.size();
    for (std::size_t r = skipped.size(); r-- > 0; skipped[r] = least) {
      while (least > 0 && send(r + least).time > receive(r).time) --least;
    }
    return skipped;
  }

  /// A backlog that never clears again was taken by unrecorded receives. That is certain for a receive that
  /// waited for the very send, and for those after one that left no backlog.
  void pair_with_surplus_sends() {
    const std::vector<std::size_t> skipped = most_skipped();
    const auto waited = [&](std::size_t r) { return receive(r).call_begin <= send(r + skipped[r]).time; };
    bool has_cleared = false;
    for (std::size_t first = 0, end = 0; first < skipped.size(); first = end) {
      for (; end < skipped.size() && skipped[end] == skipped[first]; ++end)
        has_cleared = has_cleared || skipped[end] == 0 || waited(end);
      for (std::size_t r = first; has_cleared && r < end; ++r) {
        if (r > first || skipped[r] == 0 || waited(r)) join(r + skipped[r], r);
      }
    }
  }

  LikeEnds like_;
  std::vector<std::uint32_t>& partners_;
};

/// Some tracers record the room of a receive's buffer, or no size at all, and not what arrived.
bool sizes_tell(std::span<const SizedEnd> sends, std::span<const SizedEnd> receives) {
  const auto fits = [](const SizedEnd& send, const SizedEnd& receive) { return send.bytes <= receive.bytes; };
  if (std::ranges::equal(sends, receives, fits)) return false;
  std::vector<std::uint64_t> sizes(sends.size());
  std::ranges::transform(sends, sizes.begin(), &SizedEnd::bytes);
  std::ranges::sort(sizes);
  const auto sent = std::ranges::count_if(
      receives, [&](const SizedEnd& receive) { return std::ranges::binary_search(sizes, receive.bytes); });
  return 2 * static_cast<std::size_t>(sent) > std::min(sends.size(), receives.size());
}

}  // namespace

std::vector<LikeEnds> split_by_size(std::span<const SizedEnd> sends, std::span<const SizedEnd> receives) {
  const bool by_size = sizes_tell(sends, receives);
  std::map<std::uint64_t, LikeEnds> by_bytes;
  for (std::uint32_t i = 0; i < sends.size(); ++i) {
    LikeEnds& like = by_bytes[by_size ? sends[i].bytes : 0];
    like.sends.push_back(sends[i]);
    like.send_places.push_back(i);
  }
  for (std::uint32_t i = 0; i < receives.size(); ++i) {
    LikeEnds& like = by_bytes[by_size ? receives[i].bytes : 0];
    like.receives.push_back(receives[i]);
    like.receive_places.push_back(i);
  }
  std::vector<LikeEnds> classes;
  for (auto& [bytes, like] : by_bytes) {
    if (!like.sends.empty() && !like.receives.empty()) classes.push_back(std::move(like));
  }
  return classes;
}

std::optional<Time> offset_by_waits(std::span<const SizedEnd> sends, std::span<const SizedEnd> receives) {
  const auto rhythm = rhythm_of_waits(sends, receives);
  return rhythm ? std::optional(rhythm->offset) : std::nullopt;
}

std::vector<std::uint32_t> pair_messages(std::span<const SizedEnd> sends, std::span<const SizedEnd> receives,
                                         RecordedUntil recorded) {
  std::vector partners(receives.size(), kNone);
  for (LikeEnds& like : split_by_size(sends, receives))
    LikeMessages(std::move(like), partners).pair(recorded);
  return partners;
}

}  // namespace rankscope
