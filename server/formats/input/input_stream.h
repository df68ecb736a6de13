#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "server/formats/input/byte_stream.h"
#include "server/model/sink.h"

namespace rankscope {

/// Reads a file from start to end, decompressing gzip and zstd, which it recognises by content. Compressed
/// data that is cut or damaged just ends early; `damage` then says so. Any call may throw if the system fails
/// to read, or the data expands beyond `kMostExpansion`. One thread uses it at a time.
class InputStream {
 public:
  /// Text loses its byte order mark, and UTF-16 becomes UTF-8.
  enum class Content { binary, text };

  /// Real traces expand up to about 50 times. The limit applies beyond the first `kFreeBytes` of content.
  static constexpr std::uint64_t kMostExpansion = 1000;
  static constexpr std::uint64_t kFreeBytes = 64 << 20;

  /// A large file is decompressed on a further thread, unless all are busy anyway.
  enum class Threads { two, one };

  explicit InputStream(std::string path, Content content = Content::binary, Threads threads = Threads::two);
  /// Reads the sink's `unpacked_file` in place of `path` if `unpack_whole` has left one, and gives the same
  /// places.
  InputStream(std::string path, const ParserSink& sink);
  InputStream(const InputStream&) = delete;
  InputStream& operator=(const InputStream&) = delete;

  /// The next `count` bytes, without passing them; fewer only at the end. Views hold until the next call that
  /// needs more bytes than are at hand.
  std::string_view peek(std::size_t count) { return window(count).substr(0, count); }
  /// As `peek`, but with all bytes that are at hand. `ByteStream::kPadding` zero bytes follow the view.
  std::string_view window(std::size_t count) { return content_.window(count); }
  /// As `peek`, and passes the bytes.
  std::string_view read(std::size_t count) {
    const std::string_view bytes = peek(count);
    content_.consume(bytes.size());
    return bytes;
  }
  /// Passes `count` bytes of the latest view.
  void consume(std::size_t count) { content_.consume(count); }
  /// Passes `count` bytes in constant memory, and returns how many there were. In a plain file it seeks.
  std::uint64_t skip(std::uint64_t count) { return content_.skip(count); }
  /// Passes all that is left, and writes it to `file`. Warns of any damage.
  void save_to(const std::string& file, ParserSink& sink);
  bool at_end() { return window(1).empty(); }

  const std::string& path() const { return path_; }
  /// Of the next byte, in the decompressed content.
  std::uint64_t offset() const { return content_.offset(); }
  /// "byte 812 of a.json", for messages.
  std::string place(std::uint64_t offset) const;
  /// How much of the file has been fetched, from 0 to 1.
  double progress() const;
  /// Tells `sink` the progress now and then. Once the sink has all that it wants, the content ends early.
  void report_progress(ParserSink& sink) {
    if (offset() < next_report_) return;
    next_report_ = offset() + kBytesPerReport;
    sink.progress(progress());
    if (progress() > sink.wanted_fraction() && offset() > kBytesPerReport) content_.cut();
  }
  bool compressed() const { return compressed_; }
  /// On disk.
  std::uint64_t file_size() const { return file_size_; }
  /// The content's size: exact for a plain file, a guess for a compressed one.
  std::uint64_t estimated_size() const;

  /// Empty, or why the content ended early: "the gzip data is cut short at byte 4096".
  std::string_view damage() const { return content_.has_all() ? damage_ : std::string_view(); }
  /// Warns of `damage`, if any. Call it once the end is reached.
  void report_damage(ParserSink& sink) const;

 private:
  class File;
  class ExpansionGuard;

  static constexpr std::uint64_t kBytesPerReport = 256 << 10;

  void decompress(Threads threads);
  void decode_text();

  std::string path_;
  std::uint64_t file_size_ = 0;
  std::atomic<std::uint64_t> fetched_ = 0;
  std::uint64_t next_report_ = 0;
  bool compressed_ = false;
  std::string damage_;  ///< Another thread may write it until the content has ended.
  ByteStream content_;
};

/// Writes the content of `path` to the sink's `unpacked_file`. It leaves none if the compression is damaged,
/// so that the reader meets the damage.
void unpack_whole(const std::string& path, ParserSink& sink);

}  // namespace rankscope
