#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "server/formats/hpctoolkit/binary_file.h"

namespace rankscope::hpctoolkit {

/// One of the files of a version 4 database, which share a header.
class V4File : public BinaryFile {
 public:
  /// `kind` is "meta", "prof" or "trce". Throws if the file is something else, or of another major version.
  V4File(std::string path, std::string_view kind);

  std::uint64_t section(std::uint64_t index) const { return pointer(kSections + 16 * index + 8); }
  std::uint64_t section_size(std::uint64_t index) const { return u64(kSections + 16 * index); }
  /// The array that starts the first section of trace.db and of profile.db.
  Array main_array(std::uint64_t least_stride) const;

 private:
  static constexpr std::uint64_t kSections = 0x10;
};

}  // namespace rankscope::hpctoolkit
