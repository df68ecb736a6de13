#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "client/lib/posix.h"
#include "client/output/output.h"
#include "common/destination.h"
#include "common/staging.h"

namespace rankscope::client {

/// Receives a file, or a folder of files, from a server that it does not trust with paths. The destination
/// appears whole or not at all.
class Download {
 public:
  /// Throws if nothing can be written beside the destination.
  explicit Download(Destination destination);

  /// The pieces of a file must follow each other. `path` is relative to the folder, and empty without one.
  void add(const std::string& path, std::string_view bytes);
  void publish();

 private:
  std::filesystem::path content() const { return staging_.path() / "content"; }
  void begin_file(const std::string& path);
  void end_file();

  Destination destination_;
  StagingFolder staging_;
  std::string path_;
  Descriptor file_;
  std::optional<Output> out_;
};

/// Whether `path` leads to a pipe or a device, as a link to /dev/stdout does.
bool is_stream(const std::filesystem::path& path);

/// Writes a file by the rule of `Destination`, or a stream as it is.
void write_whole(const std::filesystem::path& path, std::string_view content, OutputKind kind,
                 const std::vector<std::string>& sources);

}  // namespace rankscope::client
