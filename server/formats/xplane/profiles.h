#pragma once

#include <string>
#include <vector>

#include "server/formats/input/file_places.h"

namespace rankscope::xplane {

/// The profiles of one run.
struct Profiles {
  std::vector<std::string> paths;
  std::vector<std::uint64_t> sizes;
  std::vector<FilePlace> places;
  std::vector<std::string> derived;       ///< What the profiler has made of them, such as HOST.trace.json.gz.
  std::vector<std::string> skipped;       ///< Named as profiles, but none, or repeats of one.
  std::vector<std::string> earlier_runs;  ///< Folders.

  auto fields() { return std::tie(paths, sizes, places, derived, skipped, earlier_runs); }
};

/// A folder stands for the profiles in it, or else for those of the latest run in its plugins/profile.
Profiles find_profiles(const std::vector<std::string>& paths);

}  // namespace rankscope::xplane
