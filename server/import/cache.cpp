#include "server/import/cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "common/error.h"
#include "common/staging.h"
#include "common/system.h"
#include "common/version.h"
#include "server/base/pack.h"
#include "server/import/source.h"
#include "server/store/layout.h"

namespace rankscope {
namespace {

using Path = std::filesystem::path;

constexpr std::string_view kCacheSuffix = ".rankscope";
constexpr std::string_view kBesideTrace = ".rankscope-cache";
/// Backup programs know this file and its first line, and pass its folder over.
constexpr std::string_view kCacheTagFile = "CACHEDIR.TAG";

Path user_cache_root() {
  const char* xdg = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (xdg != nullptr && *xdg == '/') return Path(xdg) / "rankscope";
  return home != nullptr && *home == '/' ? Path(home) / ".cache" / "rankscope" : Path();
}

/// The folders that a trace's cache may lie in, the preferred first.
std::vector<Path> cache_roots(const std::vector<std::string>& paths, const std::string& cache_dir) {
  if (!cache_dir.empty()) return {std::filesystem::absolute(cache_dir)};
  std::vector<Path> roots{
      (paths.empty() ? std::filesystem::current_path() : Path(paths.front()).parent_path()) / kBesideTrace};
  if (const Path user = user_cache_root(); !user.empty()) roots.push_back(user);
  return roots;
}

/// A folder marked read-only stays untouched even by root, who could write there.
bool make_own_root(const Path& root) {
  struct stat parent {};
  std::error_code ignored;
  if (root.filename() != kBesideTrace) std::filesystem::create_directories(root.parent_path(), ignored);
  if (stat(root.parent_path().c_str(), &parent) == 0 && (parent.st_mode & 0222) != 0)
    mkdir(root.c_str(), 0700);
  return is_ours_alone(root) && access(root.c_str(), W_OK) == 0;
}

Path writable_root(const std::vector<std::string>& paths, const std::string& cache_dir) {
  const std::vector<Path> roots = cache_roots(paths, cache_dir);
  if (!cache_dir.empty()) {
    std::error_code error;
    std::filesystem::create_directories(roots.front(), error);
    if (error)
      fail(ErrorCode::system, "cannot create the cache folder {}: {}; give another with --cache-dir",
           cache_dir, error.message());
    return roots.front();
  }
  const auto usable = std::ranges::find_if(roots, make_own_root);
  if (usable == roots.end()) {
    fail(ErrorCode::system,
         "cannot write a cache beside {} or in your home folder; give a folder with --cache-dir",
         paths.front());
  }
  return *usable;
}

/// Returns false if it is not of the wanted trace.
bool describe_cache(const Path& folder, const std::vector<std::string>& wanted, CacheEntry& entry) {
  std::error_code ignored;
  entry = {.path = folder, .stale = true};
  for (const auto& file : std::filesystem::directory_iterator(folder, ignored)) {
    if (const auto size = file.file_size(ignored); !ignored) entry.bytes += size;
  }
  bool matches = wanted.empty();
  try {
    StoreRef store{folder};
    const Manifest manifest = read_manifest(store);
    if (manifest.paths.empty()) return matches;
    matches = matches || manifest.paths == wanted;
    entry.source = manifest.paths.front();
    entry.format = manifest.format;
    RankCache unused;
    entry.stale = !matches || fingerprint_of(Source{manifest.paths}.files(unused)) != manifest.fingerprint;
  } catch (const Error&) {  // It stays stale.
  }
  return matches;
}

/// NAME-HASH.rankscope, as `cache_folder` makes them.
bool has_cache_name(const Path& folder) {
  const std::string stem = folder.stem();
  return folder.extension() == kCacheSuffix && stem.size() > 16 &&
         stem.find_last_not_of("0123456789abcdef") == stem.size() - 17;
}

/// It names the folder, so it does not vouch for a copy that the user keeps under another name.
std::string cache_tag(const Path& folder) {
  return fmt::format("Signature: 8a477f597d28d172789f06886806bc55\n# rankscope can make {} again.\n",
                     folder.filename().string());
}

bool is_own_cache(const Path& folder) {
  if (!has_cache_name(folder) || !is_ours_alone(folder)) return false;
  if (const std::string tag = cache_tag(folder); last_bytes(folder / kCacheTagFile, tag.size()) == tag)
    return true;
  try {
    StoreRef store{folder};
    return read_manifest(store).fingerprint != 0;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::vector<std::string> absolute_paths(const std::vector<std::string>& paths) {
  std::vector<std::string> absolute;
  for (const std::string& path : paths) {
    std::error_code error;
    Path full = std::filesystem::absolute(path, error);
    if (!full.has_filename()) full = full.parent_path();
    // The last name stays, even if it is a link: formats find their other files by it.
    const bool plain = full.filename() != "." && full.filename() != "..";
    full = plain ? std::filesystem::weakly_canonical(full.parent_path(), error) / full.filename()
                 : std::filesystem::canonical(full, error);
    absolute.push_back(error || path.empty() ? path : full.string());
  }
  return absolute;
}

std::uint64_t fingerprint_of(const SourceFiles& files) {
  std::string identity = std::string(version()) + pack(files.skipped);
  for (const std::string& file : files.read) {
    // The time of the last change of status catches a file rewritten with its old time of modification.
    struct stat status {};
    stat(file.c_str(), &status);
    identity += fmt::format("{} {} {}.{} {}.{}\n", file, status.st_size, status.st_mtim.tv_sec,
                            status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  return link_key(identity).low | 1;
}

Path cache_folder(const std::vector<std::string>& paths, std::string_view variant,
                  const std::string& cache_dir) {
  const Path root = writable_root(paths, cache_dir);
  const std::string key = fmt::format("{} {} {}{}", kStoreVersion, geteuid(), pack(paths), variant);
  const std::string name = Path(paths.front()).filename().string().substr(0, 64);
  // A name that somebody else has taken is passed over.
  for (std::uint64_t attempt = 0;; ++attempt) {
    Path folder = root / fmt::format("{}-{:016x}{}", name, link_key(key, attempt).low, kCacheSuffix);
    struct stat status {};
    if (lstat(folder.c_str(), &status) != 0 || is_own_cache(folder)) return folder;
  }
}

Destination cache_destination(const Path& folder) {
  return {folder, {.name = "cache", .is_folder = true, .is_own = is_own_cache}};
}

void mark_as_cache(const Path& draft, const Path& folder) {
  if (!(std::ofstream(draft / kCacheTagFile) << cache_tag(folder) << std::flush))
    fail_system("write in", folder.parent_path().string());
}

std::vector<CacheEntry> list_caches(const std::vector<std::string>& paths, const std::string& cache_dir) {
  const std::vector<std::string> wanted = absolute_paths(paths);
  std::vector<CacheEntry> entries;
  for (const Path& root : cache_roots(wanted, cache_dir)) {
    std::error_code ignored;
    for (const auto& folder : std::filesystem::directory_iterator(root, ignored)) {
      CacheEntry entry;
      if (is_own_cache(folder) && describe_cache(folder, wanted, entry)) entries.push_back(entry);
    }
  }
  std::ranges::sort(entries, {}, &CacheEntry::path);
  return entries;
}

std::vector<CacheEntry> clear_caches(const std::vector<std::string>& paths, const std::string& cache_dir) {
  std::vector<CacheEntry> entries = list_caches(paths, cache_dir);
  for (const CacheEntry& entry : entries) cache_destination(entry.path).remove();
  for (const Path& root : cache_roots(absolute_paths(paths), cache_dir)) {
    StagingFolder::sweep(root);
    if (root.filename() == kBesideTrace) rmdir(root.c_str());
  }
  return entries;
}

}  // namespace rankscope
