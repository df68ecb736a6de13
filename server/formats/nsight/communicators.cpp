#include "server/formats/nsight/communicators.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/ascii.h"

namespace rankscope::nsight {
namespace {

using database::as_rank;

enum CommunicatorColumn : std::uint8_t {
  kRank,
  kCreated,
  kId,
  kParent,
  kOwnRank,
  kSize,
  kGroupRoot,
  kNumberAtRoot,
  kMembers,
  kUid
};

/// Negative numbers, and what is no rank, become absent.
std::vector<std::optional<std::uint32_t>> ranks_listed_in(std::string_view text) {
  std::vector<std::optional<std::uint32_t>> ranks;
  for (bool is_negative = false; !text.empty();) {
    if (is_digit(text.front())) {
      const auto rank = as_rank(number_from<std::int64_t>(take_digits(text)));
      ranks.push_back(is_negative ? std::nullopt : rank);
    } else {
      is_negative = text.front() == '-';
      text.remove_prefix(1);
    }
  }
  return ranks;
}

/// The list has, for each rank of the job, its rank in the communicator. It counts only if it names each
/// member once, and agrees with what this process says of itself.
std::vector<std::uint32_t> members_listed_in(std::string_view text, const Communicator& own,
                                             std::uint32_t rank) {
  const auto listed = ranks_listed_in(text);
  if (listed.size() < own.size || rank >= listed.size() || listed[rank] != own.own_rank) return {};
  std::vector<std::uint32_t> members(own.size, kNone);
  for (std::uint32_t i = 0; i < listed.size(); ++i) {
    const std::optional<std::uint32_t> member = listed[i];
    if (member && (*member >= own.size || std::exchange(members[*member], i) != kNone)) return {};
  }
  return std::ranges::count(members, kNone) == 0 ? members : std::vector<std::uint32_t>();
}

/// MPI_COMM_WORLD and MPI_COMM_SELF have no parent.
bool is_predefined(const Row& row) { return row.integer(kParent).value_or(0) == 0; }

}  // namespace

std::optional<std::uint32_t> Communicator::rank_in_job(std::optional<std::int64_t> member) const {
  if (!member || *member < 0 || *member >= size) return std::nullopt;
  if (keeps_ranks) return *member;
  return members.empty() ? std::nullopt : std::optional(members[*member]);
}

Communicators::Communicators(Export& file) {
  const bool by_uid = file.database.has_column("MPI_P2P_EVENTS", "commUid") ||
                      file.database.has_column("MPI_COLLECTIVES_EVENTS", "commUid");
  id_column_ = by_uid ? "commUid" : "commHandle";
  const Columns columns{"rank", "timestamp", id_column_,     "parentHandle", "localRank",
                        "size", "groupRoot", "groupRootUid", "members",      "commUid"};
  file.database.for_each("MPI_COMMUNICATORS", columns, [&](const Row& row) {
    if (is_predefined(row)) ranks_in_job_ = std::max(ranks_in_job_, as_rank(row.integer(kSize)));
  });
  file.database.for_each("MPI_COMMUNICATORS", columns, [&](const Row& row) { add(row, file.sink); });
}

void Communicators::add(const Row& row, TraceSink& sink) {
  const auto rank = as_rank(row.integer(kRank));
  const auto own_rank = as_rank(row.integer(kOwnRank));
  const auto size = as_rank(row.integer(kSize));
  if (!rank || !own_rank || !size) return;
  auto& entry = known_[{*rank, row.integer(kId).value_or(0), row.integer(kCreated).value_or(0)}];
  // If this process has its rank in the job, so has any peer that comes to the same conclusion. The others
  // report no messages, so none is paired wrongly.
  Communicator own{
      .size = *size, .own_rank = *own_rank, .keeps_ranks = size == ranks_in_job_ && own_rank == rank};
  own.members = *size == 1 ? std::vector{*rank} : members_listed_in(row.text(kMembers), own, *rank);
  if (!own.members.empty()) own.keeps_ranks = false;
  std::string name;
  if (is_predefined(row) && size == ranks_in_job_ && own_rank == rank) {
    name = "MPI_COMM_WORLD";
  } else if (*size == 1) {
    name = fmt::format("rank {} alone", *rank);
  } else if (const auto root = row.integer(kGroupRoot)) {
    name = fmt::format("communicator {} of rank {}", row.integer(kNumberAtRoot).value_or(0), *root);
  } else if (const auto uid = row.integer(kUid)) {
    name = fmt::format("communicator {}", *uid);
  } else {
    return;
  }
  own.number = link_key(name).low;
  own.name = sink.text(name);
  entry = std::move(own);
}

const Communicator* Communicators::find(std::optional<std::uint32_t> rank, std::optional<std::int64_t> id,
                                        Time time) const {
  if (!rank || !id) return nullptr;
  const auto has_id = [&](auto entry) {
    return entry != known_.end() && std::get<0>(entry->first) == *rank && std::get<1>(entry->first) == *id;
  };
  auto found = known_.upper_bound({*rank, *id, time});
  if (found != known_.begin() && has_id(std::prev(found))) --found;
  if (!has_id(found)) return nullptr;
  const std::optional<Communicator>& communicator = found->second;
  return communicator ? &*communicator : nullptr;
}

}  // namespace rankscope::nsight
