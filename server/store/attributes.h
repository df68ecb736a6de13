#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/model/sink.h"
#include "server/store/checked_file.h"

/// Attributes are JSON texts, compressed in chunks. A reference is (chunk of its writer) << 32 | offset.
namespace rankscope {

/// Not thread-safe.
class AttributeWriter {
 public:
  explicit AttributeWriter(CheckedFileWriter& file) : file_(file) {}

  /// Requires at most kMaxAttributeBytes.
  std::uint64_t add(std::string_view json);
  /// Makes the chunks of another writer its own. Returns what to add to that one's references.
  std::uint64_t adopt(std::span<const Extent> chunks);
  /// After the last `add`.
  std::vector<Extent> take_chunks();

 private:
  void flush();

  CheckedFileWriter& file_;
  std::string chunk_;
  std::vector<Extent> chunks_;
};

class Trace;

/// Keeps the last few chunks that it has unpacked. Not thread-safe.
class AttributeReader {
 public:
  explicit AttributeReader(const Trace& trace) : trace_(trace) {}

  /// The text as the source had it. It holds until the next call.
  std::string_view get(std::uint32_t writer, std::uint64_t reference);

 private:
  struct Chunk {
    std::uint64_t key;
    std::string text;
  };
  const Trace& trace_;
  std::vector<Chunk> recent_;  ///< The latest first.
};

}  // namespace rankscope
