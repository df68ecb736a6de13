#include "server/import/read_stage.h"

#include <unistd.h>

#include <numeric>

#include "common/error.h"
#include "common/host.h"
#include "common/system.h"
#include "server/formats/combined.h"
#include "server/formats/input/portable.h"
#include "server/import/store_sink.h"

namespace rankscope {
namespace {

/// A part with fewer stripes than this for each thread is read sooner by fewer.
constexpr std::uint64_t kLeastStripesPerThread = 2;

struct DividedPart {
  std::uint32_t part = 0;
  Division division;
  std::vector<DigestedPiece> pieces;

  auto fields() { return std::tie(part, division, pieces); }
};

std::string unpacked_path(const std::string& folder, std::size_t part) {
  return fmt::format("{}/spill-part-{}", folder, part);
}

/// The same for all jobs. Items below the number of parts are whole parts. Further ones are the pieces or
/// shares of the divided parts.
struct ReadPlan {
  Source source;
  std::string packed_reader;
  std::uint32_t parts = 0;
  std::uint32_t shards = 0;
  std::uint64_t stripe_bytes = 0;
  std::string user_rules;
  std::vector<double> fractions;
  std::string unpacked_folder;
  std::vector<DividedPart> divided;

  /// The divided part that an item is of, and which of its `count` that is.
  std::pair<DividedPart*, std::uint32_t> find(std::uint32_t item, std::uint32_t Division::*count) {
    item -= parts;
    auto found = divided.begin();
    for (; item >= found->division.*count; ++found) item -= found->division.*count;
    return {&*found, item};
  }
  void add_items(Job& job, const std::vector<std::uint64_t>& sizes, std::uint32_t Division::*count) const {
    for (std::uint32_t item = parts; const DividedPart& one : divided) {
      for (std::uint32_t i = 0; i < one.division.*count; ++i) {
        job.items.push_back(item++);
        job.weights.push_back(sizes[one.part] / one.division.*count);
      }
    }
  }
  auto fields() {
    return std::tie(source, packed_reader, parts, shards, stripe_bytes, user_rules, fractions,
                    unpacked_folder, divided);
  }
};

std::string reader_key(const StoreRef& store) { return "reader " + store.folder; }

/// What a rank needs for any of the jobs. It opens the source and makes its files only if it gets work.
class SourceWork : public RankWork {
 public:
  SourceWork(std::string_view bytes, Rank& rank) : SourceWork(unpack<PostedStage>(bytes), rank) {}

  void finish(Worker& /*worker*/) override {
    if (!data_) return;
    data_->finish();
    spill_->finish();
    MappedFile::check_none_was_cut();
  }

 protected:
  /// Call it before using `reader_`, `data_` or `spill_`.
  void prepare() {
    const std::lock_guard lock(mutex_);
    if (data_) return;
    reader_ = rank_.cache.get<Reader>(reader_key(setting_.store), [&] { return open_own_reader(); });
    rank_.cache.drop(reader_key(setting_.store));
    spill_ = create_spill_file(setting_.store, setting_.file_of(rank_.number));
    data_ = create_data_file(setting_.store, setting_.file_of(rank_.number));
  }
  static std::function<void(double)> progress_of(Worker& worker, std::size_t done, std::size_t items) {
    return [&worker, done, items](double fraction) {
      worker.progress((static_cast<double>(done) + fraction) / static_cast<double>(items));
    };
  }
  PieceSink piece_sink(std::uint32_t part, std::function<void(double)> on_progress) {
    return {*data_,
            *spill_,
            {setting_.store.folder, unpacked_path(plan_.unpacked_folder, part)},
            std::move(on_progress)};
  }

  StageSetting setting_;
  Rank& rank_;
  SpillFiles files_;
  ReadPlan plan_;
  std::shared_ptr<Reader> reader_;
  std::unique_ptr<CheckedFileWriter> data_;
  std::unique_ptr<CheckedFileWriter> spill_;

 private:
  SourceWork(const PostedStage& argument, Rank& rank)
      : setting_(argument.setting), rank_(rank), files_(setting_.store.folder) {
    if (access(setting_.store.folder.c_str(), W_OK) != 0) {
      fail(ErrorCode::unavailable,
           "rank {} on {} does not see {}; give --cache-dir a folder that all nodes share", rank.number,
           host_name(), setting_.store.folder);
    }
    plan_ = files_.unpacked<ReadPlan>(argument.plan);
  }

