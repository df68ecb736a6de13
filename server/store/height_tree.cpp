#include "server/store/height_tree.h"

#include <algorithm>

namespace rankscope {
namespace {

constexpr std::uint64_t kFanOut = 16;

constexpr std::uint64_t size_above(std::uint64_t size) {
  return size > kFanOut ? (size + kFanOut - 1) / kFanOut : 0;
}

}  // namespace

std::vector<std::uint16_t> HeightTree::build(std::vector<std::uint16_t> least_heights) {
  std::vector<std::uint16_t> values = std::move(least_heights);
  for (std::size_t begin = 0, end = values.size(); size_above(end - begin) > 0;
       begin = end, end = values.size()) {
    for (std::size_t i = begin; i < end; i += kFanOut) {
      const std::uint16_t least =
          *std::min_element(values.data() + i, values.data() + std::min(i + kFanOut, end));
      values.push_back(least);
    }
  }
  return values;
}

HeightTree::HeightTree(const CheckedFile& file, std::uint64_t offset, std::uint64_t blocks) {
  for (std::uint64_t size = blocks; size > 0; size = size_above(size)) {
    layers_.emplace_back(file, offset, size);
    offset += size * sizeof(std::uint16_t);
  }
}

std::optional<std::uint64_t> HeightTree::nearest(std::uint64_t block, int direction,
                                                 std::uint32_t height) const {
  // Looks through the rest of a group of siblings, from `i` on.
  const auto search = [&](std::size_t layer, std::uint64_t group,
                          std::uint64_t i) -> std::optional<std::uint64_t> {
    for (; i / kFanOut == group; i += direction) {
      if (i < layers_[layer].size() && layers_[layer][i] <= height) return i;
    }
    return std::nullopt;
  };
  for (std::size_t layer = 0; layer < layers_.size(); ++layer, block /= kFanOut) {
    auto found = search(layer, block / kFanOut, block + direction);
    if (!found) continue;
    while (found && layer > 0)
      found = search(--layer, *found, *found * kFanOut + (direction > 0 ? 0 : kFanOut - 1));
    return found;
  }
  return std::nullopt;
}

}  // namespace rankscope
