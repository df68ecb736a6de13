#pragma once

#include <set>
#include <string>
#include <vector>

namespace rankscope {

/// A file that may be a trace.
struct Candidate {
  std::string path;
  bool named = false;  ///< The user named it, rather than a folder above it.
};

/// The files that `paths` name and those in the folders that they name, each once, in natural order.
/// In folders it passes over what is hidden, unreadable or not a regular file, editors' backups, and our own
/// caches. With `depth` above 0 it also looks that many levels of folders further down.
std::vector<Candidate> candidate_files(const std::vector<std::string>& paths, int depth = 0);

struct Unreadable {
  std::string path;
  std::string reason;
};

/// What the folders among `paths` hold besides the files that are `known`, down to the same `depth`.
struct FolderRest {
  std::vector<std::string> files;
  std::vector<Unreadable> unreadable;  ///< Files, links and folders. Both lists are in natural order.
};
FolderRest rest_of_folders(const std::vector<std::string>& paths, int depth,
                           const std::set<std::string>& known);

/// The folders directly in `folder`, with the same exceptions and in the same order.
std::vector<std::string> candidate_folders(const std::string& folder);

}  // namespace rankscope
