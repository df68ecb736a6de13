#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace rankscope {

/// Sixteen bytes that are tested at once. Bit i of a result stands for byte i.
class ByteBlock {
 public:
  static constexpr std::size_t kSize = 16;

#ifdef __SSE2__
  explicit ByteBlock(const char* bytes) : bytes_(_mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes))) {}
  std::uint32_t equal(char value) const {
    return _mm_movemask_epi8(_mm_cmpeq_epi8(bytes_, _mm_set1_epi8(value)));
  }
  std::uint32_t equal(ByteBlock other) const {
    return _mm_movemask_epi8(_mm_cmpeq_epi8(bytes_, other.bytes_));
  }
  /// Bytes compare as unsigned.
  std::uint32_t at_most(char value) const {
    return _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_min_epu8(bytes_, _mm_set1_epi8(value)), bytes_));
  }

 private:
  __m128i bytes_;
#else
  explicit ByteBlock(const char* bytes) : bytes_(reinterpret_cast<const unsigned char*>(bytes)) {}
  std::uint32_t equal(unsigned char value) const { return between(value, value); }
  std::uint32_t equal(ByteBlock other) const {
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < kSize; ++i) bits |= std::uint32_t{bytes_[i] == other.bytes_[i]} << i;
    return bits;
  }
  std::uint32_t at_most(unsigned char value) const { return between(0, value); }

 private:
  std::uint32_t between(unsigned char low, unsigned char high) const {
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < kSize; ++i) bits |= std::uint32_t{low <= bytes_[i] && bytes_[i] <= high} << i;
    return bits;
  }

  const unsigned char* bytes_;
#endif
};

}  // namespace rankscope
