// Stacks at an instant, listings of slots, and searches among them.
#include "common/error.h"
#include "proto/queries.pb.h"
#include "server/query/answers.h"
#include "server/query/fold.h"
#include "server/query/pattern.h"
#include "server/query/scan.h"
#include "server/query/selection.h"
#include "server/store/track_slots.h"

namespace rankscope {
namespace {

constexpr std::size_t kStackPageTracks = 65536;
constexpr std::uint64_t kMostFound = 100000;

const Fold<Time, ByPlace<ContextId>> kStacks("stacks", [](const Trace& trace, const Time& time,
                                                          std::span<const Item> tracks,
                                                          ByPlace<ContextId>& sum, Worker& /*worker*/) {
  for (const Item track : tracks) sum.add(track, context_at(trace, track.id, time));
});

void write_slot(RowWriter& row, const Trace& trace, TrackId track, const Slot& slot) {
  row.cells(track, slot.depth, trace.function_name(trace.tree().function(slot.context)), slot.time.begin,
            slot.time.end, slot.context);
}

class SlotScan final : public Scan {
 public:
  SlotScan(const ServedTrace& served, Executor& executor, const pb::SlotsRequest& filter)
      : trace_(*served.trace),
        executor_(executor),
        filter_(filter),
        window_(window_of(filter.window())),
        attributes_(trace_) {
    const FunctionSet functions(trace_, filter.function(), executor);
    contexts_ =
        slot_filter(trace_.tree(), functions, filter.has_max_depth() ? filter.max_depth() : kMaxDepth);
    tracks_ = served.selections->tracks(filter.selection());
    if (functions.is_empty()) tracks_.clear();
  }

  const TableSpec& table() const override {
    return filter_.attributes() ? tables::kSlotsWithAttributes : tables::kSlots;
  }
  bool next(RowWriter& row) override {
    for (; place_ < tracks_.size(); ++place_, cursor_.reset()) {
      if (!cursor_) {
        executor_.progress("listing", static_cast<double>(place_) / static_cast<double>(tracks_.size()));
        cursor_.emplace(trace_, tracks_[place_], window_, contexts_.get(), [this] { executor_.check(); });
        cursor_->require_length(
            static_cast<Time>(std::min<std::uint64_t>(filter_.min_length_ns(), INT64_MAX)));
      }
      if (const Slot* slot = cursor_->next()) {
        write_slot(row, trace_, tracks_[place_], *slot);
        if (!filter_.attributes()) return true;
        const FunctionRecord& record = trace_.functions()[trace_.tree().function(slot->context)];
        row.cells(text_or_null(cursor_->attributes(*slot, attributes_)),
                  text_or_null(trace_.text(record.source_file)),
                  id_or_null(record.source_line == 0 ? kNone : record.source_line));
        return true;
      }
    }
    return false;
  }

 private:
  const Trace& trace_;
  Executor& executor_;
  const pb::SlotsRequest& filter_;
  Interval window_;
  AttributeReader attributes_;
  std::unique_ptr<SlotFilter> contexts_;
  std::vector<TrackId> tracks_;
  std::size_t place_ = 0;
  std::optional<SlotCursor> cursor_;  ///< Of the track at `place_`.
};

struct SlotPlace {
  Time begin;
  TrackId track;
  std::uint32_t depth;
  auto operator<=>(const SlotPlace&) const = default;
};

struct FoundSlot {
  Time rank;  ///< The least is the best.
  TrackId track;
  Slot slot;

  SlotPlace place() const { return {slot.time.begin, track, slot.depth}; }
};

/// The best few slots that have been offered.
struct BestSlots {
  std::vector<FoundSlot> heap;  ///< The worst on top.
  std::uint64_t wanted = 0;
  bool backwards = false;
  std::shared_ptr<const SlotFilter> filter;  ///< Kept between the tracks of one thread; not sent.

