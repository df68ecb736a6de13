#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace rankscope {

/// Texts that lie end to end. It allocates nothing for a single one, since a trace may have millions of
/// names.
struct TextList {
  std::string bytes;
  std::vector<std::uint64_t> ends;

  /// Returns its number.
  std::uint32_t add(std::string_view text) {
    bytes += text;
    ends.push_back(bytes.size());
    return size() - 1;
  }
  std::uint32_t size() const { return static_cast<std::uint32_t>(ends.size()); }
  std::string_view operator[](std::uint32_t number) const {
    return {bytes.data() + (number == 0 ? 0 : ends[number - 1]), bytes.data() + ends[number]};
  }
  auto fields() { return std::tie(bytes, ends); }
};

}  // namespace rankscope
