#include "server/formats/input/file_places.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "common/ascii.h"
#include "common/error.h"
#include "server/formats/input/numbers.h"

namespace rankscope {
namespace {

std::filesystem::path folder_of(const std::string& path) { return std::filesystem::path(path).parent_path(); }

bool in_one_folder(const std::vector<std::string>& paths) {
  return std::ranges::all_of(paths,
                             [&](const std::string& path) { return folder_of(path) == folder_of(paths[0]); });
}

}  // namespace

std::optional<std::uint32_t> rank_in_name(std::string_view name) {
  const std::string lower = lower_case(name);
  for (std::size_t at = lower.find("rank"); at != std::string::npos; at = lower.find("rank", at + 1)) {
    std::string_view rest = std::string_view(lower).substr(at + 4);
    if (rest.starts_with('-') || rest.starts_with('_')) rest.remove_prefix(1);
    const auto rank = parse_integer(take_digits(rest));
    if (rank && *rank <= INT32_MAX) return *rank;
  }
  return std::nullopt;
}

std::vector<FilePlace> places_of(const std::vector<std::string>& paths,
                                 const std::vector<std::optional<std::uint32_t>>& declared) {
  const bool one_folder = in_one_folder(paths);
  std::vector<FilePlace> places;
  std::map<std::uint32_t, std::uint32_t> files_of_rank;
  for (const std::string& path : paths) {
    FilePlace place{
        .index = places.size(), .name = std::filesystem::path(path).filename(), .alone = paths.size() == 1};
    if (!declared.empty()) place.rank = declared[place.index];
    if (!place.rank) place.rank = rank_in_name(place.name);
    if (!one_folder) place.name = folder_of(path).filename() / place.name;
    if (!place.rank) place.rank = rank_in_name(place.name);
    if (place.rank) place.recording = files_of_rank[*place.rank]++;
    places.push_back(std::move(place));
  }
  return places;
}

void require_one_run(const std::vector<std::string>& paths, const std::vector<FilePlace>& places) {
  if (in_one_folder(paths)) return;
  if (std::ranges::all_of(places, [](const FilePlace& place) { return place.rank && place.recording == 0; }))
    return;
  fail(ErrorCode::bad_request,
       "there are traces in several folders, such as {} and {}; name one folder, or all files of the run",
       paths.front(), paths.back());
}

}  // namespace rankscope
