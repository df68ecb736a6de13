#include "server/formats/input/byte_stream.h"

#include <algorithm>
#include <cstring>

namespace rankscope {

std::uint64_t ByteStream::skip_beyond_window(std::uint64_t count) {
  const std::uint64_t start = offset();
  if (source_) {
    begin_ = end_;
    dropped_ += source_->seek_ahead(count - (offset() - start));
  }
  while (offset() - start < count && !window(1).empty())
    begin_ += std::min<std::uint64_t>(count - (offset() - start), end_ - begin_);
  return offset() - start;
}

void ByteStream::fetch(std::size_t count) {
  if (!source_) return;
  std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  dropped_ += begin_;
  end_ -= begin_;
  begin_ = 0;
  while (source_ && end_ < count) {
    // Pieces start small, for those who only peek, and grow to a size that stays in the processor's cache.
    const std::size_t piece = std::clamp<std::uint64_t>(dropped_ + end_, 4 << 10, 256 << 10);
    if (buffer_.size() < end_ + piece + kPadding) buffer_.resize(end_ + piece + kPadding);
    const std::size_t produced = source_->produce(buffer_.data() + end_, piece);
    end_ += produced;
    if (produced == 0) source_.reset();
  }
  std::memset(buffer_.data() + end_, 0, kPadding);
}

}  // namespace rankscope
