#include "server/store/record_times.h"

#include "server/store/processor.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace rankscope {

#if defined(__x86_64__)
namespace {

[[gnu::target("avx2")]] std::size_t unpack_with_avx2(const RawRecords records, std::size_t count,
                                                     Interval bounds, Time* times, std::uint32_t* ids) {
  const __m256i byte_order = _mm256_broadcastsi128_si256(
      records.big_endian ? _mm_setr_epi8(7, 6, 5, 4, 3, 2, 1, 0, 11, 10, 9, 8, 12, 13, 14, 15)
                         : _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
  const __m256i low_halves = _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0);
  const __m256i mask = _mm256_set1_epi64x(static_cast<Time>(records.time_mask));
  const __m256i origin = _mm256_set1_epi64x(static_cast<Time>(records.origin));
  const __m256i latest = _mm256_set1_epi64x(bounds.end);
  const auto at = [&](std::size_t i) {
    return reinterpret_cast<const __m128i*>(records.data + i * records.stride);
  };
  __m256i carried = _mm256_set1_epi64x(bounds.begin);  // Its first lane is the time before these four.
  std::size_t done = 0;
  for (; done + 4 < count; done += 4) {  // A load takes 16 bytes, so the last record is left.
    const __m256i even = _mm256_shuffle_epi8(_mm256_loadu2_m128i(at(done + 2), at(done)), byte_order);
    const __m256i odd = _mm256_shuffle_epi8(_mm256_loadu2_m128i(at(done + 3), at(done + 1)), byte_order);
    const __m256i four = _mm256_sub_epi64(_mm256_and_si256(_mm256_unpacklo_epi64(even, odd), mask), origin);
    const __m256i rotated = _mm256_permute4x64_epi64(four, _MM_SHUFFLE(2, 1, 0, 3));
    const __m256i before = _mm256_blend_epi32(rotated, carried, 0b11);
    const __m256i wrong = _mm256_or_si256(_mm256_cmpgt_epi64(before, four), _mm256_cmpgt_epi64(four, latest));
    if (_mm256_testz_si256(wrong, wrong) == 0) break;
    carried = rotated;
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(times + done), four);
    const __m256i packed = _mm256_permutevar8x32_epi32(_mm256_unpackhi_epi64(even, odd), low_halves);
    _mm_storeu_si128(reinterpret_cast<__m128i*>(ids + done), _mm256_castsi256_si128(packed));
  }
  return done;
}

}  // namespace

std::size_t unpack_leading_records(const RawRecords& records, std::size_t count, Interval bounds, Time* times,
                                   std::uint32_t* ids) {
  return has_avx2() ? unpack_with_avx2(records, count, bounds, times, ids) : 0;
}
#else
std::size_t unpack_leading_records(const RawRecords& /*records*/, std::size_t /*count*/, Interval /*bounds*/,
                                   Time* /*times*/, std::uint32_t* /*ids*/) {
  return 0;
}
#endif

}  // namespace rankscope
