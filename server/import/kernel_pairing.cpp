#include "server/import/kernel_pairing.h"

#include <algorithm>

#include "common/arithmetic.h"
#include "common/intervals.h"
#include "server/import/rhythm.h"

namespace rankscope {
namespace {

/// The places of a send and of its receive.
struct KernelPair {
  std::ptrdiff_t send;
  std::ptrdiff_t receive;

  std::ptrdiff_t shift() const { return send - receive; }
};
using KernelPairs = std::vector<KernelPair>;

Interval call_of(const SizedEnd& one) { return {one.end.call_begin, one.end.call_end}; }

/// The kernels of one size in two files.
class LikeKernels {
 public:
  /// `offset` is how far the receiver's clock is ahead, if that is known.
  LikeKernels(const RecordedKernels& sender, const RecordedKernels& receiver, const LikeEnds& like,
              std::optional<Time> offset)
      : sender_(sender), receiver_(receiver), offset_(offset) {
    for (const SizedEnd& send : like.sends) sends_.push_back(call_of(send));
    for (const SizedEnd& receive : like.receives) receives_.push_back(on_senders_clock(call_of(receive)));
  }

  KernelPairs pair() const {
    const std::ptrdiff_t surplus = std::ssize(sends_) - std::ssize(receives_);
    const bool begin_alike = sender_.steps.first != 0 && sender_.steps.first == receiver_.steps.first;
    const bool end_alike = sender_.steps.last != 0 && sender_.steps.last == receiver_.steps.last;
    KernelPairs timed = by_time();
    const auto unless_far = [&](const KernelPairs& counted, Time ratio) {
      return !timed.empty() && distance(timed) < distance(counted) / ratio ? timed : counted;
    };
    if (begin_alike && end_alike && surplus == 0)
      return rhythm_contradicts_order() ? timed : unless_far(in_order(0), kTellingSkewRatioForSameSteps);
    if (offset_) return timed;

    // The clocks may be wrong, so times overrule the steps' names only by a wide margin.
    if (begin_alike && !end_alike && (timed.empty() || timed.front().shift() != 0))
      return unless_far(in_order(0), kTellingSkewRatioForSameSteps);
    if (end_alike && !begin_alike && (timed.empty() || timed.back().shift() != surplus))
      return unless_far(in_order(surplus), kTellingSkewRatioForSameSteps);
    if (begin_alike && end_alike && !timed.empty()) {
      const auto [least, most] = std::minmax({std::ptrdiff_t{0}, surplus});
      const auto is_possible = [&, least = least, most = most](KernelPair one) {
        return least <= one.shift() && one.shift() <= most;
      };
      return std::ranges::all_of(timed, is_possible) ? timed : KernelPairs();
    }
    const bool is_unmarked = sender_.steps.first == 0 || receiver_.steps.first == 0;
    const bool ran_together = overlap_of(sender_.recorded, receiver_.recorded).length() >=
                              std::min(sender_.recorded.length(), receiver_.recorded.length()) / 2;
    return is_unmarked && surplus == 0 && ran_together ? unless_far(in_order(0), kTellingSkewRatio) : timed;
  }

 private:
  Interval on_senders_clock(Interval time) const {
    return {time.begin - offset_.value_or(0), time.end - offset_.value_or(0)};
  }
  bool exists(KernelPair one) const {
    return one.send >= 0 && one.send < std::ssize(sends_) && one.receive >= 0 &&
           one.receive < std::ssize(receives_);
  }
  bool is_causal(KernelPair one) const { return sends_[one.send].begin <= receives_[one.receive].end; }

  Time distance(const KernelPairs& pairs) const {
    std::vector<Time> gaps;
    for (const KernelPair one : pairs)
      gaps.push_back(gap_between(sends_[one.send].end, receives_[one.receive].end));
    return median_of(gaps);
  }

