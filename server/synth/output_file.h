#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace rankscope::synth {

/// A new file, written through a buffer. Every member throws when the disk is full.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);

  void write(std::string_view bytes) {
    buffer_ += bytes;
    if (buffer_.size() >= kBufferSize) flush();
  }
  /// Where the next byte goes.
  std::uint64_t offset() const { return buffer_offset_ + buffer_.size(); }
  void seek(std::uint64_t offset);
  /// Without this, the file's end is lost.
  void close();

 private:
  static constexpr std::size_t kBufferSize = 256 << 10;

  void flush();

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::string buffer_;
  std::uint64_t buffer_offset_ = 0;
};

}  // namespace rankscope::synth
