#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace rankscope {

/// Makes bytes: a file, or a decoder of another source.
class ByteProducer {
 public:
  virtual ~ByteProducer() = default;
  /// Writes up to `room` bytes and returns how many; 0 only at the end. `room` is at least 4.
  virtual std::size_t produce(char* to, std::size_t room) = 0;
  /// Passes up to `count` bytes without making them, if it can, and returns how many.
  virtual std::uint64_t seek_ahead(std::uint64_t /*count*/) { return 0; }
};

/// Lets a parser look ahead in a source.
class ByteStream {
 public:
  /// This many zero bytes follow every window, so that scanners need not test for its end.
  static constexpr std::size_t kPadding = 64;

  explicit ByteStream(std::unique_ptr<ByteProducer> source) : source_(std::move(source)) {}

  /// All unconsumed bytes at hand: at least `count`, unless the source ends sooner. The view holds until a
  /// later call has to fetch more.
  std::string_view window(std::size_t count) {
    if (end_ - begin_ < count) fetch(count);
    return {buffer_.data() + begin_, end_ - begin_};
  }
  /// Requires `count` bytes at hand.
  void consume(std::size_t count) { begin_ += count; }
  /// Passes `count` bytes in constant memory, and returns how many there were.
  std::uint64_t skip(std::uint64_t count) {
    if (count > end_ - begin_) return skip_beyond_window(count);
    begin_ += count;
    return count;
  }
  /// Whether the bytes at hand are the last.
  bool has_all() const { return source_ == nullptr; }
  /// Makes them the last.
  void cut() { source_.reset(); }
  /// How many bytes have been consumed.
  std::uint64_t offset() const { return dropped_ + begin_; }

 private:
  void fetch(std::size_t count);
  std::uint64_t skip_beyond_window(std::uint64_t count);

  std::unique_ptr<ByteProducer> source_;  ///< Null once it has ended.
  std::vector<char> buffer_ = std::vector<char>(kPadding);
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::uint64_t dropped_ = 0;
};

/// Decoders end at the first damage, and then describe it in `damage`, which must outlive them.
std::unique_ptr<ByteProducer> gzip_decoder(ByteStream input, std::string& damage);
std::unique_ptr<ByteProducer> zlib_decoder(ByteStream input, std::string& damage);
std::unique_ptr<ByteProducer> zstd_decoder(ByteStream input, std::string& damage);
/// Gives UTF-8. A broken character becomes U+FFFD.
std::unique_ptr<ByteProducer> utf16_decoder(ByteStream input, bool big_endian);

bool starts_as_gzip(std::string_view head);
bool starts_as_zstd(std::string_view head);

}  // namespace rankscope