  KernelPairs in_order(std::ptrdiff_t shift) const {
    KernelPairs pairs;
    for (std::ptrdiff_t receive = 0; receive < std::ssize(receives_); ++receive) {
      if (exists({receive + shift, receive})) pairs.push_back({receive + shift, receive});
    }
    return pairs;
  }

  /// The pairs in which one waited for the other, for longer than its side's shortest kernel lasts, or which
  /// began and ended at once.
  KernelPairs anchors() const {
    const Time shortest_send = std::ranges::min(sends_, {}, &Interval::length).length();
    const Time shortest_receive = std::ranges::min(receives_, {}, &Interval::length).length();
    const auto meet = [&](Interval send, Interval receive) {
      const Time apart = gap_between(send.end, receive.end);
      if (send.begin - receive.begin > shortest_receive) return apart < send.begin - receive.begin;
      if (receive.begin - send.begin > shortest_send) return end_together(send, receive);
      return end_tightly(send, receive);
    };
    KernelPairs found;
    for (KernelPair next{0, 0}; exists(next);) {
      const Interval send = sends_[next.send];
      const Interval receive = receives_[next.receive];
      if (is_causal(next) && meet(send, receive)) {
        found.push_back({next.send++, next.receive++});
      } else {
        ++(send.end < receive.end ? next.send : next.receive);
      }
    }
    return found;
  }

  /// Kernels lag behind their steps, so two files of the same steps may still differ at both ends.
  bool rhythm_contradicts_order() const {
    if (!offset_) return false;
    const KernelPairs sure = anchors();
    const auto displaced = std::ranges::count_if(sure, [](KernelPair one) { return one.shift() != 0; });
    return 2 * sure.size() >= sends_.size() && displaced > 2;  // One or two may be chance.
  }

  /// Under a wrong clock some kernels meet by chance, but not closely, nor with one shift.
  bool show_true_clocks(const KernelPairs& sure) const {
    if (sure.size() == 1 && std::min(sends_.size(), receives_.size()) > 2) return false;
    std::size_t plain = 0;
    for (std::size_t i = 0; i < sure.size(); ++i) {
      const Interval send = sends_[sure[i].send];
      const Interval receive = receives_[sure[i].receive];
      const bool is_close =
          gap_between(send.end, receive.end) <= std::max(send.length(), receive.length()) / kTightRatio;
      plain += is_close && (i == 0 || sure[i].shift() == sure[i - 1].shift()) ? 1 : 0;
    }
    return is_most(plain, sure.size());
  }

  /// Whether the partners of all that comes before the first pair can lie before their file begins,
  bool explains_front(KernelPair first) const {
    if (first.send > 0) return sends_[first.send - 1].begin <= on_senders_clock(receiver_.recorded).begin;
    return first.receive == 0 || receives_[first.receive - 1].end <= sends_.front().end;
  }
  /// and of all after the last pair, after it ends.
  bool explains_back(KernelPair last) const {
    if (last.receive + 1 < std::ssize(receives_))
      return receives_[last.receive + 1].end >= sender_.recorded.end;
    return last.send + 1 == std::ssize(sends_) || sends_[last.send + 1].end >= receives_.back().begin ||
           sender_.steps.last != receiver_.steps.last || sender_.steps.last == 0;
  }

  /// Those from `first` to `last`, which have one shift, unless one would arrive before it was sent.
  void append(KernelPairs& pairs, KernelPair first, KernelPair last) const {
    const std::size_t before = pairs.size();
    for (KernelPair next = first; next.send <= last.send; ++next.send, ++next.receive) {
      if (!is_causal(next)) return pairs.resize(before);
      pairs.push_back(next);
    }
  }

