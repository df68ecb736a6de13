#include <cmath>

#include "proto/queries.pb.h"
#include "server/query/answers.h"
#include "server/query/columns.h"
#include "server/query/pattern.h"
#include "server/query/scan.h"
#include "server/query/selection.h"

namespace rankscope {
namespace {

/// Walks through one counter's samples in and next to a window.
class CounterWalk {
 public:
  CounterWalk(const Trace& trace, std::uint32_t counter)
      : record_(trace.counters()[counter]),
        samples_(trace.counter_samples(counter)),
        summaries_(trace.counter_summaries(counter)),
        end_(record_.end == kAbsent ? trace.manifest().extent.end : record_.end) {}

  bool accumulated() const { return record_.accumulated != 0; }

  /// Calls `on_sample(previous, sample)`, where `previous` is null for the first.
  /// `on_block(summary, count)` is asked after a block's first sample, and may return true to stand for the
  /// others.
  template <class OnSample, class OnBlock>
  void walk(Interval window, OnSample on_sample, OnBlock on_block) {
    std::uint64_t block = summaries_.count_while(
        [&](const CounterSummary& summary) { return summary.last.time < window.begin; });
    if (block > 0) last_ = summaries_[block - 1].last;
    const auto visit = [&](const CounterSample& sample) {
      on_sample(last_ ? &*last_ : nullptr, sample);
      last_ = sample;
      return sample.time < window.end;
    };
    for (; block < summaries_.size(); ++block) {
      const CounterSummary& summary = summaries_[block];
      if (!visit(summary.first)) return;
      if (on_block(summary, samples_.blocks()[block].count)) {
        last_ = summary.last;
        continue;
      }
      auto decoder = samples_.decode(samples_.blocks()[block]);
      CounterSample sample;
      for (decoder.next(sample); decoder.next(sample);) {
        if (!visit(sample)) return;
      }
    }
  }

  struct Levels {
    std::vector<CounterLevels> columns;
    std::uint64_t samples = 0;
  };

  Levels levels(const Columns& columns) {
    const Interval window = columns.window();
    Levels result{std::vector<CounterLevels>(columns.count())};
    const auto add = [&](double level, Interval time) {
      const Time end = std::min(time.end, window.end);
      for (Time now = std::max(time.begin, window.begin); now < end;) {
        const std::uint32_t column = columns.at(now);
        const Time until = std::min(end, columns.end_of(column));
        result.columns[column].add(level, until - now);
        now = until;
      }
    };
    walk(
        window,
        [&](const CounterSample* previous, const CounterSample& sample) {
          if (previous != nullptr)
            add(CounterLevels::between(*previous, sample, accumulated()), {previous->time, sample.time});
          result.samples += window.contains(sample.time) ? 1 : 0;
        },
        [&](const CounterSummary& summary, std::uint32_t count) {
          const Interval time{summary.first.time, summary.last.time};
          if (!window.contains(time.begin) || !window.contains(time.end) ||
              columns.at(time.begin) != columns.at(time.end))
            return false;
          result.columns[columns.at(time.begin)].add(summary.levels);
          result.samples += count - 1;
          return true;
        });
    if (last_ && !accumulated()) {
      add(last_->value(), {last_->time, end_});
      // A value at the very end has no length, but it was measured.
      if (window.contains(last_->time)) result.columns[columns.at(last_->time)].add(last_->value(), 0);
    }
    return result;
  }

 private:
  const CounterRecord& record_;
  RecordTable<CounterSample> samples_;
  CheckedArray<CounterSummary> summaries_;
  Time end_;
  std::optional<CounterSample> last_;
};

bool is_known(const CounterLevels& levels) { return levels.min <= levels.max; }

double mean_of(const CounterLevels& levels) {
  return levels.min == levels.max ? levels.min : levels.integral * 1e9 / static_cast<double>(levels.covered);
}

std::vector<std::uint32_t> selected_counters(const ServedTrace& served, const pb::CountersRequest& request) {
  const Trace& trace = *served.trace;
  const PlaceFilter selected(served, request.selection());
  const Matcher matches(request.name());
  std::vector<std::uint32_t> counters(request.counters().begin(), request.counters().end());
  if (counters.empty()) counters = all_below(trace.counters().size());
  std::erase_if(counters, [&](std::uint32_t counter) {
    if (counter >= trace.counters().size())
      fail(ErrorCode::bad_request, "the trace has no counter {}; `rankscope counters` lists them", counter);
    const CounterRecord& record = trace.counters()[counter];
    const bool named = matches(trace.text(record.name)) || matches(trace.text(record.scope)) ||
                       matches(trace.text(record.category));
    return !named || !selected(record.process, record.track) ||
           (request.with_category() && trace.text(record.category).empty());
  });
  return counters;
}

/// An accumulated counter's total is its growth, and any other's is its integral over seconds.
std::string total_unit_of(std::string_view unit, bool accumulated) {
  if (accumulated) return std::string(unit);
  if (unit.ends_with("/s")) return std::string(unit.substr(0, unit.size() - 2));
  return fmt::format("{}·s", unit.empty() ? "value" : unit);
}

/// Whose counter it is, for people. Empty for one of the whole trace.
std::string owner_of(const Trace& trace, const CounterRecord& counter) {
  if (counter.track != kNone) return std::string(trace.text(trace.track(counter.track).name));
  const std::string_view scope = trace.text(counter.scope);
  const ProcessRecord* process = trace.find_process(counter.process);
  std::string name(process == nullptr ? std::string_view() : trace.text(process->name));
  if (name.empty() && counter.process != kNone) name = fmt::format("process {}", counter.process);
  if (scope.empty() || scope == name) return name;
  return name.empty() ? std::string(scope) : fmt::format("{} / {}", name, scope);
}

void write_summary(RowWriter& row, const Trace& trace, std::uint32_t counter, Interval window) {
  const CounterRecord& record = trace.counters()[counter];
  const auto result = CounterWalk(trace, counter).levels({window, 1});
  const CounterLevels& levels = result.columns[0];
  const auto if_known = [&](double value) { return is_known(levels) ? std::optional(value) : std::nullopt; };
  const std::string rate_unit = record.accumulated != 0 ? fmt::format("{}/s", trace.text(record.unit)) : "";
  row.cells(counter, trace.text(record.name), text_or_null(trace.text(record.scope)),
            id_or_null(record.process), id_or_null(record.track), text_or_null(trace.text(record.unit)),
            text_or_null(trace.text(record.category)), record.accumulated != 0, result.samples,
            text_or_null(rate_unit), if_known(levels.min), if_known(levels.max), if_known(mean_of(levels)),
            if_known(levels.integral), id_or_null(record.color),
            text_or_null(total_unit_of(trace.text(record.unit), record.accumulated != 0)),
            text_or_null(owner_of(trace, record)));
}

/// One counter's values in a window.
class CounterValues {
 public:
  CounterValues(const Trace& trace, std::uint32_t counter, Interval window)
      : trace_(trace),
        counter_(counter),
        window_(window),
        samples_(cursor_from_before(trace.counter_samples(counter), window)) {}

