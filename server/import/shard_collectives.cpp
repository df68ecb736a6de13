#include "server/import/shard_collectives.h"

#include <map>
#include <set>

#include "server/import/collective_matcher.h"

namespace rankscope {
namespace {

/// A call that has yet to find its partners, with what tells whose series it belongs to.
struct SeriesPiece {
  CollectivePiece piece;
  Grouping grouping;
  std::uint32_t run;
  std::uint64_t turn;  ///< The order in which the matcher takes the members.
  std::uint32_t part;
  std::uint32_t device;

  auto group() const { return std::tie(piece.communicator, grouping, run); }
  auto series() const { return std::tuple_cat(group(), std::tie(turn, piece.member.process, part, device)); }
  bool operator<(const SeriesPiece& other) const {
    return series() != other.series()
               ? series() < other.series()
               : std::tie(piece.member, piece) < std::tie(other.piece.member, other.piece);
  }
};

void translate(CollectivePiece& piece, const SpillOrigin& origin) {
  origin.move(piece.member.begin);
  origin.move(piece.member.end);
  origin.numbers.place(piece.member.process, piece.member.track);
  piece.member.function = Translation::look_up(origin.numbers.functions, piece.member.function);
  piece.root = Translation::look_up(origin.numbers.processes, piece.root);
  origin.translate_text(piece.communicator_name);
}

bool has_repeated_rank(const SpillPlan& plan) {
  std::set<std::pair<std::uint32_t, std::uint32_t>> seen;
  return std::ranges::any_of(plan.parts, [&](const PartPlan& part) {
    return part.rank != kNone && !part.is_left_out && !seen.emplace(part.run, part.rank).second;
  });
}

/// By process, its time in collectives whose group is not recorded. Empty where members must come by rank.
std::map<ProcessId, std::uint64_t> times_in_unnamed_groups(const ShardWork& shard) {
  std::map<ProcessId, std::uint64_t> times;
  shard.for_each_spilled<LoosePiece>([&](LoosePiece& spilled, const SpillOrigin& origin) {
    if (spilled.grouping == Grouping::declared) return;
    CollectiveMember& member = spilled.piece.member;
    origin.numbers.place(member.process, member.track);
    times[member.process] += member.end - member.begin;
  });
  if (!times.empty() && has_repeated_rank(shard.plan)) times.clear();
  return times;
}

/// Gives each loose piece the communicator and sequence of its collective.
void match_loose_pieces(ShardWork& shard, ExternalSorter<CollectivePiece>& matched) {
  ExternalSorter<SeriesPiece> loose(shard.space);
  const std::map<ProcessId, std::uint64_t> times = times_in_unnamed_groups(shard);
  shard.for_each_spilled<LoosePiece>([&](LoosePiece& spilled, const SpillOrigin& origin) {
    translate(spilled.piece, origin);
    const TrackId track = spilled.piece.member.track;
    const PartPlan& part = shard.plan.parts[origin.part];
    const bool goes_by_rank = spilled.grouping == Grouping::declared || times.empty();
    loose.add({spilled.piece, spilled.grouping, part.run,
               goes_by_rank ? part.rank : times.at(spilled.piece.member.process), origin.part,
               track == kNone ? kNone : shard.draft.track(track).device});
  });
  ExternalSorter<CollectivePiece> numbered(shard.space);
  std::vector<CollectivePiece> pieces;
  std::map<std::uint64_t, std::uint32_t> earlier_teams;  // By communicator, those of other runs.
  for (const SeriesPiece* next = loose.next(); next != nullptr; numbered.clear()) {
    const SeriesPiece group = *next;
    CollectiveMatcher matcher(group.grouping);
    for (; next != nullptr && next->group() == group.group(); pieces.clear()) {
      shard.worker.check();
      const SeriesPiece first = *next;
      Series series{.steps = shard.plan.parts[first.part].steps};
      for (; next != nullptr && next->series() == first.series(); next = loose.next()) {
        const CollectivePiece& piece = pieces.emplace_back(next->piece);
        series.calls.push_back(
            {{piece.member.begin, piece.member.end}, piece.kind, piece.member.bytes_sent, piece.sequence});
      }
      for (std::size_t i = 0;
           const std::uint32_t number : matcher.add(series, shard.plan.parts[first.part].rank, first.part)) {
        pieces[i].sequence = number;
        numbered.add(pieces[i++]);
      }
    }
    const CollectiveMatcher::Outcome outcome = matcher.finish();
    (group.grouping == Grouping::declared ? shard.outcome.incomplete_collectives
                                          : shard.outcome.ungrouped_collectives)
        .add({outcome.incomplete, outcome.first_incomplete});
    while (const CollectivePiece* sorted = numbered.next()) {
      CollectivePiece piece = *sorted;
      piece.communicator +=
          earlier_teams[group.piece.communicator] + outcome.identities[sorted->sequence].team;
      piece.sequence = outcome.identities[sorted->sequence].sequence;
      matched.add(piece);
    }
    earlier_teams[group.piece.communicator] += outcome.teams;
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
  shard.for_each_spilled<CollectivePiece>([&](CollectivePiece& piece, const SpillOrigin& origin) {
    translate(piece, origin);
    pieces.add(piece);
  });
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
