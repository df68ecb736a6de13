#include "server/import/shard_collectives.h"

#include <functional>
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

/// A call with the number of its series.
struct SeriesPiece {
  std::uint32_t number;
  CollectivePiece piece;

  std::int64_t sort_key() const { return number; }
  bool operator<(const SeriesPiece& other) const {
    if (number != other.number) return number < other.number;
    if (piece.member.begin != other.piece.member.begin) return piece.member.begin < other.piece.member.begin;
    return std::tie(piece.member, piece) < std::tie(other.piece.member, other.piece);
  }
};

/// A call with a number that all members of its collective have, and few others.
struct NumberedPiece {
  std::uint32_t number;
  CollectivePiece piece;

  std::int64_t sort_key() const { return number; }
  bool operator<(const NumberedPiece& other) const {
    if (number != other.number) return number < other.number;
    const CollectivePiece& more = other.piece;
    const bool meet =
        piece.communicator == more.communicator && piece.sequence == more.sequence && piece.kind == more.kind;
    return meet && piece.member.begin != more.member.begin ? piece.member.begin < more.member.begin
                                                           : piece < more;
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

/// Writes the members of the collectives that `pieces` make up, and passes those on to `add`.
void join_pieces(ShardWork& shard, ExternalSorter<NumberedPiece>& pieces,
                 const std::function<void(std::uint32_t number, Collective&)>& add) {
  std::vector<CollectiveMember> members;
  RecordEncoder<CollectiveMember> encoder;
  for (const NumberedPiece* next = pieces.next(); next != nullptr; members.clear(), encoder.clear()) {
    const auto [number, first] = *next;
    Collective whole{first.member.begin, first.member.end,        first.communicator,
                     first.sequence,     first.communicator_name, first.kind};
    const auto has_its_number = [&, own = number] {
      return next != nullptr && next->number == own && next->piece.communicator == whole.communicator &&
             next->piece.sequence == whole.sequence;
    };
    for (; has_its_number() && next->piece.kind == whole.kind; next = pieces.next()) {
      const CollectivePiece& piece = next->piece;
      encoder.add(members.emplace_back(piece.member));
      whole.end = std::max(whole.end, piece.member.end);
      whole.root = std::min(whole.root, piece.root);
      whole.bytes += piece.member.bytes_sent;
    }
    if (has_its_number()) shard.outcome.incomplete_collectives.add({1, whole.begin});
    if (whole.root == kNone) whole.root = infer_root(whole.kind, members);
    const Extent extent = shard.file.append(encoder.bytes());
    whole.member_count = static_cast<std::uint32_t>(members.size());
    whole.members_file = shard.file.number();
    whole.members_offset = extent.offset;
    whole.members_size = extent.size;
    add(number, whole);
  }
  pieces.clear();
}

/// Finds the collectives of the loose pieces.
void match_loose_pieces(ShardWork& shard, ExternalSorter<Collective>& collectives) {
  const std::vector<SeriesKey> keys = list_series(shard);
  std::unordered_map<SeriesKey, std::uint32_t, SeriesHash> places;
  for (const SeriesKey& key : keys) places.emplace(key, places.size());
  ExternalSorter<SeriesPiece> loose(shard.space);
  for_each_loose_piece(shard, [&](const SeriesKey& key, const CollectivePiece& piece) {
    loose.add({places.at(key), piece});
  });

  ExternalSorter<NumberedPiece> numbered(shard.space);
  std::vector<CollectivePiece> pieces;
  std::map<std::uint64_t, std::uint32_t> earlier_teams;  // By communicator, those of other runs.
  for (const SeriesPiece* next = loose.next(); next != nullptr;) {
    const SeriesKey& group = keys[next->number];
    CollectiveMatcher matcher(group.grouping);
    for (; next != nullptr && keys[next->number].group() == group.group(); pieces.clear()) {
      shard.worker.check();
      const std::uint32_t place = next->number;
      const std::uint32_t part = keys[place].part;
      Series series{.steps = shard.plan.parts[part].steps};
      for (; next != nullptr && next->number == place; next = loose.next()) {
        CollectivePiece& piece = pieces.emplace_back(next->piece);
        series.calls.push_back({{piece.member.begin, piece.member.end},
                                piece.kind,
                                piece.member.bytes_sent,
                                std::exchange(piece.sequence, 0)});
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
    if (!outcome.leaders.empty()) {
      ExternalSorter<NumberedPiece> led(shard.space);
      while (const NumberedPiece* one = numbered.next()) led.add({outcome.leaders[one->number], one->piece});
      numbered = std::move(led);
    }
    join_pieces(shard, numbered, [&](std::uint32_t number, Collective& whole) {
      whole.communicator += first_team + outcome.identities[number].team;
      whole.sequence = outcome.identities[number].sequence;
      collectives.add(whole);
    });
  }
}

}  // namespace

void write_collectives(ShardWork& shard) {
  ExternalSorter<Collective> collectives(shard.space);
  ExternalSorter<NumberedPiece> pieces(shard.space);
  shard.for_each<CollectivePiece>([&](const CollectivePiece& piece, std::uint32_t /*part*/) {
    pieces.add({static_cast<std::uint32_t>(pair_key(0, piece.communicator) + piece.sequence), piece});
  });
  join_pieces(shard, pieces,
              [&](std::uint32_t /*number*/, const Collective& whole) { collectives.add(whole); });
  match_loose_pieces(shard, collectives);
  shard.record.collectives =
      shard.write_table(collectives, shard.outcome.others, shard.outcome.counts.collectives);
}

}  // namespace rankscope
