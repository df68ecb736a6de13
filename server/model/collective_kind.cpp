#include "server/model/collective_kind.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "common/ascii.h"

namespace rankscope {
namespace {

struct KindFacts {
  std::string_view name;
  Awaiting awaiting = Awaiting::uncertain;
};

constexpr auto kKindFacts = std::to_array<KindFacts>({
    {"barrier", Awaiting::all_for_all},
    {"bcast", Awaiting::all_for_root},
    {"gather", Awaiting::root_for_all},
    {"gatherv", Awaiting::root_for_all},
    {"scatter", Awaiting::all_for_root},
    {"scatterv", Awaiting::all_for_root},
    {"allgather", Awaiting::all_for_all},
    {"allgatherv"},
    {"alltoall", Awaiting::all_for_all},
    {"alltoallv"},
    {"alltoallw"},
    {"allreduce", Awaiting::all_for_all},
    {"reduce", Awaiting::root_for_all},
    {"reduce_scatter", Awaiting::all_for_all},
    {"scan"},
    {"exscan"},
    {"reduce_scatter_block", Awaiting::all_for_all},
    {"create_handle"},
    {"destroy_handle"},
    {"allocate"},
    {"deallocate"},
    {"create_handle_and_allocate"},
    {"destroy_handle_and_deallocate"},
    {"neighbour"},
    {"other"},
});
static_assert(kKindFacts.size() == static_cast<std::size_t>(CollectiveKind::other) + 1);

/// A later release may have stored a kind that this one does not know.
const KindFacts& facts_of(CollectiveKind kind) {
  return kKindFacts[static_cast<std::size_t>(std::min(kind, CollectiveKind::other))];
}

}  // namespace

std::string_view name_of(CollectiveKind kind) { return facts_of(kind).name; }

Awaiting awaiting_in(CollectiveKind kind) { return facts_of(kind).awaiting; }

CollectiveKind plain_kind(CollectiveKind kind) {
  using enum CollectiveKind;
  if (kind == gatherv) return gather;
  if (kind == scatterv) return scatter;
  if (kind == allgatherv) return allgather;
  if (kind == alltoallv || kind == alltoallw) return alltoall;
  return kind == reduce_scatter_block ? reduce_scatter : kind;
}

std::string bare_name(std::string_view function) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)";
  std::size_t end = function.find_first_of("(<");
  while (end != std::string_view::npos && function.substr(end).starts_with(kAnonymous))
    end = function.find_first_of("(<", end + 1);
  return std::string(function.substr(0, end));
}

CollectiveKind collective_kind_in(std::string_view name) {
  using enum CollectiveKind;
  // Spellings that hold others come first.
  constexpr std::pair<std::string_view, CollectiveKind> kSpellings[] = {
      {"neighbor", neighbour},
      {"barrier", barrier},
      {"allreduce", allreduce},
      {"crossdevicereduce", allreduce},
      {"reducescatterblock", reduce_scatter_block},
      {"reducescatter", reduce_scatter},
      {"allgatherv", allgatherv},
      {"allgather", allgather},
      {"alltoallv", alltoallv},
      {"alltoallw", alltoallw},
      {"alltoall", alltoall},
      {"bcast", bcast},
      {"broadcast", bcast},
      {"scatterv", scatterv},
      {"scatter", scatter},
      {"gatherv", gatherv},
      {"gather", gather},
      {"reduce", reduce},
      {"exscan", exscan},
      {"scan", scan},
  };
  const std::string letters = letters_of(bare_name(name));
  const auto* found =
      std::ranges::find_if(kSpellings, [&](auto one) { return contains(letters, one.first); });
  return found == std::end(kSpellings) ? other : found->second;
}

}  // namespace rankscope
