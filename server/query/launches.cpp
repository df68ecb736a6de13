#include "server/query/launches.h"

namespace rankscope {
namespace {

/// A table mixes the launches of many threads. So many are sorted at a time, to read each track in stretches.
constexpr std::size_t kLaunchesAtOnce = 1 << 14;
/// Opening a cursor costs about as much as passing this many slots.
constexpr std::size_t kSlotsWorthPassing = 1024;

/// Follows the stack of one track forwards, with the whole of each call on it.
class StackCursor {
 public:
  StackCursor(const Trace& trace, TrackId track) : trace_(trace), track_(track) {}

  /// Moves to `time`, which must not fall. Times alone cannot tell the stack, since calls of no length and
  /// their neighbours share an instant. So it stops at a call there that `is_wanted`, and says whether it
  /// did.
  template <class IsWanted>
  bool seek(Time time, IsWanted is_wanted) {
    if (!slots_) open(time);
    while (!stack_.empty() && stack_.back().time.end < time) stack_.pop_back();
    for (height_ = 1; height_ <= stack_.size(); ++height_) {
      if (is_wanted(stack_[height_ - 1])) return true;
    }
    for (std::size_t passed = 0; next_ != nullptr && next_->time.begin <= time;) {
      const Slot slot = *next_;
      next_ = slots_->next();
      if (slot.time.end < time) {
        if (++passed == kSlotsWorthPassing) open(time);
        continue;
      }
      stack_.resize(slot.depth);
      stack_.push_back(slot);
      height_ = stack_.size();
      if (is_wanted(slot)) return true;
    }
    while (!stack_.empty() && !stack_.back().time.contains(time)) stack_.pop_back();
    height_ = stack_.size();
    return false;
  }

  /// Down to the wanted call, or else all that holds at the time.
  std::span<const Slot> stack() const { return std::span(stack_).first(height_); }
  const SlotCursor& slots() const { return *slots_; }

 private:
  void open(Time time) {
    stack_.clear();
    next_ = slots_.emplace(trace_, track_, Interval{time - 1, kTimeLimit}).next();
  }

  const Trace& trace_;
  TrackId track_;
  std::optional<SlotCursor> slots_;
  const Slot* next_ = nullptr;
  std::vector<Slot> stack_;
  std::size_t height_ = 0;
};

bool is_launch_call(Role role) { return role == Role::launch || role == Role::launch_copy; }

/// Joins launch arrows to the slots at their two ends.
class LaunchBatch {
 public:
  LaunchBatch(const Trace& trace, const LaunchScope& scope, const Worker& worker)
      : trace_(trace), tree_(trace.tree()), scope_(scope), worker_(worker) {
    if (!scope.time.under.is_all()) under_ = scope.time.under.contexts_under(tree_);
  }

  void add(const Message& arrow) { arrows_.push_back({arrow.from, arrow.to}); }
  bool is_full() const { return arrows_.size() == kLaunchesAtOnce; }

  void drain(const std::function<void(const Launch&)>& visit) {
    for_each_track(&Arrow::to, [&](std::span<const Place> places) { find_work(places); });
    for_each_track(&Arrow::from, [&](std::span<const Place> places) { visit_thread(places, visit); });
    arrows_.clear();
  }

 private:
  struct Arrow {
    MessageEnd from;
    MessageEnd to;
    TrackId stream = kNone;  ///< Once the work is found.
    Slot work;
  };
  struct Place {
    Time time;
    TrackId track;
    std::uint32_t arrow;
  };

  template <class Visit>
  void for_each_track(MessageEnd Arrow::*end, Visit visit) {
    places_.clear();
    for (const Arrow& arrow : arrows_)
      places_.push_back({(arrow.*end).time, (arrow.*end).track, static_cast<std::uint32_t>(places_.size())});
    // A table is nearly in the order of time, which a merge sort profits from.
    std::ranges::stable_sort(places_, [](const Place& one, const Place& other) {
      return one.track != other.track ? one.track < other.track : one.time < other.time;
    });
    for (auto first = places_.begin(); first != places_.end();) {
      const auto last = std::ranges::upper_bound(first, places_.end(), first->track, {}, &Place::track);
      worker_.check();
      visit(std::span<const Place>(std::exchange(first, last), last));
    }
  }

