#include "server/formats/input/candidates.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "common/error.h"
#include "common/text.h"

namespace rankscope {
namespace {

namespace fs = std::filesystem;

bool is_cache(std::string_view name) {
  return name.ends_with(".rankscope") || name.ends_with(".rankscope-cache");
}

bool is_clutter(std::string_view name) {
  return name.starts_with('.') || name.ends_with('~') || name == "__MACOSX" || is_cache(name);
}

void list_folder(const fs::path& folder, int depth, std::vector<Candidate>& files) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    if (is_clutter(entry.path().filename().native())) continue;
    if (entry.is_directory(ignored)) {
      if (depth > 0) list_folder(entry.path(), depth - 1, files);
    } else if (entry.is_regular_file(ignored) && access(entry.path().c_str(), R_OK) == 0) {
      files.push_back({entry.path(), false});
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

std::vector<Candidate> candidate_files(const std::vector<std::string>& paths, int depth) {
  std::vector<Candidate> files;
  for (const std::string& path : paths) {
    std::error_code ignored;
    if (!fs::is_directory(path, ignored)) {
      files.push_back({path, true});
    } else if (!is_cache(path)) {  // A wildcard matches caches too.
      list_folder(path, depth, files);
    }
  }
  std::ranges::stable_sort(files, natural_less, &Candidate::path);
  drop_repeats(files);
  return files;
}

std::vector<std::string> candidate_folders(const std::string& folder) {
  std::vector<std::string> folders;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.is_directory(ignored) && !is_clutter(entry.path().filename().native()))
      folders.push_back(entry.path());
  }
  std::ranges::sort(folders, natural_less);
  return folders;
}

}  // namespace rankscope
