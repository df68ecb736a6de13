#pragma once

#include <string_view>

#include "server/base/byte_order.h"

namespace rankscope::otf2 {

/// Every chunk, and the anchor, starts with this byte and then one of the two marks.
inline constexpr char kChunkStart = 0x03;
inline constexpr char kLittleEndianMark = 0x42;
inline constexpr char kBigEndianMark = 0x23;

inline bool starts_as_chunk(std::string_view bytes) {
  return bytes.size() >= 2 && bytes[0] == kChunkStart &&
         (bytes[1] == kLittleEndianMark || bytes[1] == kBigEndianMark);
}

/// The number at `offset` of a chunk, in the chunk's byte order.
template <class Number>
Number number_in(std::string_view chunk, std::size_t offset) {
  return load<Number>(chunk.data() + offset,
                      chunk[1] == kLittleEndianMark ? std::endian::little : std::endian::big);
}

}  // namespace rankscope::otf2