  std::unique_ptr<Reader> open_own_reader() const {
    auto reader = plan_.packed_reader.empty() ? plan_.source.open(rank_.cache)
                                              : PortableReader::unpacked(plan_.packed_reader);
    if (reader->part_sizes().size() != plan_.parts) {
      fail(ErrorCode::unavailable,
           "rank {} sees other files in {} than rank 0; wait until the trace is complete", rank_.number,
           plan_.source.paths.front());
    }
    return reader;
  }

  std::mutex mutex_;
};

class UnpackWork final : public SourceWork {
 public:
  using SourceWork::SourceWork;

  void work(std::span<const Item> items, Worker& worker) override {
    prepare();
    for (std::size_t done = 0; done < items.size(); ++done) {
      PieceSink sink = piece_sink(items[done].id, progress_of(worker, done, items.size()));
      reader_->unpack_part(items[done].id, sink);
    }
  }
};

class DigestWork final : public SourceWork {
 public:
  using SourceWork::SourceWork;

  void work(std::span<const Item> items, Worker& worker) override {
    prepare();
    for (std::size_t done = 0; done < items.size(); ++done) {
      const auto [divided, number] = plan_.find(items[done].id, &Division::pieces);
      PieceSink sink = piece_sink(divided->part, progress_of(worker, done, items.size()));
      reader_->digest(divided->part, {number, divided->division.pieces, plan_.stripe_bytes}, sink);
      worker.send(pack(std::pair(items[done].id, sink.finish())));
    }
  }
};

class ReadWork final : public SourceWork {
 public:
  ReadWork(std::string_view argument, Rank& rank)
      : SourceWork(argument, rank), rules_(plan_.user_rules), sinks_(rank.threads) {}

  void work(std::span<const Item> items, Worker& worker) override {
    prepare();
    auto& sink = sinks_[worker.number()];
    if (!sink) sink = StoreSink::make(*data_, *spill_, plan_.shards, setting_.thread_space(rank_), rules_);
    for (std::size_t done = 0; done < items.size(); ++done) {
      PartShare share{items[done].id};
      PartDigests digests;
      if (share.part >= plan_.parts) {
        const auto [divided, number] = plan_.find(share.part, &Division::shares);
        share.part = divided->part;
        (divided->division.is_dealt_by_reader ? share.of_reader : share.of_sink) = {number,
                                                                                    divided->division.shares};
        digests = {files_, divided->pieces};
      }
      share.source = source_of_part(*reader_, share.part);
      share.unpacked_file = unpacked_path(plan_.unpacked_folder, share.part);
      if (!plan_.fractions.empty()) share.wanted_fraction = plan_.fractions[share.part];
      sink->begin_part(share, std::move(digests), progress_of(worker, done, items.size()));
      if (share.wanted_fraction > 0) reader_->read(share.part, *sink);
      sink->end_part();
      worker.check();
    }
  }

  void finish(Worker& worker) override {
    for (auto& sink : sinks_) {
      if (sink) worker.send(pack(spill_->append(pack(std::exchange(sink, nullptr)->finish()))));
    }
    SourceWork::finish(worker);
  }