  /// The import may have moved the work to a lane of its stream, or cut its false end. And a bare arrow tells
  /// only an instant. So first all lanes are searched for the very slot, and then for any work at that time.
  void find_work(std::span<const Place> places) {
    const TrackId stream = places.front().track;
    const bool is_gpu = trace_.track(stream).side() == Side::gpu;
    const auto fits = [&](const Slot& slot, const MessageEnd& end, bool exactly) {
      const FunctionId function = tree_.function(slot.context);
      const bool is_bare = end.function == kNone;
      if ((is_bare ? !is_gpu : function != end.function) || !is_gpu_work(trace_.meaning(function).gpu_role))
        return false;
      if (!exactly) return slot.time.begin == end.time || slot.time.contains(end.time);
      return is_bare ? slot.time.begin == end.time : slot.time == Interval{end.call_begin, end.call_end};
    };
    std::vector<Place> missing(places.begin(), places.end());
    for (const bool exactly : {true, false}) {
      for (TrackId lane = stream; !missing.empty() && is_lane_of(stream, lane); ++lane) {
        StackCursor cursor(trace_, lane);
        std::size_t kept = 0;
        for (const Place& place : missing) {
          Arrow& arrow = arrows_[place.arrow];
          if (cursor.seek(place.time, [&](const Slot& slot) { return fits(slot, arrow.to, exactly); })) {
            arrow.stream = lane;
            arrow.work = cursor.stack().back();
          } else {
            missing[kept++] = place;
          }
        }
        missing.resize(kept);
      }
    }
  }

  bool is_lane_of(TrackId stream, TrackId track) const {
    return track == stream || (track < trace_.track_count() && trace_.track(track).lane > 0);
  }

  void visit_thread(std::span<const Place> places, const std::function<void(const Launch&)>& visit) const {
    const TrackId thread = places.front().track;
    StackCursor cursor(trace_, thread);
    std::optional<StackCursor> main;
    if (const TrackId track = under_.empty() ? kNone : main_thread_for(thread); track != kNone)
      main.emplace(trace_, track);
    for (const Place& place : places) {
      const auto& [from, to, stream, work] = arrows_[place.arrow];
      if (stream == kNone || !(scope_.places(kNone, thread) || scope_.places(kNone, stream))) continue;
      const bool has_call = seek_call(cursor, from);
      const std::span<const Slot> stack = cursor.stack();
      if (!under_.empty() && !is_under(stack, from.time, main)) continue;
      std::size_t callers = stack.size() - (has_call ? 1 : 0);
      while (callers > 0 && is_launch_call(role_of(stack[callers - 1]))) --callers;
      visit({thread, from.time, stack, callers, cursor.slots(), stream, work});
    }
  }

  Role role_of(const Slot& slot) const { return trace_.role(tree_.function(slot.context)); }

  bool seek_call(StackCursor& cursor, const MessageEnd& from) const {
    return cursor.seek(from.time, [&](const Slot& slot) {
      if (from.function == kNone) return slot.time.begin == from.time && is_launch_call(role_of(slot));
      return tree_.function(slot.context) == from.function &&
             (slot.time.begin == from.call_begin || slot.time.contains(from.time));
    });
  }

  /// kNone for the main thread itself.
  TrackId main_thread_for(TrackId thread) const {
    for (const TrackId track : sibling_tracks(trace_, thread)) {
      const TrackRecord& record = trace_.track(track);
      if (record.kind() == TrackKind::main && record.recording == trace_.track(thread).recording)
        return track == thread ? kNone : track;
    }
    return kNone;
  }

  bool is_under(std::span<const Slot> stack, Time time, std::optional<StackCursor>& main) const {
    if (!stack.empty() && under_[stack.back().context] != 0) return true;
    const Interval outermost = stack.empty() ? Interval{time, time} : stack.front().time;
    return main && main->seek(time, [&](const Slot& slot) {
      return under_[slot.context] != 0 && slot.time.begin <= outermost.begin &&
             outermost.end <= slot.time.end;
    });
  }

  const Trace& trace_;
  const CallTree& tree_;
  const LaunchScope& scope_;
  const Worker& worker_;
  std::vector<std::uint8_t> under_;  ///< By context; empty if everything counts.
  std::vector<Arrow> arrows_;
  std::vector<Place> places_;
};

}  // namespace

bool has_launches(const Trace& trace) {
  for (const RecordTable<Message>& table : trace.flows()) {
    TableCursor<Message> cursor(table, Interval::everything());
    while (const Message* arrow = cursor.next()) {
      if (arrow->kind == ArrowKind::launch) return true;
    }
  }
  return false;
}

void for_each_launch(const Trace& trace, std::span<const Item> tables, const LaunchScope& scope,
                     const Worker& worker, const std::function<void(const Launch&)>& visit) {
  const Interval window = scope.time.window;
  LaunchBatch batch(trace, scope, worker);
  for (const Item table : tables) {
    // Where the GPU's clock is behind, an arrow ends at its launch.
    TableCursor<Message> cursor(trace.flows()[table.id], {window.begin - 1, window.end});
    while (const Message* arrow = cursor.next()) {
      if (arrow->kind != ArrowKind::launch || !window.contains(arrow->from.time)) continue;
      if (arrow->from.track == kNone || arrow->to.track == kNone) continue;
      // Bare arrows also lead from a call that waits for the GPU to the range that shows the wait.
      const FunctionId call = arrow->from.function;
      if (arrow->to.function == kNone && call != kNone && !is_launch_call(trace.role(call))) continue;
      batch.add(*arrow);
      if (batch.is_full()) batch.drain(visit);
    }
    batch.drain(visit);
  }
}

}  // namespace rankscope
