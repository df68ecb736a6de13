#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "client/picture/depth.h"
#include "client/picture/legend.h"

namespace rankscope::client {

enum class Coloring { function, category, waiting };

/// What colour a context or a cell gets, and the legend that explains it.
class Palette {
 public:
  /// `areas` are those of the contexts that will be shown. The tree must outlive this.
  Palette(const ContextTree& tree, Coloring coloring, const Areas& areas);

  /// The context may be the cell's own or an ancestor. A cell is paler the more of it is idle.
  Color color(std::uint32_t context, Cell cell);
  /// Largest first, with their shares of the busy time. Empty when colours stand for waiting.
  const std::vector<LegendEntry>& legend() const { return legend_; }

 private:
  /// A function's id or a category.
  std::uint32_t key_of(std::uint32_t context);
  LegendEntry describe(std::uint32_t context);

  const ContextTree& tree_;
  Coloring coloring_;
  std::unordered_map<std::uint32_t, std::uint32_t> keys_;
  std::unordered_map<std::uint32_t, Color> colors_;  // By key.
  std::vector<LegendEntry> legend_;
};

}  // namespace rankscope::client
