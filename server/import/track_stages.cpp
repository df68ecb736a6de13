#include "server/import/track_stages.h"

#include "server/base/pack.h"
#include "server/import/external_sorter.h"
#include "server/store/trace.h"
#include "server/store/track_indexer.h"

namespace rankscope {
namespace {

/// Looks through a track's source records for what is wrong with them, and notes it in the outcome.
void inspect_records(const Trace& trace, const SourceRecords& records, TrackOutcome& outcome) {
  const RecordSource& source = trace.manifest().sources[outcome.layout.source];
  const auto warn = [&](WarningKind kind, std::string_view what, std::uint64_t record) {
    outcome.warnings.add_lazily(kind, std::nullopt, [&] {
      return fmt::format("{} (first at byte {} of {})", what,
                         outcome.layout.steps_offset + record * source.record_size, source.file.path);
    });
  };
  const RecordIds::View ids = trace.record_ids().view();
  const Interval usable = usable_times(source);
  Time previous = -kTimeLimit;
  for (std::uint64_t i = 0; i < records.size(); ++i) {
    if (const std::uint64_t sound =
            records.count_sound(i, {std::max(previous, usable.begin), usable.end - 1}, trace.record_ids());
        sound > 0) {
      i += sound;
      previous = records.time(i - 1);
    }
    const Time time = records.time(i);
    if (!usable.contains(time)) [[unlikely]] {
      warn("absurd_sample", "a sample lies far outside the run and was dropped", i);
      outcome.needs_copy = true;
      continue;
    }
    if (time < std::exchange(previous, time)) [[unlikely]] {
      warn("samples_out_of_order", "a sample is earlier than the one before it; the track was sorted", i);
      outcome.needs_copy = true;
    }
    if (ids.find(records.id(i)) == kNone) [[unlikely]] {
      warn("unknown_context", "a sample names a context that the database lacks, and is shown as idle", i);
    }
  }
}

/// Works through tracks, and sends their outcomes with their places.
class TrackWork : public RankWork {
 public:
  TrackWork(std::string_view argument, Rank& rank)
      : setting_(unpack<StageSetting>(argument)),
        rank_(rank),
        trace_(setting_.store, rank.cache),
        file_(create_data_file(setting_.store, setting_.file_of(rank.number))) {}

  void work(std::span<const Item> tracks, Worker& worker) final {
    std::vector<std::pair<std::uint32_t, TrackOutcome>> outcomes;
    for (const Item track : tracks) {
      const auto progress = [&](double fraction) {
        worker.progress((static_cast<double>(outcomes.size()) + fraction) /
                        static_cast<double>(tracks.size()));
      };
      TrackOutcome outcome{track.id, trace_.layout(track.id)};
      treat(outcome, worker, progress);
      outcomes.emplace_back(track.place, std::move(outcome));
    }
    MappedFile::check_none_was_cut();
    worker.send(pack(outcomes));
  }
  void finish(Worker& /*worker*/) final { file_->finish(); }

 protected:
  virtual void treat(TrackOutcome& outcome, const Worker& worker,
                     const std::function<void(double)>& progress) = 0;

  StageSetting setting_;
  Rank& rank_;
  Trace trace_;
  std::unique_ptr<CheckedFileWriter> file_;
};

class IndexWork final : public TrackWork {
 public:
  IndexWork(std::string_view argument, Rank& rank) : TrackWork(argument, rank), indexers_(rank.threads) {}

 private:
  void treat(TrackOutcome& outcome, const Worker& worker,
             const std::function<void(double)>& progress) override {
    if (outcome.layout.source != kNone) {
      const SourceRecords records = trace_.records(outcome.layout);
      inspect_records(trace_, records, outcome);
      if (outcome.needs_copy) return;
      outcome.layout.begin = records.time(0);
      outcome.layout.end = records.time(records.size() - 1);
    }
    auto& indexer = indexers_[worker.number()];
    if (!indexer) indexer = std::make_unique<TrackIndexer>(trace_.tree(), *file_, trace_.manifest().span);
    outcome.slots =
        indexer->index(trace_.steps(outcome.layout), trace_.track(outcome.track), outcome.layout, progress);
  }

  std::vector<std::unique_ptr<TrackIndexer>> indexers_;
};

class CopyWork final : public TrackWork {
 public:
  using TrackWork::TrackWork;

 private:
  struct Sample {
    Time time;
    std::uint64_t record;
    ContextId context;
    auto operator<=>(const Sample&) const = default;
  };

  void treat(TrackOutcome& outcome, const Worker& /*worker*/,
             const std::function<void(double)>& progress) override {
    const RecordSource& source = trace_.manifest().sources[outcome.layout.source];
    const MappedFile file(source.file.path);  // Only for now: there may be more files than a process can map.
    const SourceRecords records(source, file.bytes(), outcome.layout.steps_offset, outcome.layout.steps);
    inspect_records(trace_, records, outcome);

    // Each sample is written when the next is known, since the last one becomes idle.
    StepEncoder encoder;
    std::optional<Sample> held;
    const auto write = [&](const Sample& sample) {
      if (held) encoder.add(*file_, held->time, held->context);
      held = sample;
    };
    ExternalSorter<Sample> sorter(setting_.thread_space(rank_));
    for (std::uint64_t i = 0; i < records.size(); ++i) {
      if (i % 65536 == 0) progress(static_cast<double>(i) / static_cast<double>(records.size()));
      const Sample sample{records.time(i), i, trace_.record_ids().context(records.id(i))};
      if (!outcome.needs_copy) {
        write(sample);
      } else if (usable_times(source).contains(sample.time)) {
        sorter.add(sample);
      }
    }
    while (const Sample* sample = sorter.next()) write(*sample);
    encoder.add(*file_, held ? held->time : 0, kIdle);
    outcome.layout = {};
    outcome.needs_copy = false;
    encoder.finish(*file_, outcome.layout);
  }
};

const WorkKind kIndexWork = WorkKind::of<IndexWork>("index");
const WorkKind kCopyWork = WorkKind::of<CopyWork>("copy");

std::vector<TrackOutcome> run_on_tracks(Executor& executor, const WorkKind& kind, std::string stage,
                                        const StageSetting& setting, const std::vector<TrackId>& tracks) {
  std::vector<TrackOutcome> outcomes(tracks.size());
  executor.run(
      {.kind = kind, .argument = pack(setting), .items = tracks, .stage = std::move(stage)},
      [&](const std::string& result) {
        for (auto& [place, outcome] : unpack<std::vector<std::pair<std::uint32_t, TrackOutcome>>>(result)) {
          outcomes[place] = std::move(outcome);
        }
      });
  return outcomes;
}

}  // namespace

std::vector<TrackOutcome> index_tracks(Executor& executor, const StageSetting& setting,
                                       const std::vector<TrackId>& tracks) {
  return run_on_tracks(executor, kIndexWork, "indexing", setting, tracks);
}

std::vector<TrackOutcome> copy_tracks(Executor& executor, const StageSetting& setting,
                                      const std::vector<TrackId>& tracks) {
  return run_on_tracks(executor, kCopyWork, "copying", setting, tracks);
}

}  // namespace rankscope
