#pragma once

#include <memory>
#include <queue>
#include <vector>

#include "server/import/track_recorder.h"

namespace rankscope {

struct LooseSlot {
  std::uint32_t track = 0;
  FunctionId function = 0;
  Interval time;
  std::uint64_t serial = 0;
  AttributesRef attributes = AttributesRef::none;
  AttributesRef end_attributes = AttributesRef::none;

  std::int64_t sort_key() const { return track; }
  /// Outer slots first.
  bool operator<(const LooseSlot& other) const {
    if (track != other.track) return track < other.track;
    if (time.begin != other.time.begin) return time.begin < other.time.begin;
    return time.end != other.time.end ? time.end > other.time.end : serial < other.serial;
  }
};

/// Nests one thread's sorted slots. A slot goes to the first lane in which it overlaps nothing without lying
/// inside it; each lane after the first is a new track. O(log lanes) a slot.
class Lanes {
 public:
  Lanes(const RecorderContext& context, std::uint32_t track);

  /// GPU work is never the callee of other GPU work: it ran beside it.
  void add(const LooseSlot& slot, bool is_gpu_work);
  /// After the slots that begin before it. Arrows belong to the first lane.
  void add_end(const Half& half);
  void close();

 private:
  struct Lane {
    TrackRecorder recorder;
    std::vector<Time> ends;  ///< Of its open slots, innermost last.
    Time gpu_busy_until = -kTimeLimit;

    Time room() const { return ends.empty() ? kTimeLimit : ends.back(); }
    void leave_until(Time time);
  };
  using Deadline = std::pair<Time, std::size_t>;

  std::size_t extra_lane_for(const LooseSlot& slot);
  void add_lane();
  void update_room(std::size_t lane);

  const RecorderContext& context_;
  std::uint32_t track_;
  Time tolerance_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  // For the extra lanes: when their open slots end, and a tree of maxima over their room, the leaves last.
  std::priority_queue<Deadline, std::vector<Deadline>, std::greater<>> deadlines_;
  std::vector<Time> most_room_;
};

}  // namespace rankscope
