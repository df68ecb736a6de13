#include "server/diagnose/last_meeting.h"

namespace rankscope {
namespace {

/// These bound the work for one wait. A step of a large model has a few hundred collectives.
constexpr std::size_t kMostSearchedDependencies = 4096;
constexpr std::size_t kMostSearchedCollectives = 256;
constexpr std::size_t kRecentDependencies = 256;

/// One of the two who may have met.
struct Party {
  Party(Investigation& at, TrackId track, Time until, std::uint32_t earliest)
      : process(at.inquiry.process_of(track)),
        lead(at.deciding_lead(track)),
        team(at.inquiry.team_of(track)) {
    for (const TrackId own : lead.tracks)
      cursors.emplace_back(at.waits, at.inquiry.question, own, until, earliest);
    if (!std::ranges::binary_search(lead.tracks, track))
      cursors.emplace_back(at.waits, at.inquiry.question, track, until, earliest);
  }

  /// Null at the end.
  EarlierDependencies* latest() {
    EarlierDependencies* best = nullptr;
    for (EarlierDependencies& cursor : cursors) {
      if (cursor.current() != nullptr &&
          (best == nullptr || cursor.current()->call.end > best->current()->call.end))
        best = &cursor;
    }
    return best;
  }

  ProcessId process;
  const Lead& lead;
  const Team& team;
  std::vector<EarlierDependencies> cursors;
  std::vector<std::pair<std::uint64_t, Time>> collectives;  ///< Those passed, with their ends.
};

/// When `other` ended its side of a dependency of `own`, if it had one.
std::optional<Time> other_end(Inquiry& inquiry, const Dependency& found, Party& own, const Party& other,
                              bool takes_messages) {
  if (found.kind != Dependency::Kind::collective)
    return only_if(takes_messages && inquiry.process_of(found.partner) == other.process,
                   found.partner_call.end);
  const auto shared =
      std::ranges::find(other.collectives, found.bytes, [](const auto& entry) { return entry.first; });
  if (shared != other.collectives.end()) return shared->second;
  own.collectives.emplace_back(found.bytes, found.call.end);
  return std::nullopt;
}

}  // namespace

Time last_meeting(Investigation& at, const Dependency& dependency, std::uint32_t earliest) {
  Inquiry& inquiry = at.inquiry;
  Party waiter(at, dependency.track, dependency.wait.begin, earliest);
  Party culprit(at, dependency.partner, dependency.partner_call.begin, earliest);
  const auto by_waiter = [&](Time time) {
    return inquiry.clocks.convert(culprit.process, waiter.process, time);
  };
  // Communication that runs beside the work holds neither of them up.
  const auto was_held = [&](const Party& party, Time end) {
    return !party.lead.is_compound() || inquiry.doing_at(party.lead, end - 1).part != Part::useful;
  };
  // A collective makes up for all that its members fell behind since the one before, in messages too.
  const bool takes_messages = dependency.kind != Dependency::Kind::collective;
  Time reached = dependency.wait.begin;
  bool is_exhausted = false;
  for (std::size_t seen = 0;
       seen < kMostSearchedDependencies && waiter.collectives.size() < kMostSearchedCollectives &&
       culprit.collectives.size() < kMostSearchedCollectives;
       ++seen) {
    EarlierDependencies* mine = waiter.latest();
    EarlierDependencies* theirs = culprit.latest();
    is_exhausted = mine == nullptr && theirs == nullptr;
    if (is_exhausted) break;
    const bool is_mine = theirs == nullptr || (mine != nullptr && mine->current()->call.end >=
                                                                      by_waiter(theirs->current()->call.end));
    const Dependency found = *(is_mine ? mine : theirs)->current();
    (is_mine ? mine : theirs)->advance();
    reached = std::min(reached, is_mine ? found.call.end : by_waiter(found.call.end));
    const std::optional<Time> other = is_mine ? other_end(inquiry, found, waiter, culprit, takes_messages)
                                              : other_end(inquiry, found, culprit, waiter, takes_messages);
    // Partners that seldom meet are compared over a stretch that is long beside the wait.
    if (takes_messages && seen >= kRecentDependencies &&
        dependency.wait.begin - reached > 16 * dependency.wait.length())
      return reached;
    if (!other) continue;
    const auto [own_end, their_end] =
        is_mine ? std::pair(found.call.end, *other) : std::pair(*other, found.call.end);
    // One that has waited for the other was level with it, however long the other's call went on.
    const bool was_level =
        (is_mine && found.kind != Dependency::Kind::collective && found.wait.length() > 0) ||
        by_waiter(their_end) - own_end <= dependency.wait.length() / 2;
    if (own_end <= dependency.wait.begin && was_level && was_held(waiter, own_end) &&
        was_held(culprit, their_end))
      return own_end;
  }
  // A thread's times come from the index, whereas a GPU's streams must be read.
  if (!(is_exhausted && earliest == 0) && (waiter.lead.is_compound() || culprit.lead.is_compound()))
    return reached;
  if (waiter.team.record.empty() || culprit.team.record.empty()) return reached;
  return std::min({reached, waiter.team.record.front().begin, by_waiter(culprit.team.record.front().begin)});
}

}  // namespace rankscope