  /// Order pairs what lies between two anchors, unless something is missing there.
  KernelPairs by_time() const {
    const KernelPairs sure = anchors();
    if (sure.empty() || (!offset_ && !show_true_clocks(sure))) return {};
    const auto moved = [](KernelPair one, std::ptrdiff_t by) {
      return KernelPair{one.send + by, one.receive + by};
    };
    KernelPairs pairs;
    const KernelPair first = moved(sure.front(), -std::min(sure.front().send, sure.front().receive));
    if (explains_front(first)) append(pairs, first, moved(sure.front(), -1));
    for (std::size_t i = 0; i < sure.size(); ++i) {
      if (i > 0 && sure[i - 1].shift() == sure[i].shift())
        append(pairs, moved(sure[i - 1], 1), moved(sure[i], -1));
      pairs.push_back(sure[i]);
    }
    const KernelPair last = in_order(sure.back().shift()).back();
    if (explains_back(last)) append(pairs, moved(sure.back(), 1), last);
    return pairs;
  }

  const RecordedKernels& sender_;
  const RecordedKernels& receiver_;
  std::optional<Time> offset_;
  std::vector<Interval> sends_;
  std::vector<Interval> receives_;
};

struct FilePairing {
  Time distance = 0;  ///< How far apart the ends of a pair usually are, as recorded.
  std::uint32_t sender = 0;
  std::uint32_t receiver = 0;
  KernelPairs pairs;
};

KernelPairs pair_files(const RecordedKernels& sender, const RecordedKernels& receiver) {
  if (sender.run != receiver.run || sender.recorded.begin - kMostSkew > receiver.recorded.end ||
      receiver.recorded.begin - kMostSkew > sender.recorded.end)
    return {};
  const std::optional<Time> offset_of_all = offset_by_waits(sender.ends, receiver.ends);
  KernelPairs pairs;
  for (const LikeEnds& like : split_by_size(sender.ends, receiver.ends)) {
    const std::optional<Time> offset =
        offset_of_all ? offset_of_all : offset_by_waits(like.sends, like.receives);
    for (const auto [send, receive] : LikeKernels(sender, receiver, like, offset).pair())
      pairs.push_back({like.send_places[send], like.receive_places[receive]});
  }
  return pairs;
}

/// Those whose kernels end closest together come first.
std::vector<FilePairing> pair_all_files(std::span<const RecordedKernels> senders,
                                        std::span<const RecordedKernels> receivers) {
  std::vector<FilePairing> pairings;
  for (std::uint32_t sender = 0; sender < senders.size(); ++sender) {
    for (std::uint32_t receiver = 0; receiver < receivers.size(); ++receiver) {
      KernelPairs pairs = pair_files(senders[sender], receivers[receiver]);
      std::vector<Time> gaps;
      for (const auto [send, receive] : pairs)
        gaps.push_back(gap_between(senders[sender].ends[send].end.call_end,
                                   receivers[receiver].ends[receive].end.call_end));
      if (!pairs.empty()) pairings.push_back({median_of(gaps), sender, receiver, std::move(pairs)});
    }
  }
  std::ranges::stable_sort(pairings, {}, &FilePairing::distance);
  return pairings;
}

}  // namespace

std::vector<std::vector<KernelPlace>> pair_kernels(std::span<const RecordedKernels> senders,
                                                   std::span<const RecordedKernels> receivers) {
  std::vector<std::vector<bool>> is_taken;
  for (const RecordedKernels& file : senders) is_taken.emplace_back(file.ends.size());
  std::vector<std::vector<KernelPlace>> partners;
  for (const RecordedKernels& file : receivers) partners.emplace_back(file.ends.size());
  for (const FilePairing& files : pair_all_files(senders, receivers)) {
    const auto is_free = [&](KernelPair one) {
      return !is_taken[files.sender][one.send] && partners[files.receiver][one.receive].file == kNone;
    };
    if (!std::ranges::all_of(files.pairs, is_free)) continue;
    for (const auto [send, receive] : files.pairs) {
      is_taken[files.sender][send] = true;
      partners[files.receiver][receive] = {files.sender, static_cast<std::uint32_t>(send)};
    }
  }
  return partners;
}

}  // namespace rankscope
