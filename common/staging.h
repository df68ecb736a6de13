#pragma once

#include <filesystem>

namespace rankscope {

/// A hidden folder in which an output is built, so that a rename can publish it whole. It is removed with
/// what it still holds. One that a killed process left is removed when the next is made in the same folder.
class StagingFolder {
 public:
  /// Lies beside `neighbour`, which need not exist. `is_private` keeps other users out; otherwise the umask
  /// decides.
  StagingFolder(const std::filesystem::path& neighbour, bool is_private);
  ~StagingFolder();
  StagingFolder(const StagingFolder&) = delete;
  StagingFolder& operator=(const StagingFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

  /// Removes the staging folders in `folder` that belong to this user and to no living process.
  static void sweep(const std::filesystem::path& folder);

 private:
  std::filesystem::path path_;
};

/// A new name beside `neighbour`. What gets it is swept once this process has ended.
std::filesystem::path staging_name(const std::filesystem::path& neighbour);

}  // namespace rankscope
