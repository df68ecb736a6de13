#include <array>
#include <map>

#include "proto/analysis.pb.h"
#include "server/analysis/answers.h"
#include "server/analysis/iteration_marks.h"
#include "server/analysis/overlap_meter.h"
#include "server/clocks/process_clocks.h"
#include "server/query/table_writer.h"

namespace rankscope {
namespace {

/// How many iterations of all processes are held at a time.
constexpr std::uint64_t kMeasuresAtOnce = 1 << 18;

/// Where one process stands in its iterations.
struct Bookmark {
  TrackId track = kNone;     ///< The first of its tracks that has any.
  std::uint64_t number = 0;  ///< Of the next one,
  std::uint64_t step = 0;    ///< and where to look for it.
  std::uint64_t end = 0;     ///< The number after its last in the window.
};

/// Some steps of a CallPeriod.
struct PeriodPage {
  ProcessId process = kNone;
  FunctionId last_call = kNone;
  ProcessClocks clocks;
  std::uint64_t first = 0;  ///< The number of the first bound.
  std::vector<Time> bounds;

  Iteration step(const Trace& trace, TrackId track, std::uint64_t number) const {
    const auto bound = [&](std::uint64_t place) {
      return clocks.convert(process, trace.track(track).process, bounds.at(place - first));
    };
    return {life_in(trace, track, {bound(number), bound(number + 1)}), kIdle, last_call};
  }
  auto fields() { return std::tie(process, last_call, clocks, first, bounds); }
};

struct IterationPlan {
  Interval window;
  PlaceFilter places;
  FunctionSet functions;
  std::uint32_t between_calls = 0;
  std::optional<PeriodPage> period;  ///< In place of the functions.
  std::vector<Bookmark> bookmarks;
  std::uint64_t page_end = 0;

  auto fields() { return std::tie(window, places, functions, between_calls, period, bookmarks, page_end); }
};

Bookmark first_bookmark(const Trace& trace, const IterationPlan& plan, TrackId any_track,
                        std::span<const std::uint8_t> marks, const Worker& worker) {
  for (const TrackId track : sibling_tracks(trace, any_track)) {
    if (!plan.places(kNone, track) || trace.track(track).kind() == TrackKind::other) continue;
    Bookmark bookmark{track};
    IterationCursor cursor(trace, track, marks, plan.between_calls);
    for (auto next = cursor.next(); next && next->time.begin < plan.window.end; next = cursor.next()) {
      worker.check();
      ++bookmark.end;
      if (next->time.begin < plan.window.begin) bookmark = {track, bookmark.end, cursor.step(), bookmark.end};
    }
    if (bookmark.end > 0) return bookmark;
  }
  return {};
}

const Fold<IterationPlan, ByPlace<Bookmark>> kBookmarks(
    "iteration bookmarks", [](const Trace& trace, const IterationPlan& plan, std::span<const Item> tracks,
                              ByPlace<Bookmark>& bookmarks, Worker& worker) {
      const std::vector<std::uint8_t> marks = plan.functions.contexts_under(trace.tree());
      for (const Item track : tracks)
        bookmarks.add(track, first_bookmark(trace, plan, track.id, marks, worker));
    });

/// One iteration of one process.
struct Measure {
  std::uint64_t number = 0;
  TrackId track = kNone;
  Iteration iteration;
  Overlap overlap;

  Time length() const { return iteration.time.length(); }
};

struct MeasurePage {
  std::vector<Measure> measures;
  Bookmark next;

  auto fields() { return std::tie(measures, next); }
};

const Fold<IterationPlan, ByPlace<MeasurePage>> kMeasures(
    "iterations", [](const Trace& trace, const IterationPlan& plan, std::span<const Item> tracks,
                     ByPlace<MeasurePage>& pages, Worker& worker) {
      const std::vector<std::uint8_t> marks = plan.functions.contexts_under(trace.tree());
      for (const Item track : tracks) {
        MeasurePage page{.next = plan.bookmarks[track.place]};
        IterationCursor cursor(trace, track.id, marks, plan.between_calls, page.next.step);
        OverlapMeter meter(trace, track.id, plan.places);
        for (; page.next.number < std::min(page.next.end, plan.page_end); ++page.next.number) {
          worker.check();
          const Iteration iteration = plan.period ? plan.period->step(trace, track.id, page.next.number)
                                                  : cursor.next().value_or(Iteration());
          if (plan.period && iteration.time.length() == 0) continue;
          page.measures.push_back({page.next.number, track.id, iteration, meter.measure(iteration.time)});
        }
        page.next.step = cursor.step();
        pages.add(track, std::move(page));
      }
    });

/// One iteration of all processes.
struct IterationSummary {
  Measure busiest;
  Interval time;
  std::size_t processes = 0;
  Time median = 0;
  Time longest = 0;
  Overlap mean;

