#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace rankscope::testing {

/// Writes a protobuf message, independently of the library that reads it.
///
///     Proto().number(1, 7).message(2, Proto().text(1, "name")).bytes
struct Proto {
  std::string bytes;

  Proto& varint(std::uint64_t value) {
    for (; value > 127; value >>= 7) bytes += static_cast<char>(value | 128);
    bytes += static_cast<char>(value);
    return *this;
  }
  Proto& number(std::uint32_t field, std::uint64_t value) { return varint(field << 3).varint(value); }
  Proto& fixed(std::uint32_t field, std::uint64_t value) {
    varint(field << 3 | 1);
    for (int shift = 0; shift < 64; shift += 8) bytes += static_cast<char>(value >> shift);
    return *this;
  }
  Proto& real(std::uint32_t field, double value) { return fixed(field, std::bit_cast<std::uint64_t>(value)); }
  Proto& text(std::uint32_t field, std::string_view value) {
    varint(field << 3 | 2).varint(value.size()).bytes += value;
    return *this;
  }
  Proto& message(std::uint32_t field, const Proto& value) { return text(field, value.bytes); }
};

}  // namespace rankscope::testing
