#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace rankscope::testing {

/// Builds the bytes of a binary file, field by field.
class ByteWriter {
 public:
  explicit ByteWriter(std::endian order = std::endian::big) : order_(order) {}

  ByteWriter& u8(std::uint8_t value) { return number(value); }
  ByteWriter& u16(std::uint16_t value) { return number(value); }
  ByteWriter& u32(std::uint32_t value) { return number(value); }
  ByteWriter& u64(std::uint64_t value) { return number(value); }
  ByteWriter& f64(double value) { return number(value); }
  ByteWriter& raw(std::string_view bytes) {
    bytes_ += bytes;
    return *this;
  }
  ByteWriter& zeros(std::size_t count) { return raw(std::string(count, '\0')); }
  /// `text`, padded with NULs to `width`.
  ByteWriter& field(std::string_view text, std::size_t width) { return raw(text).zeros(width - text.size()); }
  /// Replaces bytes that were written before.
  void patch(std::size_t offset, const ByteWriter& with) {
    bytes_.replace(offset, with.size(), with.bytes());
  }

  std::size_t size() const { return bytes_.size(); }
  const std::string& bytes() const { return bytes_; }

 private:
  template <class Number>
  ByteWriter& number(Number value) {
    auto bytes = std::bit_cast<std::array<char, sizeof(Number)>>(value);
    if (order_ != std::endian::native) std::ranges::reverse(bytes);
    return raw({bytes.data(), bytes.size()});
  }

  std::endian order_;
  std::string bytes_;
};

}  // namespace rankscope::testing
