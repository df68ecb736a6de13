#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "server/store/checked_file.h"

namespace rankscope {

/// For each block of a track, the fewest functions that stay on the stack across one of its steps, and a tree
/// of minima over them. A slot at depth d ends, or began, in the nearest block whose value is at most d.
///
/// The layers follow each other in one array, the blocks' own first. Each has a value for 16 of the one
/// before.
class HeightTree {
 public:
  /// Appends the upper layers to the blocks' values.
  static std::vector<std::uint16_t> build(std::vector<std::uint16_t> least_heights);

  HeightTree(const CheckedFile& file, std::uint64_t offset, std::uint64_t blocks);

  /// The nearest block after (`direction` 1) or before (-1) `block` whose value is at most `height`. O(log
  /// n).
  std::optional<std::uint64_t> nearest(std::uint64_t block, int direction, std::uint32_t height) const;

 private:
  std::vector<CheckedArray<std::uint16_t>> layers_;
};

}  // namespace rankscope
