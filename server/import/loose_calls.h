#pragma once

#include <deque>
#include <functional>

#include "server/import/external_sorter.h"
#include "server/import/lanes.h"

namespace rankscope {

/// Collects the calls of a part's tracks that come in any order, and replays them in order. Not thread-safe.
class LooseCalls {
 public:
  LooseCalls(const RecorderContext& context, const SortSpace& space);

  /// Its `serial` is set here.
  void add_slot(LooseSlot slot);
  /// A begin, or with the function kNone an end.
  void add_mark(std::uint32_t track, Time time, FunctionId function, AttributesRef attributes);
  void add_end(const Half& half) { ends_.add({half}); }

  /// `end_of(track)` is when its open slots end. `check` is called often, and may throw.
  void replay(const std::function<Time(std::uint32_t)>& end_of, const std::function<void()>& check);

 private:
  struct Mark {
    std::uint32_t track;
    FunctionId function;
    Time time;
    std::uint64_t serial;
    AttributesRef attributes;

    std::int64_t sort_key() const { return track; }
    bool operator<(const Mark& other) const {
      return std::tie(track, time, serial) < std::tie(other.track, other.time, other.serial);
    }
  };
  /// Where one call ends and the next begins, a receive belongs to the first and a send to the second.
  struct LooseEnd : Half {
    std::int64_t sort_key() const { return end.track; }
    bool sends() const { return side == Side::send || side == Side::link_start; }
    auto place() const { return std::tuple(end.track, end.time, sends(), posting.serial, key, peer); }
    bool operator<(const LooseEnd& other) const { return place() < other.place(); }
    bool precedes(const LooseSlot& slot) const {
      return std::tuple(end.track, end.time, sends()) <= std::tuple(slot.track, slot.time.begin, false);
    }
  };

  void pair_marks();
  /// In order, or null. The slot holds until the next call.
  const LooseSlot* next_slot();
  bool is_gpu_work(const LooseSlot& slot) const;
  /// Where the work that follows `slot` on its stream begins, if `slot` covers too much of it to be true.
  std::optional<Time> true_end_of(const LooseSlot& slot);

  const RecorderContext& context_;
  std::uint64_t serial_ = 0;
  ExternalSorter<Mark> marks_;
  ExternalSorter<LooseSlot> slots_;
  ExternalSorter<LooseEnd> ends_;
  std::deque<LooseSlot> looked_at_;  ///< Taken from `slots_`, but not yet replayed.
  LooseSlot current_;
};

}  // namespace rankscope