  /// Requires at least one.
  static IterationSummary of(std::span<const Measure> measures) {
    IterationSummary summary{measures.front(), measures.front().iteration.time, measures.size()};
    std::vector<Time> lengths;
    Overlap sum;
    for (const Measure& measure : measures) {
      if (measure.overlap.busy > summary.busiest.overlap.busy) summary.busiest = measure;
      summary.time = hull_of(summary.time, measure.iteration.time);
      lengths.push_back(measure.length());
      for (const auto part : kParts) sum.*part = checked_sum(sum.*part, measure.overlap.*part);
    }
    summary.median = median_of(lengths);
    summary.longest = std::ranges::max(lengths);
    for (const auto part : kParts) summary.mean.*part = sum.*part / static_cast<Time>(measures.size());
    return summary;
  }

  static constexpr std::array kParts = {&Overlap::busy, &Overlap::communication, &Overlap::exposed};
};

class IterationsAnswer {
 public:
  IterationsAnswer(Query& query, const pb::IterationsRequest& request)
      : query_(query),
        trace_(query.trace()),
        request_(request),
        plan_{window_of(request.window()), {query.served(), request.selection()}} {
    const std::vector<TrackId> firsts =
        first_of_each_process(trace_, executing_tracks(query, request.selection()));
    IterationMarks marks;
    if (!request.function().text().empty()) {
      marks.functions = matching_functions(query, request.function());
      plan_.between_calls = request.between_calls();
    } else if (request.between_calls() > 0) {
      fail(ErrorCode::bad_request, "iterations between calls need the function of those calls");
    } else if (!firsts.empty()) {
      marks = recognise_iterations(query, firsts[firsts.size() / 2]);
    }
    if (marks.functions) find_iterations(*marks.functions, firsts);
    if (marks.period) take_period(marks.period, firsts);
    per_column_ = per_bin(end_ - first_, request.columns());
    per_row_ = per_bin(tracks_.size(), request.rows());
  }

  void write_record() const {
    TableWriter record(query_, tables::iterations::kRecord);
    record.cells(text_or_null(function_name()), end_ - first_, tracks_.size(), per_column_, per_row_);
    record.row(period_ || plan_.between_calls > 0, period_ ? std::optional(period_->calls) : std::nullopt,
               id_or_null(period_ ? period_->process : kNone));
    record.finish();
  }

  /// Also sums up each column.
  void write_cells() {
    TableWriter table(query_, tables::iterations::kCells, request_.without_cells() ? 0 : kAllRows);
    const std::uint64_t page_size =
        std::max<std::uint64_t>(1, kMeasuresAtOnce / std::max<std::size_t>(1, tracks_.size()));
    const bool is_cut = request_.has_limit() && request_.limit() <= (end_ - first_) / per_column_;
    const std::uint64_t end = is_cut ? first_ + request_.limit() * per_column_ : end_;
    for (std::uint64_t number = first_; number < end;) {
      query_.executor().progress("measuring iterations", share_of(number - first_, end - first_));
      for (const std::vector<Measure>& measures : measure_page(number, std::min(end, number + page_size))) {
        add_to_column((number - first_) / per_column_, measures);
        if (++number == end || (number - first_) % per_column_ == 0) write_column(table);
      }
    }
    table.finish();
  }

  void write_summaries() const {
    TableWriter table(query_, tables::iterations::kIterations);
    for (const auto& [column, summary] : summaries_) {
      const Measure& busiest = summary.busiest;
      table.row(busiest.number, trace_.function_name(busiest.iteration.function), summary.time.begin,
                summary.time.end, summary.processes, summary.median, summary.longest, summary.mean.busy,
                summary.mean.communication, summary.mean.exposed,
                id_or_null(trace_.track(busiest.track).process), busiest.overlap.busy, busiest.track);
    }
    table.finish();
  }

 private:
  void find_iterations(const FunctionSet& functions, const std::vector<TrackId>& firsts) {
    plan_.functions = functions;
    plan_.bookmarks = kBookmarks.run(query_, plan_, firsts, "finding iterations").in_order(firsts.size());
    std::erase_if(plan_.bookmarks, [](const Bookmark& bookmark) { return bookmark.number == bookmark.end; });
    if (plan_.bookmarks.empty()) return;
    for (const Bookmark& bookmark : plan_.bookmarks) tracks_.push_back(bookmark.track);
    first_ = std::ranges::min(plan_.bookmarks, {}, &Bookmark::number).number;
    end_ = std::ranges::max(plan_.bookmarks, {}, &Bookmark::end).end;
  }

