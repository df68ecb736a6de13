#pragma once

#include <filesystem>

namespace rankscope {

/// A folder in which a store is built, beside the place where it will be published by a rename.
/// It is removed unless published. One left by a killed process is removed by the next.
class StagingFolder {
 public:
  /// `is_private` keeps other users out; otherwise the umask decides.
  StagingFolder(std::filesystem::path destination, bool is_private);
  ~StagingFolder();
  StagingFolder(const StagingFolder&) = delete;
  StagingFolder& operator=(const StagingFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  /// Returns false if something other than an empty folder is at the destination.
  bool publish();

  /// Removes a store in one step, as others see it.
  static void discard(const std::filesystem::path& store);
  /// Removes the staging folders in `folder` that belong to this user and to no living process.
  static void sweep(const std::filesystem::path& folder);

 private:
  std::filesystem::path destination_;
  std::filesystem::path path_;
};

}  // namespace rankscope
