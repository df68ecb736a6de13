// Stacks at an instant, listings of slots, and searches among them.
#include "common/error.h"
#include "proto/queries.pb.h"
#include "server/query/answers.h"
#include "server/query/fold.h"
#include "server/query/pattern.h"
#include "server/query/selection.h"
#include "server/query/table_writer.h"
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

std::vector<ColumnSpec> slot_columns() {
  return {{"track"},
          {"depth"},
          {"function", Kind::text},
          {"begin_ns", Kind::time},
          {"end_ns", Kind::time},
          {"context", Kind::integer, ColumnSpec::kDetail}};
}

void write_slot(TableWriter& table, const Trace& trace, TrackId track, const Slot& slot) {
  table.cells(track, slot.depth, trace.function_name(trace.tree().function(slot.context)), slot.time.begin,
              slot.time.end, slot.context);
}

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
  TableWriter table(query, {{"track"}, {"stack", Kind::text, ColumnSpec::kList}}, limited_by(request));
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

// A listing costs what it returns, and the client sets its pace, so the front rank reads it straight from the
// store.
void answer(Query& query, const pb::SlotsRequest& request) {
  const Trace& trace = query.trace();
  const Interval window = window_of(request.window());
  const FunctionSet functions(trace, request.function(), query.executor());
  const auto filter =
      slot_filter(trace.tree(), functions, request.has_max_depth() ? request.max_depth() : kMaxDepth);
  const std::vector<TrackId> tracks = selected_tracks(query, request.selection());
  std::vector<ColumnSpec> columns = slot_columns();
  if (request.attributes())
    columns.insert(columns.end(), {{"attributes", Kind::text}, {"source_file", Kind::text}, {"source_line"}});
  TableWriter table(query, columns, limited_by(request));
  AttributeReader attributes(trace);
  for (std::size_t i = 0; i < tracks.size() && !table.full() && !functions.is_empty(); ++i) {
    query.executor().progress("listing", static_cast<double>(i) / static_cast<double>(tracks.size()));
    SlotCursor cursor(trace, tracks[i], window, filter.get(), [&] { query.executor().check(); });
    while (const Slot* slot = cursor.next()) {
      if (static_cast<std::uint64_t>(slot->time.length()) < request.min_length_ns()) continue;
      write_slot(table, trace, tracks[i], *slot);
      if (request.attributes()) {
        const FunctionRecord& record = trace.functions()[trace.tree().function(slot->context)];
        table.cells(text_or_null(cursor.attributes(*slot, attributes)),
                    text_or_null(trace.text(record.source_file)),
                    id_or_null(record.source_line == 0 ? kNone : record.source_line));
      }
      if (!table.end_row()) break;
    }
  }
  table.finish();
}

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
  TableWriter table(query, slot_columns());
  for (const FoundSlot& found : best.heap) {
    write_slot(table, query.trace(), found.track, found.slot);
    table.end_row();
  }
  table.finish();
}

}  // namespace rankscope
