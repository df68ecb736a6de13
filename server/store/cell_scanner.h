#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "server/store/cells.h"
#include "server/store/change_cursor.h"
#include "server/store/heavy_path.h"

namespace rankscope {

/// What happened in a cell.
struct Mixture {
  std::span<const ContextTime> times;
  Time active;
  Time waiting;
  ContextId shown;  ///< Unless there are more than two `times`. With none, the first slot of length zero.

  bool needs_heavy_path() const { return times.size() > 2; }
};

/// Divides a track's steps into cells. Not thread-safe; it takes memory for every context, so keep it.
class CellScanner {
 public:
  explicit CellScanner(const CallTree& tree)
      : tree_(tree), time_of_(tree.size()), touched_(new ContextTime[tree.size() + 1]) {}

  /// Reports cells [first, end) of `level` in order: `on_filled(count, context)` for some in which one
  /// context holds throughout, and `on_mixture(mixture)` for each of the others.
  /// `cursor` is a ChangeCursor, or the ChangeList of these cells.
  template <class Cursor, class OnFilled, class OnMixture>
  [[gnu::flatten]] void scan(Cursor& cursor, int level, std::int64_t first, std::int64_t end,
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

  /// Makes the mixture of a cell out of the times of its steps, in their place.
  Mixture add_up(std::span<ContextTime> steps) {
    if (std::exchange(scanning_, false)) std::ranges::fill(time_of_, 0);
    std::size_t count = 0;
    for (const auto [context, time] : steps) {
      const Time spent = context == kIdle ? 0 : time;
      const Time before = std::exchange(time_of_[context], time_of_[context] + spent);
      steps[count].context = context;
      count += static_cast<std::size_t>(before == 0) & static_cast<std::size_t>(spent > 0);
    }
    return take_mixture(tree_, steps.first(count), time_of_.data(), kIdle);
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
    if (!touched.empty()) mixture.shown = HeavyPath::of_two(touched);
    return mixture;
  }
  static void sort_contexts(std::span<ContextTime> touched);

  const CallTree& tree_;
  std::vector<Time> time_of_;               ///< Zero, but for the contexts of the cell being scanned.
  std::unique_ptr<ContextTime[]> touched_;  ///< Not initialised, so that only the part in use takes memory.
  bool scanning_ = false;
};

}  // namespace rankscope
