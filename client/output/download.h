#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "client/lib/posix.h"
#include "client/output/output.h"
#include "common/system.h"

namespace rankscope::client {

/// Receives a file, or a folder of files, from a server that it does not trust with paths. The destination
/// appears whole or not at all, and never in the place of anything but an empty folder.
class Download {
 public:
  /// Throws if the destination is taken, or nothing can be written beside it.
  Download(const std::filesystem::path& destination, bool is_folder);

  /// Absolute.
  const std::filesystem::path& destination() const { return destination_; }
  /// The pieces of a file must follow each other. `path` is relative to the folder, and empty without one.
  void add(const std::string& path, std::string_view bytes);
  void publish();

 private:
  std::filesystem::path content() const { return staging_.path() / "content"; }
  void begin_file(const std::string& path);
  void end_file();
  [[noreturn]] void fail_as_taken() const;

  std::filesystem::path destination_;
  bool is_folder_;
  TemporaryFolder staging_;
  std::string path_;
  Descriptor file_;
  std::optional<Output> out_;
};

}  // namespace rankscope::client
