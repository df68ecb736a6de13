#include "server/import/message_pairing.h"

#include <algorithm>
#include <map>

namespace rankscope {
namespace {

/// The places of some sends and receives of a channel that nothing but their order and times tells apart.
class LikeMessages {
 public:
  struct Places {
    std::vector<std::uint32_t> sends;
    std::vector<std::uint32_t> receives;
  };

  LikeMessages(std::span<const SizedEnd> sends, std::span<const SizedEnd> receives, const Places& places,
               std::vector<std::uint32_t>& partners)
      : sends_(sends), receives_(receives), places_(places), partners_(partners) {}

  void pair(RecordedUntil recorded) {
    const std::size_t sends = places_.sends.size();
    const std::size_t receives = places_.receives.size();
    if (sends == 0 || receives == 0) return;
    // What lies after the end of the other side's record needs no other explanation.
    if (sends > receives && send(sends - 1).time <= recorded.receiver) return pair_with_surplus_sends();
    if (receives > sends && receive(sends).time <= recorded.sender) return pair_with_surplus_receives();
    for (std::size_t i = 0; i < std::min(sends, receives); ++i) join(i, i);
  }

 private:
  const MessageEnd& send(std::size_t i) const { return sends_[places_.sends[i]].end; }
  const MessageEnd& receive(std::size_t i) const { return receives_[places_.receives[i]].end; }
  void join(std::size_t send, std::size_t receive) {
    partners_[places_.receives[receive]] = places_.sends[send];
  }

  /// No receive gets what was sent after it, so those that would are the ones without a send.
  void pair_with_surplus_receives() {
    std::size_t surplus = places_.receives.size() - places_.sends.size();
    for (std::size_t r = 0, s = 0; s < places_.sends.size(); ++r) {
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
    std::vector<std::size_t> skipped(places_.receives.size());
    std::size_t least = places_.sends.size() - skipped.size();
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

  std::span<const SizedEnd> sends_;
  std::span<const SizedEnd> receives_;
  const Places& places_;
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

std::vector<std::uint32_t> pair_messages(std::span<const SizedEnd> sends, std::span<const SizedEnd> receives,
                                         RecordedUntil recorded) {
  const bool by_size = sizes_tell(sends, receives);
  std::map<std::uint64_t, LikeMessages::Places> classes;
  for (std::uint32_t i = 0; i < sends.size(); ++i) classes[by_size ? sends[i].bytes : 0].sends.push_back(i);
  for (std::uint32_t i = 0; i < receives.size(); ++i)
    classes[by_size ? receives[i].bytes : 0].receives.push_back(i);
  std::vector partners(receives.size(), kNone);
  for (const auto& [bytes, places] : classes) LikeMessages(sends, receives, places, partners).pair(recorded);
  return partners;
}

}  // namespace rankscope
