#include <cmath>

#include "proto/queries.pb.h"
#include "server/query/answers.h"
#include "server/query/columns.h"
#include "server/query/pattern.h"
#include "server/query/selection.h"
#include "server/query/table_writer.h"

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

  /// Calls `on_sample(previous, sample)`, where `previous` is null for the first, until it returns false.
  /// `on_block(summary, count)` is asked after a block's first sample, and may return true to stand for the
  /// others.
  template <class OnSample, class OnBlock>
  void walk(Interval window, OnSample on_sample, OnBlock on_block) {
    std::uint64_t block = summaries_.count_while(
        [&](const CounterSummary& summary) { return summary.last.time < window.begin; });
    if (block > 0) last_ = summaries_[block - 1].last;
    const auto visit = [&](const CounterSample& sample) {
      const bool go_on = on_sample(last_ ? &*last_ : nullptr, sample);
      last_ = sample;
      return go_on && sample.time < window.end;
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
          return true;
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

std::vector<std::uint32_t> selected_counters(Query& query, const pb::CountersRequest& request) {
  const Trace& trace = query.trace();
  const PlaceFilter selected(query.served(), request.selection());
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

void write_summary(TableWriter& table, const Trace& trace, std::uint32_t counter, Interval window) {
  const CounterRecord& record = trace.counters()[counter];
  const auto result = CounterWalk(trace, counter).levels({window, 1});
  const CounterLevels& levels = result.columns[0];
  const auto if_known = [&](double value) { return is_known(levels) ? std::optional(value) : std::nullopt; };
  const std::string rate_unit = record.accumulated != 0 ? fmt::format("{}/s", trace.text(record.unit)) : "";
  table.row(counter, trace.text(record.name), text_or_null(trace.text(record.scope)),
            id_or_null(record.process), id_or_null(record.track), text_or_null(trace.text(record.unit)),
            text_or_null(trace.text(record.category)), record.accumulated != 0, result.samples,
            text_or_null(rate_unit), if_known(levels.min), if_known(levels.max), if_known(mean_of(levels)),
            if_known(levels.integral), id_or_null(record.color),
            text_or_null(total_unit_of(trace.text(record.unit), record.accumulated != 0)),
            text_or_null(owner_of(trace, record)));
}

void write_values(TableWriter& table, const Trace& trace, std::uint32_t counter, Interval window) {
  const std::string_view name = trace.text(trace.counters()[counter].name);
  CounterWalk walk(trace, counter);
  walk.walk(
      window,
      [&](const CounterSample* previous, const CounterSample& sample) {
        if (!window.contains(sample.time)) return true;
        const bool has_rate = walk.accumulated() && previous != nullptr;
        return table.row(
            counter, name, sample.time, sample.value(),
            has_rate ? std::optional(CounterLevels::between(*previous, sample, true)) : std::nullopt);
      },
      [](const CounterSummary& /*summary*/, std::uint32_t /*count*/) { return false; });
}

void write_columns(TableWriter& table, const Trace& trace, std::uint32_t counter, const Columns& columns) {
  std::vector<double> minima;
  std::vector<double> maxima;
  std::vector<double> means;
  for (const CounterLevels& levels : CounterWalk(trace, counter).levels(columns).columns) {
    minima.push_back(is_known(levels) ? levels.min : NAN);
    maxima.push_back(is_known(levels) ? levels.max : NAN);
    means.push_back(is_known(levels) ? mean_of(levels) : NAN);
  }
  table.row(counter, minima, maxima, means);
}

std::vector<ColumnSpec> counter_columns(pb::CountersRequest::Form form) {
  constexpr unsigned kList = ColumnSpec::kList;
  switch (form) {
    case pb::CountersRequest::SUMMARY:
      return {{"counter"},
              {"name", Kind::text},
              {"scope", Kind::text},
              {"process"},
              {"track"},
              {"unit", Kind::text},
              {"category", Kind::text},
              {"accumulated", Kind::boolean},
              {"samples"},
              {"rate_unit", Kind::text},
              {"min", Kind::real},
              {"max", Kind::real},
              {"mean", Kind::real},
              {"total", Kind::real},
              {"color", Kind::integer, ColumnSpec::kDetail},
              {"total_unit", Kind::text},
              {"owner", Kind::text, ColumnSpec::kDetail}};
    case pb::CountersRequest::VALUES:
      return {{"counter"},
              {"name", Kind::text},
              {"time_ns", Kind::time},
              {"value", Kind::real},
              {"rate", Kind::real}};
    case pb::CountersRequest::COLUMNS:
      return {
          {"counter"}, {"min", Kind::real, kList}, {"max", Kind::real, kList}, {"mean", Kind::real, kList}};
    default:
      fail(ErrorCode::unsupported, "this server does not know that form of counters; upgrade it");
  }
}

}  // namespace

void answer(Query& query, const pb::CountersRequest& request) {
  const Trace& trace = query.trace();
  const Interval window = window_of(request.window());
  TableWriter table(query, counter_columns(request.form()), limited_by(request));
  for (const std::uint32_t counter : selected_counters(query, request)) {
    if (table.full()) break;
    query.executor().check();
    if (request.form() == pb::CountersRequest::SUMMARY) write_summary(table, trace, counter, window);
    if (request.form() == pb::CountersRequest::VALUES) write_values(table, trace, counter, window);
    if (request.form() == pb::CountersRequest::COLUMNS) {
      write_columns(table, trace, counter,
                    {bounded_window_of(request.window(), trace.manifest().extent), request.columns()});
    }
  }
  table.finish();
}

}  // namespace rankscope
