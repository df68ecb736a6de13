#pragma once

#include <cstddef>
#include <cstdint>

#include "common/time.h"

namespace rankscope {

/// Records of (u64 nanoseconds, u32 id, ...) in a source.
struct RawRecords {
  const char* data;
  std::size_t stride;
  bool big_endian;
  std::uint64_t time_mask;
  std::uint64_t origin;
};

/// Unpacks leading records with vector instructions, four at a time, as far as their times rise within
/// `bounds` (both ends included). Returns how many: fewer than `count`, and 0 on a processor that lacks the
/// instructions.
std::size_t unpack_leading_records(const RawRecords& records, std::size_t count, Interval bounds, Time* times,
                                   std::uint32_t* ids);

}  // namespace rankscope
