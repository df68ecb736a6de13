#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "server/model/call_tree.h"
#include "server/store/step_source.h"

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

/// A context's own time in a cell.
struct ContextTime {
  ContextId context;
  Time time;
};

/// Finds the context that a cell shows. Not thread-safe.
class HeavyPath {
 public:
  explicit HeavyPath(const CallTree& tree);

  /// From the root, goes to the child with most time until the context's own time is at least that child's.
  /// `times` are positive and sorted by context, without the root; `total` is their sum. O(n).
  ContextId operator()(std::span<const ContextTime> times, Time total);

 private:
  /// A subtree whose contexts have been seen up to the current one.
  struct Branch {
    std::uint32_t height;
    ContextId winner;
    Time best;  ///< Its own time, or that of its heaviest child so far.
    Time total;
  };

  CallTree::Overlap overlap_;
  std::vector<Branch> branches_;
};

/// Divides a track's steps into cells. Not thread-safe; it takes memory for every context, so keep it.
class CellScanner {
 public:
  explicit CellScanner(const CallTree& tree)
      : tree_(tree), time_of_(tree.size()), touched_(new ContextTime[tree.size() + 1]) {}

  /// What happened in a cell in which the context changed.
  struct Mixture {
    std::span<const ContextTime> times;  ///< As HeavyPath takes them.
    Time active;
    Time waiting;
    ContextId first_slot;  ///< If there are no `times`: the first slot of length zero, or kIdle.
  };

  /// Reports cells [first, end) of `level` in order: `on_filled(count, context)` for some in which one
  /// context holds throughout, and `on_mixture(mixture)` for each of the others.
  template <class OnFilled, class OnMixture>
  [[gnu::flatten]] void scan(StepCursor& cursor, int level, std::int64_t first, std::int64_t end,
                             OnFilled on_filled, OnMixture on_mixture) {
    // The state is in locals, and all is inlined, so that it stays in registers.
    if (std::exchange(scanning_, true)) std::ranges::fill(time_of_, 0);  // The last scan threw.
    Time* const time_of = time_of_.data();
    ContextTime* const touched = touched_.get();
    const CallTree& tree = tree_;
    Time now = first << level;
    Time cell_end = now;  // No cell is open while these are equal.
    cursor.seek(now);
    ContextId current = cursor.context();
    ContextId first_slot = kIdle;
    std::size_t count = 0;

    const auto spend_until = [&](Time time) {
      const Time spent = current == kIdle ? 0 : time - now;
      const Time before = time_of[current];
      time_of[current] = before + spent;
      touched[count].context = current;
      count += static_cast<std::size_t>(before == 0) & static_cast<std::size_t>(spent > 0);
      now = time;
    };
    const auto move_to_cell = [&](std::int64_t cell) {
      if (now < cell_end) {
        spend_until(cell_end);
        on_mixture(take_mixture(tree, {touched, std::exchange(count, 0)}, time_of,
                                std::exchange(first_slot, kIdle)));
      }
      if (const std::int64_t passed = cell - (cell_end >> level); passed > 0) on_filled(passed, current);
      now = cell << level;
      cell_end = now + (Time{1} << level);
    };
    cursor.advance_to(end << level, [&](Time time, ContextId context) {
      if (time >= cell_end) move_to_cell(time >> level);
      spend_until(std::max(time, now));
      if (count == 0 && first_slot == kIdle && !tree.encloses(context, current)) first_slot = context;
      current = context;
    });
    move_to_cell(end);
    scanning_ = false;
  }

 private:
  /// Moves the times of the `touched` contexts out of `time_of`.
  static Mixture take_mixture(const CallTree& tree, std::span<ContextTime> touched, Time* time_of,
                              ContextId first_slot) {
    if (touched.size() > 2) {
      sort_contexts(touched);
    } else if (!touched.empty()) {
      const ContextId one = touched.front().context;
      const ContextId other = touched.back().context;
      touched.back().context = std::max(one, other);
      touched.front().context = std::min(one, other);
    }
    Mixture mixture{touched, 0, 0, first_slot};
    for (ContextTime& entry : touched) {
      const Time waits = -static_cast<Time>(tree.waiting(entry.context));
      const Time time = std::exchange(time_of[entry.context], 0);
      entry.time = time;
      mixture.active += time;
      mixture.waiting += time & waits;
    }
    return mixture;
  }
  static void sort_contexts(std::span<ContextTime> touched);

  const CallTree& tree_;
  std::vector<Time> time_of_;               ///< Zero, but for the contexts of the cell being scanned.
  std::unique_ptr<ContextTime[]> touched_;  ///< Not initialised, so that only the part in use takes memory.
  bool scanning_ = false;
};

inline ContextId shown_in(const CellScanner::Mixture& mixture, HeavyPath& heavy_path) {
  if (mixture.times.size() > 2) return heavy_path(mixture.times, mixture.active);
  if (mixture.times.empty()) return mixture.first_slot;
  // Of two contexts the longer wins, whether they are siblings or one calls the other.
  return mixture.times[static_cast<std::size_t>(mixture.times.back().time > mixture.times.front().time)]
      .context;
}

}  // namespace rankscope