  void take_period(const std::shared_ptr<const CallPeriod>& period, const std::vector<TrackId>& firsts) {
    const auto steps_before = [&](Time time) {
      return std::min<std::uint64_t>(std::ranges::lower_bound(period->bounds, time) - period->bounds.begin(),
                                     period->steps());
    };
    first_ = steps_before(plan_.window.begin);
    end_ = steps_before(plan_.window.end);
    if (first_ == end_) return;
    period_ = period;
    plan_.period = {period->process, period->last_call, process_clocks(query_)};
    tracks_ = firsts;
    for (const TrackId track : firsts) plan_.bookmarks.push_back({track, first_, 0, end_});
  }

  std::string function_name() const {
    if (tracks_.empty()) return {};
    if (period_) return std::string(trace_.function_name(period_->last_call));
    const std::vector<std::uint8_t> marks = plan_.functions.contexts_under(trace_.tree());
    const auto first =
        IterationCursor(trace_, tracks_.front(), marks, plan_.between_calls, plan_.bookmarks.front().step)
            .next();
    const FunctionId function = first.value_or(Iteration()).function;
    const std::string name(trace_.function_name(function));
    const std::size_t number = name.find_last_not_of("0123456789") + 1;
    return trace_.role(function) == Role::step && number < name.size() ? name.substr(0, number) + "N" : name;
  }

  /// For each iteration from `first` to before `end`, the processes that have it.
  std::vector<std::vector<Measure>> measure_page(std::uint64_t first, std::uint64_t end) {
    plan_.page_end = end;
    if (plan_.period) {
      const auto bounds = std::span(period_->bounds).subspan(first, end - first + 1);
      plan_.period->first = first;
      plan_.period->bounds.assign(bounds.begin(), bounds.end());
    }
    const std::vector<MeasurePage> pages = kMeasures.run(query_, plan_, tracks_).in_order(tracks_.size());
    std::vector<std::vector<Measure>> iterations(end - first);
    for (std::size_t place = 0; place < pages.size(); ++place) {
      plan_.bookmarks[place] = pages[place].next;
      for (const Measure& measure : pages[place].measures)
        iterations[measure.number - first].push_back(measure);
    }
    return iterations;
  }

  Time value_of(const Measure& measure) const {
    if (request_.measure() == pb::IterationsRequest::LENGTH) return measure.length();
    return request_.measure() == pb::IterationsRequest::EXPOSED ? measure.overlap.exposed
                                                                : measure.overlap.busy;
  }

  void add_to_column(std::uint64_t column, std::span<const Measure> measures) {
    if (measures.empty()) return;
    const IterationSummary summary = IterationSummary::of(measures);
    if (IterationSummary& kept = summaries_.try_emplace(column, summary).first->second;
        summary.longest > kept.longest)
      kept = summary;
    if (request_.without_cells()) return;
    for (const Measure& measure : measures) {
      const auto place =
          static_cast<std::size_t>(std::ranges::lower_bound(tracks_, measure.track) - tracks_.begin());
      Measure& kept = column_.try_emplace(place / per_row_, measure).first->second;
      if (value_of(measure) > value_of(kept)) kept = measure;
    }
  }

  void write_column(TableWriter& table) {
    for (const auto& [row, cell] : std::exchange(column_, {})) {
      table.row(cell.number, id_or_null(trace_.track(cell.track).process), cell.track,
                cell.iteration.time.begin, cell.iteration.time.end, cell.length(), cell.overlap.busy,
                cell.overlap.communication, cell.overlap.exposed, (cell.number - first_) / per_column_, row);
    }
  }

  Query& query_;
  const Trace& trace_;
  const pb::IterationsRequest& request_;
  IterationPlan plan_;
  std::shared_ptr<const CallPeriod> period_;
  std::vector<TrackId> tracks_;
  std::uint64_t first_ = 0;
  std::uint64_t end_ = 0;
  std::uint64_t per_column_ = 1;
  std::uint64_t per_row_ = 1;
  std::map<std::size_t, Measure> column_;  ///< By row.
  std::map<std::uint64_t, IterationSummary> summaries_;
};

}  // namespace

void answer(Query& query, const pb::IterationsRequest& request) {
  IterationsAnswer iterations(query, request);
  iterations.write_record();
  iterations.write_cells();
  iterations.write_summaries();
}

}  // namespace rankscope
