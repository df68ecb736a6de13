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
      }
      while (const Slot* slot = cursor_->next()) {
        if (static_cast<std::uint64_t>(slot->time.length()) < filter_.min_length_ns()) continue;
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
    visit(argument_.window, [&](const Slot& slot) { best_.offer({-slot.time.length(), track_, slot}); });
  }

  /// Looks at stretches that double, starting next to `from`, until no better slot can lie beyond them.
  void nearest(bool forwards) {
    const StepSource steps = trace_.steps(track_);
    const Time last = std::min(steps.layout().end + 1, argument_.window.end);
    const Time first = steps.layout().begin;
    Time edge = forwards ? first : last;
    if (argument_.from)
      edge = forwards ? std::max(first, argument_.from->begin) : std::min(last, argument_.from->begin + 1);
    for (std::uint64_t blocks = 1; forwards ? edge < last : edge > first; blocks *= 2) {
      if (best_.full() && best_.heap.front().rank < (forwards ? edge : 1 - edge)) return;
      const std::uint64_t here = steps.blocks_before(edge);
      const Interval begins =
          forwards ? Interval{edge, std::min(last, std::max(edge, steps.block_time(here + blocks)) + 1)}
                   : Interval{steps.block_time(here - std::min(here, blocks)), edge};
      visit(begins, [&](const Slot& slot) {
        const FoundSlot found{forwards ? slot.time.begin : -slot.time.begin, track_, slot};
        const bool beyond =
            !argument_.from || (forwards ? found.place() > *argument_.from : found.place() < *argument_.from);
        if (beyond && begins.contains(slot.time.begin) && argument_.window.holds(slot.time))
          best_.offer(found);
      });
      edge = forwards ? begins.end : begins.begin;
    }
  }

 private:
  template <class Visit>
  void visit(Interval window, Visit on_match) const {
    SlotCursor cursor(trace_, track_, window, best_.filter.get(), [&] { worker_.check(); });
    while (const Slot* slot = cursor.next()) on_match(*slot);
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
    argument.goal == pb::SearchRequest::LONGEST ? search.longest() : search.nearest(!best.backwards);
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
