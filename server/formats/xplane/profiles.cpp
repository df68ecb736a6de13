#include "server/formats/xplane/profiles.h"

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <set>

#include "common/ascii.h"
#include "server/formats/input/candidates.h"
#include "server/formats/input/file_set.h"
#include "server/formats/xplane/survey.h"

namespace rankscope::xplane {
namespace {

namespace fs = std::filesystem;

bool starts_with_plane(InputStream& input, bool /*alone*/) {
  const std::string_view start = input.peek(512);
  const auto head = wire::head_of(start);
  return head && head->tag == wire::delimited(1) && name_of_plane(start.substr(head->size, head->number));
}

std::vector<std::string> profiles_in(const std::string& folder) {
  return select_files({folder}, starts_with_plane).traces;
}

/// Its folders are named by the times of the runs.
std::optional<fs::path> folder_of_runs(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::path& below : {folder / "plugins/profile", folder / "profile", folder}) {
    if (fs::is_directory(below, ignored) &&
        fs::canonical(below, ignored).string().ends_with("/plugins/profile"))
      return below;
  }
  return std::nullopt;
}

/// Each host names its folder by the second in which it has finished, so those of one run may differ.
bool may_be_one_run(const fs::path& earlier, const fs::path& later) {
  constexpr std::time_t kMostSecondsApart = 10;  // As for the recordings of other formats.
  const auto time_of = [](const fs::path& folder) -> std::optional<std::time_t> {
    std::tm parts{};
    if (strptime(folder.filename().c_str(), "%Y_%m_%d_%H_%M_%S", &parts) == nullptr) return std::nullopt;
    return timegm(&parts);
  };
  return time_of(earlier) && time_of(later) && *time_of(later) - *time_of(earlier) <= kMostSecondsApart;
}

/// Adds the folders of the latest run to `chosen`, and the others that hold profiles to `earlier`.
void choose_run(const fs::path& runs, std::vector<std::string>& chosen, std::vector<std::string>& earlier) {
  std::vector<std::string> folders = candidate_folders(runs);
  std::ranges::reverse(folders);
  std::string latest;
  std::set<fs::path> names;
  for (const std::string& folder : folders) {
    const std::vector<std::string> files = profiles_in(folder);
    if (files.empty()) continue;
    if (latest.empty()) latest = folder;
    bool belongs = folder == latest || may_be_one_run(folder, latest);
    for (const fs::path file : files) belongs = names.insert(file.filename()).second && belongs;
    (belongs ? chosen : earlier).push_back(folder);
  }
}

/// From the name of LOGDIR, in LOGDIR/plugins/profile/DATE/HOST.xplane.pb.
std::optional<std::uint32_t> rank_of_log_folder(const fs::path& file) {
  const fs::path plugins = file.parent_path().parent_path().parent_path();
  if (plugins.filename() != "plugins" || rank_in_name(file.filename().string())) return std::nullopt;
  return rank_in_name(plugins.parent_path().filename().string());
}

}  // namespace

Profiles find_profiles(const std::vector<std::string>& paths) {
  Profiles found;
  std::vector<std::string> chosen;
  for (const std::string& path : paths) {
    const std::size_t before = chosen.size();
    if (const auto runs = folder_of_runs(path); runs && profiles_in(path).empty())
      choose_run(*runs, chosen, found.earlier_runs);
    if (chosen.size() == before) chosen.push_back(path);
  }
  FileSet files = select_files(chosen, starts_with_plane);
  if (files.traces.empty()) return {};

  std::set<std::string> stems;
  std::vector<std::optional<std::uint32_t>> ranks;
  for (const std::string& path : files.traces) {
    stems.insert(path.substr(0, path.rfind(".xplane.pb")));
    ranks.push_back(rank_of_log_folder(path));
  }
  // Hosts that share a folder do not share its rank.
  if (std::set(ranks.begin(), ranks.end()).size() < std::max<std::size_t>(ranks.size(), 2)) ranks.clear();
  for (const std::string& path : files.skipped) {
    if (contains(fs::path(path).filename().string(), ".xplane.pb")) {
      found.skipped.push_back(path);
    } else if (path.ends_with("/perfetto_trace.json.gz") ||
               stems.contains(path.substr(0, path.rfind(".trace.json")))) {
      found.derived.push_back(path);
    }
  }
  found.places = places_of(files.traces, ranks);
  found.paths = std::move(files.traces);
  found.sizes = std::move(files.sizes);
  return found;
}

}  // namespace rankscope::xplane
