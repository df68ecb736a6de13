#include "server/import/shard_collectives.h"

#include <map>
#include <set>
#include <unordered_map>

#include "server/import/collective_matcher.h"
#include "server/import/open_links.h"

namespace rankscope {
namespace {

/// Whose calls form one series.
struct SeriesKey {
  std::uint64_t communicator;
  Grouping grouping;
  std::uint32_t run;
  ProcessId process;
  std::uint32_t part;
  std::uint32_t device;

  auto group() const { return std::tie(communicator, grouping, run); }
  auto operator<=>(const SeriesKey&) const = default;
};

struct SeriesHash {
  std::size_t operator()(const SeriesKey& key) const noexcept {
    return pair_key(key.communicator + key.device, std::uint64_t{key.part} << 32 | key.process);
  }
};

/// A call with the number of its series, or of its collective within its group.
struct NumberedPiece {
  std::uint32_t number;
  CollectivePiece piece;

  std::int64_t sort_key() const { return number; }
  bool operator<(const NumberedPiece& other) const {
    return std::tie(number, piece.member, piece) < std::tie(other.number, other.piece.member, other.piece);
  }
};

bool has_repeated_rank(const SpillPlan& plan) {
  std::set<std::pair<std::uint32_t, std::uint32_t>> seen;
  return std::ranges::any_of(plan.parts, [&](const PartPlan& part) {
    return part.rank != kNone && !part.is_left_out && !seen.emplace(part.run, part.rank).second;
  });
}

/// Calls `visit(key, piece)`.
template <class Visit>
void for_each_loose_piece(const ShardWork& shard, Visit visit) {
  shard.for_each<LoosePiece>([&](const LoosePiece& loose, std::uint32_t part) {
    const CollectiveMember& member = loose.piece.member;
    visit(SeriesKey{loose.piece.communicator, loose.grouping, shard.plan.parts[part].run, member.process,
                    part, member.track == kNone ? kNone : shard.draft.track(member.track).device},
          loose.piece);
  });
}

/// By group, and within each in the order that the matcher asks for.
std::vector<SeriesKey> list_series(const ShardWork& shard) {
  std::unordered_map<SeriesKey, std::uint64_t, SeriesHash> times;
  for_each_loose_piece(shard, [&](const SeriesKey& key, const CollectivePiece& piece) {
    times[key] += piece.member.end - piece.member.begin;
  });
  if (times.empty()) return {};
  const bool ranks_repeat = has_repeated_rank(shard.plan);
  std::vector<SeriesKey> keys;
  keys.reserve(times.size());
  for (const auto& [key, time] : times) keys.push_back(key);
  std::ranges::sort(keys, {}, [&](const SeriesKey& key) {
    const bool goes_by_rank = ranks_repeat || key.grouping == Grouping::declared;
    return std::tuple(key.group(), goes_by_rank ? shard.plan.parts[key.part].rank : times.at(key), key);
  });
  return keys;
}

/// Gives each loose piece the communicator and sequence of its collective.
void match_loose_pieces(ShardWork& shard, ExternalSorter<CollectivePiece>& matched) {
  const std::vector<SeriesKey> keys = list_series(shard);
  std::unordered_map<SeriesKey, std::uint32_t, SeriesHash> places;
  for (const SeriesKey& key : keys) places.emplace(key, places.size());
  ExternalSorter<NumberedPiece> loose(shard.space);
  for_each_loose_piece(shard, [&](const SeriesKey& key, const CollectivePiece& piece) {
    loose.add({places.at(key), piece});
  });

  ExternalSorter<NumberedPiece> numbered(shard.space);
  std::vector<CollectivePiece> pieces;
  std::map<std::uint64_t, std::uint32_t> earlier_teams;  // By communicator, those of other runs.
  for (const NumberedPiece* next = loose.next(); next != nullptr; numbered.clear()) {
    const SeriesKey& group = keys[next->number];
    CollectiveMatcher matcher(group.grouping);
    for (; next != nullptr && keys[next->number].group() == group.group(); pieces.clear()) {
      shard.worker.check();
      const std::uint32_t place = next->number;
      const std::uint32_t part = keys[place].part;
      Series series{.steps = shard.plan.parts[part].steps};
      for (; next != nullptr && next->number == place; next = loose.next()) {
        const CollectivePiece& piece = pieces.emplace_back(next->piece);
        series.calls.push_back(
            {{piece.member.begin, piece.member.end}, piece.kind, piece.member.bytes_sent, piece.sequence});
      }
      for (std::size_t i = 0;
           const std::uint32_t number : matcher.add(series, shard.plan.parts[part].rank, part))
        numbered.add({number, pieces[i++]});
    }
    const CollectiveMatcher::Outcome outcome = matcher.finish();
    (group.grouping == Grouping::declared ? shard.outcome.incomplete_collectives
                                          : shard.outcome.ungrouped_collectives)
        .add({outcome.incomplete, outcome.first_incomplete});
    const std::uint32_t first_team = earlier_teams[group.communicator];
    earlier_teams[group.communicator] += outcome.teams;
    while (const NumberedPiece* sorted = numbered.next()) {
      CollectivePiece piece = sorted->piece;
      piece.communicator += first_team + outcome.identities[sorted->number].team;
      piece.sequence = outcome.identities[sorted->number].sequence;
      matched.add(piece);
    }
  }
}

/// kNone unless the times leave no doubt. `members` are ordered by begin.
ProcessId infer_root(CollectiveKind kind, std::span<const CollectiveMember> members) {
  if (members.size() < 2) return kNone;
  if (awaiting_in(kind) == Awaiting::all_for_root) {
    // The root has entered before anybody leaves. Of several such, it is the one that the others waited for.
    const Time first_exit = std::ranges::min(members, {}, &CollectiveMember::end).end;
    const auto last = std::prev(std::ranges::upper_bound(members, first_exit, {}, &CollectiveMember::begin));
    const bool stands_out =
        last == members.begin() || last->begin - std::prev(last)->begin > first_exit - last->begin;
    return stands_out ? last->process : kNone;
  }
  if (awaiting_in(kind) != Awaiting::root_for_all) return kNone;
  // The root alone stays until the last has entered.
  const Time last_entry = members.back().begin;
  const auto stays = [&](const CollectiveMember& member) { return member.end >= last_entry; };
  const auto earlier = members.first(members.size() - 1);
  if (std::ranges::count_if(earlier, stays) != 1) return kNone;
  const CollectiveMember& root = *std::ranges::find_if(earlier, stays);
  return last_entry - root.begin > root.end - last_entry ? root.process : kNone;
}

}  // namespace

void write_collectives(ShardWork& shard) {
  ExternalSorter<CollectivePiece> pieces(shard.space);
  shard.for_each<CollectivePiece>(
      [&](const CollectivePiece& piece, std::uint32_t /*part*/) { pieces.add(piece); });
  match_loose_pieces(shard, pieces);

  ExternalSorter<Collective> collectives(shard.space);
  std::vector<CollectiveMember> members;
  RecordEncoder<CollectiveMember> encoder;
  for (const CollectivePiece* piece = pieces.next(); piece != nullptr; members.clear(), encoder.clear()) {
    Collective whole{piece->member.begin, piece->member.end,        piece->communicator,
                     piece->sequence,     piece->communicator_name, piece->kind};
    const auto has_its_number = [&] {
      return piece != nullptr && piece->communicator == whole.communicator &&
             piece->sequence == whole.sequence;
    };
    for (; has_its_number() && piece->kind == whole.kind; piece = pieces.next()) {
      encoder.add(members.emplace_back(piece->member));
      whole.end = std::max(whole.end, piece->member.end);
      whole.root = std::min(whole.root, piece->root);
      whole.bytes += piece->member.bytes_sent;
    }
    if (has_its_number()) shard.outcome.incomplete_collectives.add({1, whole.begin});
    if (whole.root == kNone) whole.root = infer_root(whole.kind, members);
    const Extent extent = shard.file.append(encoder.bytes());
    whole.member_count = static_cast<std::uint32_t>(members.size());
    whole.members_file = shard.file.number();
    whole.members_offset = extent.offset;
    whole.members_size = extent.size;
    collectives.add(whole);
  }
  shard.record.collectives =
      shard.write_table(collectives, shard.outcome.others, shard.outcome.counts.collectives);
}

}  // namespace rankscope
