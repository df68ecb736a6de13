#include "server/import/shard_values.h"

namespace rankscope {
namespace {

/// Writes the samples of one counter, with a summary of each block.
class CounterWriter {
 public:
  CounterWriter(CheckedFileWriter& file, bool accumulated)
      : file_(file), table_(file), accumulated_(accumulated) {}

  void add(const CounterSample& sample) {
    table_.add(sample);
    if (count_++ % kTableBlockRecords == 0) return summaries_.push_back({sample, sample, {}});
    CounterSummary& summary = summaries_.back();
    summary.levels.add(CounterLevels::between(summary.last, sample, accumulated_),
                       sample.time - summary.last.time);
    summary.last = sample;
  }
  CounterLayout finish() { return {table_.finish(), file_.append(summaries_).offset}; }

 private:
  CheckedFileWriter& file_;
  RecordTableWriter<CounterSample> table_;
  bool accumulated_;
  std::uint64_t count_ = 0;
  std::vector<CounterSummary> summaries_;
};

}  // namespace

void write_markers(ShardWork& shard) {
  ExternalSorter<Marker> markers(shard.space);
  shard.for_each<Marker>([&](const Marker& marker, std::uint32_t /*part*/) { markers.add(marker); });
  shard.record.markers = shard.write_table(markers, shard.outcome.others, shard.outcome.counts.markers);
}

void write_counters(ShardWork& shard) {
  ExternalSorter<CounterChange> changes(shard.space);
  shard.for_each<CounterChange>(
      [&](const CounterChange& change, std::uint32_t /*part*/) { changes.add(change); });
  for (const CounterChange* change = changes.next(); change != nullptr;) {
    const std::uint32_t counter = change->counter;
    CounterWriter writer(shard.file, shard.draft.counters()[counter].accumulated != 0);
    for (double value = 0; change != nullptr && change->counter == counter;) {
      const Time time = change->sample.time;
      for (; change != nullptr && change->counter == counter && change->sample.time == time;
           change = changes.next()) {
        value = change->sample.value() + (change->adds ? value : 0);
      }
      writer.add(CounterSample::of(time, value));
      shard.outcome.others.add(Interval{time, time});
    }
    shard.outcome.counters.emplace_back(counter, writer.finish());
  }
}

}  // namespace rankscope
