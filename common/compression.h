#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace rankscope {

/// One zstd frame at level 1, with its content size. Thread-safe.
/// `breaks` are rising offsets at which the kind of data changes; each stretch gets its own entropy code.
std::string compress(std::string_view data, std::span<const std::size_t> breaks = {});

/// Throws if `frame` is damaged or holds more than `most_bytes`. Thread-safe.
std::string decompress(std::string_view frame, std::size_t most_bytes);

/// The same, into the start of `buffer`, which only ever grows: reusing it saves allocating and clearing.
std::string_view decompress_into(std::string& buffer, std::string_view frame, std::size_t most_bytes);

}  // namespace rankscope