 private:
  Rules rules_;
  std::vector<std::unique_ptr<StoreSink>> sinks_;
};

const WorkKind kUnpackWork = WorkKind::of<UnpackWork>("unpack");
const WorkKind kDigestWork = WorkKind::of<DigestWork>("digest");
const WorkKind kReadWork = WorkKind::of<ReadWork>("read");

std::uint32_t threads_of(Executor& executor) { return executor.ranks() * executor.front().threads; }

/// How many threads are each part's due by its size.
std::vector<std::uint32_t> workers_of(const std::vector<std::uint64_t>& sizes, std::uint32_t threads,
                                      std::uint64_t stripe_bytes) {
  const double total = std::accumulate(sizes.begin(), sizes.end(), 1.0);
  std::vector<std::uint32_t> workers;
  workers.reserve(sizes.size());
  for (const std::uint64_t size : sizes) {
    workers.push_back(static_cast<std::uint32_t>(
        std::min<std::uint64_t>(std::llround(static_cast<double>(size) / total * threads),
                                size / stripe_bytes / kLeastStripesPerThread)));
  }
  return workers;
}

std::vector<DividedPart> divide_parts(const ReadySource& ready, std::uint32_t threads,
                                      std::uint64_t stripe_bytes) {
  const std::vector<std::uint32_t> workers = workers_of(ready.part_sizes, threads, stripe_bytes);
  std::vector<DividedPart> divided;
  for (std::uint32_t part = 0; part < workers.size(); ++part) {
    if (workers[part] < 2 || is_still_packed(ready, part)) continue;
    const Division division = ready.reader->division(part, workers[part]);
    if (division.pieces > 0 || division.shares > 1)
      divided.push_back({part, division, std::vector<DigestedPiece>(division.pieces)});
  }
  return divided;
}

ReadPlan plan_for(const ReadySource& ready, std::uint32_t threads, const ImportOptions& options) {
  return {.source = ready.source,
          .packed_reader = PortableReader::packed(*ready.reader),
          .parts = static_cast<std::uint32_t>(ready.part_sizes.size()),
          // Several shards a thread even out the work, but a listing keeps a place in each.
          .shards = std::clamp(2 * threads, 64U, 4096U),
          .stripe_bytes = options.stripe_bytes,
          .user_rules = options.category_rules,
          .fractions = ready.fractions,
          .unpacked_folder = ready.unpacked_folder};
}

/// The front rank works with the reader that it already has.
void run_stage(Executor& executor, const StageSetting& setting, const ReadySource& ready, ReadPlan& plan,
               Job& job, const std::function<void(std::string)>& on_result) {
  job.argument = PostedStage::packed(setting, plan);
  job.on_every_rank = true;
  executor.front().cache.get<Reader>(reader_key(setting.store), [&] { return ready.reader; });
  executor.run(job, on_result);
  executor.front().cache.drop(reader_key(setting.store));
}

}  // namespace

bool is_still_packed(const ReadySource& ready, std::size_t part) {
  return ready.reader->is_packed(part) && !is_file(unpacked_path(ready.unpacked_folder, part));
}

void unpack_parts(Executor& executor, const NextStage& next_stage, const ReadySource& ready,
                  const ImportOptions& options) {
  const std::vector<std::uint64_t>& sizes = ready.part_sizes;
  const std::vector<std::uint32_t> workers = workers_of(sizes, threads_of(executor), options.stripe_bytes);
  std::vector<std::uint32_t> parts = all_below(sizes.size());
  std::ranges::stable_sort(parts, std::greater(), [&](std::uint32_t part) { return sizes[part]; });
  Job unpacking{.kind = kUnpackWork, .stage = "unpacking"};
  std::uint64_t room = 0;
  for (const std::uint32_t part : parts) {
    const bool is_first = unpacking.items.empty();
    if ((is_first ? workers[part] == 0 : sizes[part] > room) || !ready.reader->is_packed(part)) continue;
    if (is_first) room = sizes[part] * threads_of(executor);
    room -= sizes[part];
    unpacking.items.push_back(part);
    unpacking.weights.push_back(sizes[part]);
  }
  if (unpacking.items.empty()) return;
  ReadPlan plan = plan_for(ready, threads_of(executor), options);
  run_stage(executor, next_stage(), ready, plan, unpacking, [](const std::string& /*result*/) {});
}

std::vector<Extent> read_parts(Executor& executor, const NextStage& next_stage, const ReadySource& ready,
                               const ImportOptions& options) {
  ReadPlan plan = plan_for(ready, threads_of(executor), options);
  plan.divided = divide_parts(ready, threads_of(executor), options.stripe_bytes);

  Job digesting{.kind = kDigestWork, .stage = "parsing"};
  plan.add_items(digesting, ready.part_sizes, &Division::pieces);
  if (!digesting.items.empty()) {
    run_stage(executor, next_stage(), ready, plan, digesting, [&](const std::string& result) {
      const auto [item, piece] = unpack<std::pair<std::uint32_t, DigestedPiece>>(result);
      const auto [divided, number] = plan.find(item, &Division::pieces);
      divided->pieces[number] = piece;
    });
  }

  Job reading{.kind = kReadWork, .stage = "reading"};
  for (std::uint32_t part = 0; part < plan.parts; ++part) {
    if (std::ranges::binary_search(plan.divided, part, {}, &DividedPart::part)) continue;
    reading.items.push_back(part);
    reading.weights.push_back(ready.part_sizes[part]);
  }
  plan.add_items(reading, ready.part_sizes, &Division::shares);
  std::vector<Extent> catalogs;
  run_stage(executor, next_stage(), ready, plan, reading,
            [&](const std::string& result) { catalogs.push_back(unpack<Extent>(result)); });
  return catalogs;
}

}  // namespace rankscope
