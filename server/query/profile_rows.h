#pragma once

#include <array>

#include "server/query/scoped_totals.h"

/// The rows of profiles, which tell the host from the GPU and work from annotations.
namespace rankscope {

/// Stands where the category of a row of annotations would.
inline constexpr std::string_view kAnnotationCategory = "annotation";

struct ProfileRow {
  std::uint32_t id = 0;               ///< A function, a context or a category.
  bool is_annotation = false;         ///< Only where they are apart.
  std::array<ProfileEntry, 2> sides;  ///< By Side.
  Time annotation = 0;                ///< The part of the exclusive time that is no work.

  ProfileEntry whole() const {
    ProfileEntry sum = sides[0];
    sum.add(sides[1]);
    return sum;
  }
};

enum class RowsOf : std::uint8_t { functions, contexts, categories };

/// What a profile is of. On a GPU's tracks "under" means "launched under", if the trace records launches.
/// Packable.
struct ProfilePlan {
  TimeScope scope;
  FunctionSet shown;  ///< For rows of functions.
  bool annotations_apart = false;

  auto fields() { return std::tie(scope, shown, annotations_apart); }
};

/// For all these tracks together, by id, with those of annotations last.
std::vector<ProfileRow> profile_rows(Executor& executor, const Trace& trace, std::span<const TrackId> tracks,
                                     const ProfilePlan& plan, RowsOf kind);
/// The same for functions, but it may leave out those that are not among the first `count` by exclusive time,
/// then inclusive time, then id, with annotations last.
std::vector<ProfileRow> costliest_functions(Executor& executor, const Trace& trace,
                                            std::span<const TrackId> tracks, const ProfilePlan& plan,
                                            std::uint64_t count);
/// The functions of each of these tracks.
std::vector<std::vector<ProfileRow>> profile_rows_by_track(Query& query, const std::vector<TrackId>& tracks,
                                                           const ProfilePlan& plan);
/// Sorts as `profile_rows` does, and adds up those that are one row.
void add_up(std::vector<ProfileRow>& rows);

}  // namespace rankscope
