#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "server/formats/input/name_table.h"
#include "server/model/sink.h"

namespace rankscope {

/// A process, and the tracks that were made for its asynchronous events.
struct AsyncOwner {
  ProcessRef ref = ProcessRef::none;
  std::vector<TrackRef> async_tracks;
};

/// Pairs asynchronous begins and ends, which may come in any order, and lays the groups side by side on
/// tracks of their own: a few for each process and category. It works in batches, so memory is bounded.
class AsyncEvents {
 public:
  static constexpr std::size_t kBatch = 1 << 19;
  static constexpr std::size_t kMostLanes = 32;
  static constexpr std::size_t kMostCategories = 32;  ///< Of one process. The rest share their tracks.

  struct Half {
    std::uint64_t group = 0;
    Time time = 0;
    AttributesRef attributes = AttributesRef::none;
    FunctionRef function = FunctionRef::none;  ///< An end without one closes the latest begin of any name.
    bool begins = false;
  };

  explicit AsyncEvents(TraceSink& sink) : sink_(sink) {}

  /// The process must have its `ref`, and must not move.
  void add(const Half& half, AsyncOwner& process, std::string_view category);
  /// Groups that are still open end at `end`.
  void finish(Time end, std::string_view path);

 private:
  struct Lane {
    TrackRef track;
    Time free_from;
  };
  /// The tracks of one process and category.
  struct Family {
    AsyncOwner* process = nullptr;
    std::string name;
    std::vector<Lane> lanes;
  };
  struct Pending {
    Half half;
    Family* family;
  };
  struct Pair {
    Pending begin;
    Time end;
    AttributesRef end_attributes = AttributesRef::none;
  };

  std::vector<Pair> take_pairs();
  void give_up_on_pending(Time end, std::vector<Pair>& slots);
  void lay_out(std::vector<Pair> slots);
  TrackRef free_track(Family& family, Interval time);

  TraceSink& sink_;
  std::map<AsyncOwner*, NameTable<Family>> families_;
  std::vector<Pending> pending_;
  Time latest_ = -kTimeLimit;
  std::uint64_t unclosed_ = 0;
  std::uint64_t unopened_ = 0;
};

}  // namespace rankscope