  auto better() const {
    return [backwards = backwards](const FoundSlot& a, const FoundSlot& b) {
      if (a.rank != b.rank) return a.rank < b.rank;
      const auto order =
          std::tuple(a.place(), a.slot.first_step) <=> std::tuple(b.place(), b.slot.first_step);
      return backwards ? std::is_gt(order) : std::is_lt(order);
    };
  }
  bool full() const { return heap.size() >= wanted; }
  void offer(const FoundSlot& found) {
    if (full() && (heap.empty() || !better()(found, heap.front()))) return;
    heap.push_back(found);
    std::ranges::push_heap(heap, better());
    if (heap.size() <= wanted) return;
    std::ranges::pop_heap(heap, better());
    heap.pop_back();
  }
  void merge(BestSlots&& more) {
    wanted = std::max(wanted, more.wanted);
    backwards = backwards || more.backwards;
    for (const FoundSlot& found : more.heap) offer(found);
  }
  auto fields() { return std::tie(heap, wanted, backwards); }
};

struct SearchArgument {
  FunctionSet functions;
  Interval window;
  pb::SearchRequest::Goal goal = pb::SearchRequest::LONGEST;
  std::optional<SlotPlace> from;
  std::uint64_t wanted = 1;

  auto fields() { return std::tie(functions, window, goal, from, wanted); }
};

/// Searches one track.
class SlotSearch {
 public:
  SlotSearch(const Trace& trace, const SearchArgument& argument, TrackId track, BestSlots& best,
             const Worker& worker)
      : trace_(trace), argument_(argument), track_(track), best_(best), worker_(worker) {}

  void longest() {
    const auto worst_length = [&] { return best_.full() ? -best_.heap.front().rank : 0; };
    SlotCursor cursor = slots_in(argument_.window);
    cursor.require_length(length_of_longest(trace_, track_, argument_.window, best_.filter.get(),
                                            best_.wanted, worst_length()));
    while (const Slot* slot = cursor.next()) {
      const FoundSlot found{-slot->time.length(), track_, *slot};
      best_.offer(found);
      // Of equally long slots the earlier wins.
      if (best_.full())
        cursor.require_length(worst_length() +
                              (slot->time.begin > best_.heap.front().slot.time.begin ? 1 : 0));
    }
  }

  void next() {
    const Time from = argument_.from ? argument_.from->begin : -kTimeLimit;
    const auto is_too_late = [&](Time begin) { return best_.full() && begin > best_.heap.front().rank; };
    Interval window{std::max(from, argument_.window.begin), argument_.window.end};
    if (from >= window.end) return;
    // Slots that begin before the window still touch its begin.
    if (is_too_late(window.end - 1)) window.end = std::max(best_.heap.front().rank, window.begin) + 1;
    for (SlotCursor cursor = slots_in(window); const Slot* slot = cursor.next();) {
      if (is_too_late(slot->time.begin)) return;
      const FoundSlot found{slot->time.begin, track_, *slot};
      if ((!argument_.from || found.place() > *argument_.from) && argument_.window.holds(slot->time))
        best_.offer(found);
    }
  }

  /// Cursors only go forwards. So it goes back in stretches that double while they have no match, and halves
  /// one that has a match until that is short enough to be listed.
  void previous() {
    constexpr std::uint64_t kMostListedBlocks = 8;
    const StepSource steps = trace_.steps(track_);
    Time edge = std::min(steps.layout().end + 1, argument_.window.end);
    if (argument_.from) edge = std::min(edge, argument_.from->begin + 1);
    const auto offer = [&](const Slot& slot) {
      const FoundSlot found{-slot.time.begin, track_, slot};
      if ((!argument_.from || found.place() < *argument_.from) && argument_.window.holds(slot.time))
        best_.offer(found);
    };
    for (std::uint64_t blocks = 1; edge > steps.layout().begin;) {
      if (best_.full() && best_.heap.front().rank < 1 - edge) return;
      if (edge <= argument_.window.begin) {
        // What began before the window and belongs to it is open at its begin.
        for (SlotCursor cursor = slots_in({argument_.window.begin, argument_.window.begin});
             const Slot* slot = cursor.next();) {
          if (slot->time.begin < edge) offer(*slot);
        }
        return;
      }
      const std::uint64_t here = steps.blocks_before(edge);
      const Time begin = std::max(steps.block_time(here - std::min(here, blocks)), argument_.window.begin);
      SlotCursor cursor = slots_in({begin, edge});
      const Slot* slot = cursor.next();
      while (slot != nullptr && slot->time.begin < begin) slot = cursor.next();
      if (slot != nullptr && blocks > kMostListedBlocks) {
        blocks /= 2;
        continue;
      }
      for (; slot != nullptr; slot = cursor.next()) offer(*slot);
      edge = begin;
      blocks *= 2;
    }
  }

