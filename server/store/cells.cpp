#include "server/store/cells.h"

namespace rankscope {

bool CellPlanes::find_runs(std::size_t cells, std::size_t most_runs, std::vector<std::uint32_t>& ends) const {
  // A word has eight cells, and gets the low bit of each that differs from its predecessor.
  constexpr std::uint64_t kLowBits = 0x0101010101010101;
  const auto changes_at = [&](std::size_t i) {
    std::uint64_t differences = 0;
    for (unsigned p = 0; p < count; ++p) {
      std::uint64_t these = 0;
      std::uint64_t before = 0;
      std::memcpy(&these, planes[p] + i, sizeof these);
      std::memcpy(&before, planes[p] + i - 1, sizeof before);
      differences |= these ^ before;
    }
    return (((differences & 0x7f * kLowBits) + 0x7f * kLowBits) | differences) >> 7 & kLowBits;
  };
  // Counting is much quicker than listing, and most busy rows fail it early.
  std::size_t changes = 0;
  for (std::size_t i = 1; i + 8 <= cells; i += 8) {
    changes += changes_at(i) * kLowBits >> 56;
    if (changes >= most_runs) return false;
  }

  ends.clear();
  std::size_t i = 1;
  for (; i + 8 <= cells; i += 8) {
    for (std::uint64_t bits = changes_at(i); bits != 0; bits &= bits - 1)
      ends.push_back(static_cast<std::uint32_t>(i + std::countr_zero(bits) / 8));
  }
  for (; i < cells; ++i) {
    if ((*this)[i] != (*this)[i - 1]) ends.push_back(static_cast<std::uint32_t>(i));
  }
  ends.push_back(static_cast<std::uint32_t>(cells));
  return ends.size() <= most_runs;
}

}  // namespace rankscope
