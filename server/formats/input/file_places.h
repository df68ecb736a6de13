#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

/// Which rank a file is of, for the formats whose processes each write a file of their own.
namespace rankscope {

/// Where a file stands among those of its trace.
struct FilePlace {
  std::size_t index = 0;
  std::string name;  ///< With its folder's, if the files lie in several.
  std::string host;  ///< Left for its reader to fill in.
  std::optional<std::uint32_t> rank;
  std::uint32_t recording = 0;  ///< How many files of the same rank precede it.
  bool alone = true;

  auto fields() { return std::tie(index, name, host, rank, recording, alone); }
};

/// The N of "rank-N", "rank_N" or "rankN", in any letter case.
std::optional<std::uint32_t> rank_in_name(std::string_view name);

/// One place for each of `paths`. A file's rank is the one that it declares, else the one in its name, else,
/// if the files lie in several folders, the one in its folder's name. `declared` is empty, or parallel to
/// `paths`.
std::vector<FilePlace> places_of(const std::vector<std::string>& paths,
                                 const std::vector<std::optional<std::uint32_t>>& declared = {});

/// For files that were found below the folder that the user named. Throws unless they lie in one folder or
/// each is of a different rank, since they may be of several runs.
void require_one_run(const std::vector<std::string>& paths, const std::vector<FilePlace>& places);

}  // namespace rankscope
