#include "server/formats/input/candidates.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "common/error.h"
#include "common/text.h"

namespace rankscope {
namespace {

namespace fs = std::filesystem;

bool is_cache(std::string_view name) {
  return name.ends_with(".rankscope") || name.ends_with(".rankscope-cache");
}

bool is_clutter(std::string_view name) {
  return name.starts_with('.') || name.ends_with('~') || name == "__MACOSX" || name == "lost+found" ||
         is_cache(name);
}

/// Empty if the file can be read, or the folder listed and entered.
std::string why_unreadable(const fs::directory_entry& entry) {
  std::error_code ignored;
  const bool is_folder = entry.is_directory(ignored);
  if (access(entry.path().c_str(), is_folder ? R_OK | X_OK : R_OK) != 0)
    return errno == ENOENT ? "it is a link to nothing" : std::generic_category().message(errno);
  return is_folder || entry.is_regular_file(ignored) ? "" : "it is not a regular file";
}

void list_folder(const fs::path& folder, int depth, const std::set<std::string>& known, FolderRest& rest) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (is_clutter(entry.path().filename().native()) || known.contains(entry.path())) continue;
    if (std::string reason = why_unreadable(entry); !reason.empty()) {
      rest.unreadable.push_back({entry.path(), std::move(reason)});
    } else if (!entry.is_directory(ignored)) {
      rest.files.push_back(entry.path());
    } else if (depth > 0) {
      list_folder(entry.path(), depth - 1, known, rest);
    }
  }
}

/// Keeps the first of the paths that lead to one file.
void drop_repeats(std::vector<Candidate>& files) {
  std::set<std::pair<dev_t, ino_t>> seen;
  std::erase_if(files, [&](const Candidate& file) {
    struct stat status {};
    if (stat(file.path.c_str(), &status) != 0) fail_system("read", file.path);
    return !seen.emplace(status.st_dev, status.st_ino).second;
  });
}

}  // namespace

FolderRest rest_of_folders(const std::vector<std::string>& paths, int depth,
                           const std::set<std::string>& known) {
  FolderRest rest;
  std::error_code ignored;
  for (const std::string& path : paths) {
    // A wildcard matches caches too.
    if (fs::is_directory(path, ignored) && !is_cache(path)) list_folder(path, depth, known, rest);
  }
  std::ranges::sort(rest.files, natural_less);
  std::ranges::sort(rest.unreadable, natural_less, &Unreadable::path);
  return rest;
}

std::vector<Candidate> candidate_files(const std::vector<std::string>& paths, int depth) {
  std::vector<Candidate> files;
  std::error_code ignored;
  for (const std::string& path : paths) {
    if (!fs::is_directory(path, ignored)) files.push_back({path, true});
  }
  for (std::string& path : rest_of_folders(paths, depth, {}).files) files.push_back({std::move(path), false});
  std::ranges::stable_sort(files, natural_less, &Candidate::path);
  drop_repeats(files);
  return files;
}

std::vector<std::string> candidate_folders(const std::string& folder) {
  std::vector<std::string> folders;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.is_directory(ignored) && !is_clutter(entry.path().filename().native()) &&
        why_unreadable(entry).empty())
      folders.push_back(entry.path());
  }
  std::ranges::sort(folders, natural_less);
  return folders;
}

}  // namespace rankscope
