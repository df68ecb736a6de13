#pragma once

#include <cstdint>
#include <string_view>

#include "common/time.h"

namespace rankscope {

/// Reads "7ns", "10us", "250ms", "-1.5s", "30m" (or "30min"), "2h" or "0", exactly.
/// Throws for any other bare number, a fraction of a nanosecond, and what is not a valid Time.
Time parse_duration(std::string_view text);

/// Reads "4096", "512M", "1.5GiB" or "2GB" as bytes, rounded down; case does not matter.
/// K, M, G and T, alone or with "iB", count in 1024s; with "B", in 1000s. Throws for anything else.
std::uint64_t parse_size(std::string_view text);

}  // namespace rankscope
