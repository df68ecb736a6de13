#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "common/destination.h"
#include "server/import/source.h"

/// Where caches lie. A cache is a store whose manifest has the fingerprint of its source files.
namespace rankscope {

/// The state of these files, as one number that is never 0. It differs between releases, whose readers and
/// clock repair may make something else of the same files.
std::uint64_t fingerprint_of(const SourceFiles& files);

/// The folder for the cache of a trace, whose parent this makes. If it exists, it is a cache that this user
/// made and nobody else can write to. `variant` is all else that the cache depends on.
std::filesystem::path cache_folder(const std::vector<std::string>& paths, std::string_view variant,
                                   const std::string& cache_dir);

/// The place of the cache in `folder`.
Destination cache_destination(const std::filesystem::path& folder);
/// Says in `draft` that it will be the cache in `folder`. That tells it from a user's store, even once its
/// manifest is damaged.
void mark_as_cache(const std::filesystem::path& draft, const std::filesystem::path& folder);

struct CacheEntry {
  std::string path;
  std::string source;
  std::string format;
  std::uint64_t bytes = 0;
  bool stale = false;  ///< Its source has changed or is gone, or it is damaged.
};

/// This user's caches of the trace that `paths` name. Without paths, all in `cache_dir`; without that,
/// all in the user's cache folder and beside the traces in the working folder.
std::vector<CacheEntry> list_caches(const std::vector<std::string>& paths, const std::string& cache_dir);
/// Removes those, and returns them.
std::vector<CacheEntry> clear_caches(const std::vector<std::string>& paths, const std::string& cache_dir);

/// Absolute, and without a slash at the end.
std::vector<std::string> absolute_paths(const std::vector<std::string>& paths);

}  // namespace rankscope