 private:
  SlotCursor slots_in(Interval window) const {
    return {trace_, track_, window, best_.filter.get(), [&] { worker_.check(); }};
  }

  const Trace& trace_;
  const SearchArgument& argument_;
  TrackId track_;
  BestSlots& best_;
  const Worker& worker_;
};

const Fold<SearchArgument, BestSlots> kSearch("search", [](const Trace& trace, const SearchArgument& argument,
                                                           std::span<const Item> tracks, BestSlots& best,
                                                           Worker& worker) {
  if (!best.filter) best.filter = slot_filter(trace.tree(), argument.functions);
  best.wanted = argument.wanted;
  best.backwards = argument.goal == pb::SearchRequest::PREVIOUS;
  for (const Item track : tracks) {
    SlotSearch search(trace, argument, track.id, best, worker);
    if (argument.goal == pb::SearchRequest::LONGEST) {
      search.longest();
    } else {
      best.backwards ? search.previous() : search.next();
    }
  }
});

void search_functions(Query& query, const pb::SearchRequest& request) {
  pb::ProfileRequest profile;
  *profile.mutable_window() = request.window();
  *profile.mutable_selection() = request.selection();
  *profile.mutable_function() = request.function();
  if (request.has_limit()) profile.set_limit(request.limit());
  answer(query, profile);
}

}  // namespace

void answer(Query& query, const pb::StackRequest& request) {
  const Trace& trace = query.trace();
  TableWriter table(query, tables::kStacks, limit_of(request));
  std::vector<std::string_view> stack;
  for_each_page(
      query, selected_tracks(query, request.selection()), kStackPageTracks, "listing",
      [&](const std::vector<TrackId>& page) {
        const std::vector<ContextId> contexts =
            kStacks.run(query, request.at_ns(), page).in_order(page.size());
        for (std::size_t i = 0; i < page.size() && !table.full(); ++i) {
          stack.resize(trace.tree().height(contexts[i]));
          for (ContextId context = contexts[i]; context != kIdle; context = trace.tree().parent(context)) {
            stack[trace.tree().height(context) - 1] = trace.function_name(trace.tree().function(context));
          }
          table.row(page[i], stack);
        }
        return !table.full();
      });
  table.finish();
}

std::unique_ptr<Scan> scan(const ServedTrace& served, Executor& executor, const pb::SlotsRequest& filter) {
  return std::make_unique<SlotScan>(served, executor, filter);
}

void answer(Query& query, const pb::SlotsRequest& request) { answer_with_listing(query, request); }

void answer(Query& query, const pb::SearchRequest& request) {
  if (request.goal() == pb::SearchRequest::FUNCTIONS) return search_functions(query, request);
  if (!pb::SearchRequest::Goal_IsValid(request.goal()))
    fail(ErrorCode::unsupported, "this server does not know that kind of search; upgrade it");
  SearchArgument argument{FunctionSet(query.trace(), request.function(), query.executor()),
                          window_of(request.window()), request.goal()};
  if (request.has_from()) {
    argument.from = {std::clamp(request.from().begin_ns(), -kTimeLimit, kTimeLimit), request.from().track(),
                     request.from().depth()};
  }
  if (request.has_limit()) argument.wanted = request.limit();
  if (argument.wanted > kMostFound)
    fail(ErrorCode::limit, "a search finds at most {} slots; list more with `rankscope slots`", kMostFound);
  std::vector<TrackId> tracks = selected_tracks(query, request.selection());
  if (argument.functions.is_empty() || argument.wanted == 0) tracks.clear();
  BestSlots best = kSearch.run(query, argument, std::move(tracks), "searching");
  std::ranges::sort_heap(best.heap, best.better());
  TableWriter table(query, tables::kSlots);
  for (const FoundSlot& found : best.heap) {
    write_slot(table, query.trace(), found.track, found.slot);
    table.end_row();
  }
  table.finish();
}

}  // namespace rankscope
