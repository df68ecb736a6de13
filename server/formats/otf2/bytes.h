#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace rankscope::otf2 {

/// Every chunk, and the anchor, starts with this byte and then one of the two marks.
inline constexpr char kChunkStart = 0x03;
inline constexpr char kLittleEndianMark = 0x42;
inline constexpr char kBigEndianMark = 0x23;

inline bool starts_as_chunk(std::string_view bytes) {
  return bytes.size() >= 2 && bytes[0] == kChunkStart &&
         (bytes[1] == kLittleEndianMark || bytes[1] == kBigEndianMark);
}

/// The 32-bit or 64-bit number at `place`, in the byte order that `mark` names.
template <class Number>
Number load(const char* place, char mark) {
  Number value = 0;
  std::memcpy(&value, place, sizeof value);
  if ((mark == kLittleEndianMark) == (std::endian::native == std::endian::little)) return value;
  if constexpr (sizeof value == 8) {
    return __builtin_bswap64(value);
  } else {
    return __builtin_bswap32(value);
  }
}

}  // namespace rankscope::otf2
