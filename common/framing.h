#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "common/error.h"

namespace rankscope {

inline constexpr std::size_t kMaxRequestBytes = std::size_t{16} << 20;
/// Also the limit of a compressed reply's content.
inline constexpr std::size_t kMaxReplyBytes = std::size_t{64} << 20;

/// What precedes each envelope on a byte stream.
using LengthPrefix = std::array<unsigned char, 4>;

constexpr LengthPrefix length_prefix(std::size_t length) {
  const auto byte = [&](int shift) { return static_cast<unsigned char>(length >> shift); };
  return {byte(24), byte(16), byte(8), byte(0)};
}

constexpr std::size_t prefixed_length(LengthPrefix prefix) {
  std::size_t length = 0;
  for (const unsigned char byte : prefix) length = length << 8 | byte;
  return length;
}

/// The serialised last Reply of a request that failed.
std::string failure_reply(std::uint64_t request_id, const Error& error);

}  // namespace rankscope
