#include "server/diagnose/slow_links.h"

#include <bit>

#include "server/diagnose/thresholds.h"

namespace rankscope {
namespace {

struct LinkTimes {
  std::uint64_t count = 0;
  std::uint64_t slow_count = 0;
  bool is_alone = false;  ///< Some slow transfer had a call to itself.
  Time time = 0;          ///< Of the slow ones.
  Time usual = 0;
  Interval range = kEmptyHull;  ///< From their shortest time to their longest.

  /// A slow link is so every time, and by about as much. A process that is not given the core is neither.
  bool is_slow() const {
    return slow_count >= threshold::kRepeats && share_of(slow_count, count) >= threshold::kMost &&
           range.end / threshold::kSlowTransfer <= range.begin;
  }
};

/// A sender, a receiver, and the bits of a size.
using Link = std::tuple<ProcessId, ProcessId, int>;

int size_class(const TimedTransfer& transfer) { return static_cast<int>(std::bit_width(transfer.bytes)); }

/// By size. One slow process slows all calls of its neighbours, so most may be slow, and the quickest fifth
/// is the measure.
std::map<int, Time> quick_times(std::span<const TimedTransfer> transfers) {
  std::map<int, std::vector<Time>> sizes;
  for (const TimedTransfer& transfer : transfers) sizes[size_class(transfer)].push_back(transfer.time);
  std::map<int, Time> quick;
  for (auto& [bits, times] : sizes) {
    const auto fifth = times.begin() + std::ssize(times) / 5;
    std::ranges::nth_element(times, fifth);
    quick[bits] = *fifth;
  }
  return quick;
}

}  // namespace

std::vector<SlowLinks> find_slow_links(std::span<const TimedTransfer> transfers, std::size_t processes,
                                       bool doubts_clocks) {
  const std::map<int, Time> quick = quick_times(transfers);
  std::map<Link, LinkTimes> links;
  for (const TimedTransfer& transfer : transfers) {
    LinkTimes& link = links[{transfer.sender, transfer.receiver, size_class(transfer)}];
    const Time usual = quick.at(size_class(transfer));
    ++link.count;
    if (transfer.time / threshold::kSlowTransfer < usual) continue;
    link = {link.count,
            link.slow_count + 1,
            link.is_alone || !transfer.shares_call,
            link.time + transfer.time,
            link.usual + usual,
            hull_of(link.range, {transfer.time, transfer.time})};
  }
  std::vector<std::pair<Link, LinkTimes>> slow;
  std::map<ProcessId, int> link_counts;
  for (const auto& [link, times] : links) {
    for (const ProcessId end : {std::get<0>(link), std::get<1>(link)}) ++link_counts[end];
    // A message that shares its call with a slow one only looks slow, and then the way back is quick.
    const auto back = links.find({std::get<1>(link), std::get<0>(link), std::get<2>(link)});
    const bool is_mutual = back != links.end() && back->second.is_slow();
    if (times.is_slow() && (is_mutual || (!doubts_clocks && (times.is_alone || back == links.end()))))
      slow.emplace_back(link, times);
  }

  Time all = 0;
  for (const auto& [link, times] : slow) all += times.time - times.usual;
  std::vector<SlowLinks> found;
  Time explained = 0;
  // A few slow processes must account for most slow transfers, and be a minority.
  while (share_of(explained, all) < threshold::kMost) {
    if (slow.empty() || found.size() == std::clamp<std::size_t>(processes / 8, 1, threshold::kFewCulprits))
      return {};
    std::map<ProcessId, SlowLinks> candidates;
    for (const auto& [link, times] : slow) {
      const auto [sender, receiver, bits] = link;
      for (const auto& [own, other] : {std::pair(sender, receiver), std::pair(receiver, sender)}) {
        SlowLinks& candidate = candidates[own];
        candidate.process = own;
        candidate.partners.insert(other);
        candidate.time += times.time;
        candidate.usual += times.usual;
      }
    }
    // A call that sends over a slow link ends late, so what it receives looks slow as well.
    std::map<ProcessId, Time> received;
    for (const auto& [link, times] : slow) received[std::get<1>(link)] += times.time - times.usual;
    std::map<ProcessId, std::set<ProcessId>> senders;
    for (const auto& [link, times] : slow) senders[std::get<1>(link)].insert(std::get<0>(link));
    std::map<ProcessId, Time> covered;
    for (const auto& [process, candidate] : candidates) {
      covered[process] += candidate.time - candidate.usual;
      for (const ProcessId sender : senders[process]) covered[process] += received[sender];
    }
    for (const auto& [link, times] : slow) {
      // The way back is among the candidate's own.
      const auto [sender, receiver, bits] = link;
      if (senders[sender].contains(receiver)) covered[sender] -= times.time - times.usual;
    }
    // Of the two ends of one link, that with other and quick links is not to blame.
    const auto rank_of = [&](const auto& entry) {
      return std::tuple(covered[entry.first], entry.second.time - entry.second.usual,
                        -link_counts[entry.first]);
    };
    const SlowLinks& worst = found.emplace_back(std::ranges::max_element(candidates, {}, rank_of)->second);
    explained += covered[worst.process];
    std::erase_if(slow, [&](const auto& entry) {
      const auto [sender, receiver, bits] = entry.first;
      return sender == worst.process || receiver == worst.process ||
             senders[worst.process].contains(receiver);
    });
  }
  return found;
}

}  // namespace rankscope
