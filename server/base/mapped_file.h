#pragma once

#include <string>
#include <string_view>

namespace rankscope {

/// A whole file, mapped read-only. It holds no descriptor. Thread-safe.
class MappedFile {
 public:
  /// Throws if the file cannot be read.
  explicit MappedFile(std::string path);
  ~MappedFile();
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  /// Throws if any mapped file has been cut short. Its lost pages read as zeros instead of killing the
  /// process, so call this before trusting what was read.
  static void check_none_was_cut();

  const std::string& path() const { return path_; }
  std::string_view bytes() const { return bytes_; }

  /// Stops the system from reading ahead of each touched page.
  void expect_random_access() const;
  /// Starts reading a part of `bytes()` from disk, without waiting.
  static void prefetch(std::string_view part);

 private:
  std::string path_;
  std::string_view bytes_;
};

}  // namespace rankscope