  bool next(RowWriter& row) {
    const CounterRecord& record = trace_.counters()[counter_];
    while (const CounterSample* sample = samples_.next()) {
      const std::optional<CounterSample> before = std::exchange(previous_, *sample);
      if (!window_.contains(sample->time)) continue;
      const bool has_rate = record.accumulated != 0 && before.has_value();
      row.cells(counter_, trace_.text(record.name), sample->time, sample->value(),
                has_rate ? std::optional(CounterLevels::between(*before, *sample, true)) : std::nullopt);
      return true;
    }
    return false;
  }

 private:
  /// The first rate needs the last value before the window.
  static TableCursor<CounterSample> cursor_from_before(const RecordTable<CounterSample>& table,
                                                       Interval window) {
    const std::uint64_t block = table.first_block_reaching(window.begin);
    return {table, {block == 0 ? -kTimeLimit : table.blocks()[block - 1].last_begin, window.end}};
  }

  const Trace& trace_;
  std::uint32_t counter_;
  Interval window_;
  TableCursor<CounterSample> samples_;
  std::optional<CounterSample> previous_;
};

void write_columns(RowWriter& row, const Trace& trace, std::uint32_t counter, const Columns& columns) {
  std::vector<double> minima;
  std::vector<double> maxima;
  std::vector<double> means;
  for (const CounterLevels& levels : CounterWalk(trace, counter).levels(columns).columns) {
    minima.push_back(is_known(levels) ? levels.min : NAN);
    maxima.push_back(is_known(levels) ? levels.max : NAN);
    means.push_back(is_known(levels) ? mean_of(levels) : NAN);
  }
  row.cells(counter, minima, maxima, means);
}

class CounterScan final : public Scan {
 public:
  CounterScan(const ServedTrace& served, Executor& executor, const pb::CountersRequest& filter)
      : trace_(*served.trace),
        executor_(executor),
        filter_(filter),
        window_(window_of(filter.window())),
        counters_(selected_counters(served, filter)) {
    if (!pb::CountersRequest::Form_IsValid(filter.form()))
      fail(ErrorCode::unsupported, "this server does not know that form of counters; upgrade it");
  }

  const TableSpec& table() const override {
    if (filter_.form() == pb::CountersRequest::VALUES) return tables::kCounterValues;
    return filter_.form() == pb::CountersRequest::COLUMNS ? tables::kCounterColumns : tables::kCounters;
  }
  bool next(RowWriter& row) override {
    while (!values_ || !values_->next(row)) {
      if (place_ == counters_.size()) return false;
      executor_.check();
      const std::uint32_t counter = counters_[place_++];
      if (filter_.form() == pb::CountersRequest::VALUES) {
        values_.emplace(trace_, counter, window_);
        continue;
      }
      if (filter_.form() == pb::CountersRequest::SUMMARY) {
        write_summary(row, trace_, counter, window_);
      } else {
        write_columns(row, trace_, counter,
                      {bounded_window_of(filter_.window(), trace_.manifest().extent), filter_.columns()});
      }
      break;
    }
    return true;
  }

 private:
  const Trace& trace_;
  Executor& executor_;
  const pb::CountersRequest& filter_;
  Interval window_;
  std::vector<std::uint32_t> counters_;
  std::size_t place_ = 0;
  std::optional<CounterValues> values_;  ///< Of the counter before `place_`.
};

}  // namespace

std::unique_ptr<Scan> scan(const ServedTrace& served, Executor& executor, const pb::CountersRequest& filter) {
  return std::make_unique<CounterScan>(served, executor, filter);
}

void answer(Query& query, const pb::CountersRequest& request) { answer_with_listing(query, request); }

}  // namespace rankscope
