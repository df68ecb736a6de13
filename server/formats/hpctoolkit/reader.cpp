#include "server/formats/hpctoolkit/reader.h"

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include "common/error.h"
#include "server/formats/hpctoolkit/experiment_xml.h"
#include "server/formats/hpctoolkit/hpctrace.h"
#include "server/formats/hpctoolkit/meta_db.h"
#include "server/formats/hpctoolkit/time_frame.h"
#include "server/formats/hpctoolkit/trace_db.h"

namespace rankscope::hpctoolkit {
namespace {

/// Declares the tree and where each track's records lie. The records themselves stay in their files.
class DatabaseReader : public Reader {
 public:
  DatabaseReader(Database database, const ReadOptions& options)
      : database_(std::move(database)), options_(options) {}

  std::string format() const override { return "hpctoolkit"; }
  /// Its provisional frames show the whole trace sooner.
  bool can_preview(std::size_t /*part*/) const override { return false; }

  std::vector<std::string> source_files() const override {
    std::vector<std::string> files = {database_.tree};
    if (!database_.profiles.empty()) files.push_back(database_.profiles);
    files.insert(files.end(), database_.traces.begin(), database_.traces.end());
    return files;
  }

  std::vector<std::uint64_t> part_sizes() override { return {std::filesystem::file_size(database_.tree)}; }

  void read(std::size_t, TraceSink& sink) const override {
    if (database_.form == Form::v4) {
      TraceDb traces = read_trace_db(database_, read_meta_db(database_.tree, sink), sink);
      return declare(std::move(traces.lines), {1, traces.stated_range}, sink);
    }
    const Experiment experiment = read_experiment_xml(database_.tree, sink);
    const Clock clock{experiment.ns_per_tick.value_or(customary_ns_per_tick()), experiment.stated_range};
    declare(database_.form == Form::interim ? read_trace_db(database_, experiment.kinds, sink).lines
                                            : read_hpctraces(database_, clock.ns_per_tick, sink),
            clock, sink);
  }

 private:
  std::uint32_t customary_ns_per_tick() const {
    if (database_.form == Form::interim) return 1;
    return std::clamp<std::int64_t>(options_.time_unit_ns.value_or(1000), 1, UINT32_MAX);
  }

  void declare(std::vector<Line> lines, const Clock& clock, TraceSink& sink) const {
    if (lines.empty()) {
      sink.warn("no_samples", fmt::format("{} holds no samples; the run may have been shorter than the "
                                          "sampling period",
                                          database_.traces.front()));
    }
    const TimeFrame frame = find_time_frame(database_, lines, clock);
    std::unordered_map<std::uint32_t, ProcessRef> ranked;
    std::unordered_map<std::string, ProcessRef> unranked;
    MappedRecords mapped{.big_endian = database_.record_order() == std::endian::big,
                         .origin_ticks = frame.origin_ticks,
                         .ns_per_tick = clock.ns_per_tick,
                         .plausible = frame.plausible};
    for (Line& line : lines) {
      ProcessRef& process = line.process.rank
                                ? ranked.try_emplace(*line.process.rank, ProcessRef::none).first->second
                                : unranked.try_emplace(line.process.key, ProcessRef::none).first->second;
      if (process == ProcessRef::none) process = sink.add_process(std::move(line.process));
      line.track.process = process;
      mapped.path = database_.traces[line.records.file];
      mapped.offset = line.records.offset;
      mapped.count = line.records.count;
      mapped.record_size = line.records.size;
      mapped.time_mask = line.records.time_mask;
      sink.map_track(sink.add_track(std::move(line.track), Arrival::in_order), mapped);
    }
    sink.progress(1);
  }

  Database database_;
  ReadOptions options_;
};

}  // namespace

std::unique_ptr<Reader> open(const std::vector<std::string>& paths, const ReadOptions& options) {
  std::optional<Database> database = find_database(paths);
  if (!database) return nullptr;
  return std::make_unique<DatabaseReader>(std::move(*database), options);
}

}  // namespace rankscope::hpctoolkit
