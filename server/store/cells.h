#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

#include "common/time.h"
#include "server/model/call_tree.h"

/// Cells: what a track shows for a stretch of 2^level nanoseconds. Cell n begins at n << level.
namespace rankscope {

inline constexpr int kTileShift = 8;
inline constexpr std::uint32_t kTileCells = 1U << kTileShift;
/// Tiles of a higher level would overflow a Time.
inline constexpr int kHighestLevel = 53;
inline constexpr unsigned kFullShare = 7;
inline constexpr unsigned kIdleShareShift = 3;

struct Cell {
  ContextId context = kIdle;
  std::uint32_t shares = kFullShare << kIdleShareShift;  ///< As in plane 0 of the protocol's RowBatch.

  static Cell of(ContextId context, Time active, Time waiting, int level) {
    const Time length = Time{1} << level;
    const auto sevenths = [&](Time part) {
      return static_cast<unsigned>((2 * part * kFullShare + length) >> (level + 1));
    };
    return {context, sevenths(waiting) | sevenths(length - active) << kIdleShareShift};
  }
  /// A cell in which one context holds throughout.
  static Cell filled(const CallTree& tree, ContextId context) {
    return context == kIdle ? Cell{} : Cell{context, tree.waiting(context) ? kFullShare : 0};
  }
  bool operator==(const Cell&) const = default;
};

/// A view of cells as planes of bytes: the shares, then the context from its lowest byte.
/// That is their form in tiles and on the wire, so a frame is mostly copied.
struct CellPlanes {
  static constexpr unsigned kMostPlanes = 5;
  static unsigned needed_for(const CallTree& tree) {
    return 1 + (std::bit_width((tree.size() - 1) | 1) + 7) / 8;
  }

  std::array<std::uint8_t*, kMostPlanes> planes{};
  unsigned count = 0;

  /// Planes that follow each other, each of `cells` bytes.
  static CellPlanes packed(std::uint8_t* bytes, unsigned count, std::size_t cells) {
    CellPlanes view{.count = count};
    for (unsigned plane = 0; plane < count; ++plane) view.planes[plane] = bytes + plane * cells;
    return view;
  }
  void set(std::size_t i, Cell cell) const {
    planes[0][i] = static_cast<std::uint8_t>(cell.shares);
    for (unsigned p = 1; p < count; ++p, cell.context >>= 8)
      planes[p][i] = static_cast<std::uint8_t>(cell.context);
  }
  void fill(std::size_t first, std::size_t length, Cell cell) const {
    std::memset(planes[0] + first, static_cast<int>(cell.shares), length);
    for (unsigned p = 1; p < count; ++p, cell.context >>= 8) {
      std::memset(planes[p] + first, static_cast<int>(cell.context & 0xff), length);
    }
  }
  Cell operator[](std::size_t i) const {
    Cell cell{0, planes[0][i]};
    for (unsigned p = count - 1; p > 0; --p) cell.context = cell.context << 8 | planes[p][i];
    return cell;
  }
  /// Finds where the runs of equal cells end, unless there are more than `most_runs`. Returns whether it did.
  bool find_runs(std::size_t cells, std::size_t most_runs, std::vector<std::uint32_t>& ends) const;
};

}  // namespace rankscope
