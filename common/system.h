#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace rankscope {

/// Empty if the variable is not set.
std::string environment(const char* name);

/// Whether this process is a rank of an MPI job.
bool started_by_launcher();

/// Whether a terminal on standard output may be a launcher's, which it gives a task even if it writes to a
/// log.
bool may_have_false_terminal();

/// Opens /dev/null for each standard stream that is closed, or the next socket or file would take its place.
void fill_standard_streams();

/// Whether `path` leads to a regular file.
bool is_file(const std::filesystem::path& path);

/// Whether it is a folder, not a link, that this user owns and nobody else may write to.
bool is_ours_alone(const std::filesystem::path& folder);

/// A new folder that only this user can enter. It is removed with all that it holds.
class TemporaryFolder {
 public:
  /// In $TMPDIR, or else in /tmp.
  TemporaryFolder();
  /// In `parent`, under a name that starts with `prefix`.
  TemporaryFolder(const std::filesystem::path& parent, std::string_view prefix);
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  /// Absolute.
  const std::filesystem::path& path() const { return path_; }

 private:
  bool make(const std::filesystem::path& parent, std::string_view prefix);

  std::filesystem::path path_;
};

}  // namespace rankscope
