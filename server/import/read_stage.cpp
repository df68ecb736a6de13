#include "server/import/read_stage.h"

#include <unistd.h>

#include <array>

#include "common/error.h"
#include "server/base/pack.h"
#include "server/formats/combined.h"
#include "server/import/store_sink.h"

namespace rankscope {
namespace {

struct ReadArgument {
  StageSetting setting;
  Source source;
  std::uint64_t parts = 0;
  std::uint32_t shards = 0;
  std::string user_rules;

  std::string reader_key() const { return "reader " + setting.store.folder; }
  auto fields() { return std::tie(setting, source, parts, shards, user_rules); }
};

class ReadWork final : public RankWork {
 public:
  ReadWork(std::string_view argument, Rank& rank)
      : argument_(unpack<ReadArgument>(argument)),
        rules_(argument_.user_rules),
        rank_(rank),
        sinks_(rank.threads) {
    const std::string& folder = argument_.setting.store.folder;
    if (access(folder.c_str(), W_OK) != 0) {
      std::array<char, 256> host{};
      gethostname(host.data(), host.size() - 1);
      fail(ErrorCode::unavailable,
           "rank {} on {} does not see {}; give --cache-dir a folder that all nodes share", rank.number,
           host.data(), folder);
    }
  }

  void work(std::span<const Item> parts, Worker& worker) override {
    StoreSink& sink = sink_of(worker);
    for (std::size_t done = 0; done < parts.size(); ++done) {
      sink.begin_part(parts[done].id, source_of_part(*reader_, parts[done].id), [&](double fraction) {
        worker.progress((static_cast<double>(done) + fraction) / static_cast<double>(parts.size()));
      });
      reader_->read(parts[done].id, sink);
      sink.end_part();
      worker.check();
    }
  }

  void finish(Worker& worker) override {
    if (!data_) return;
    for (auto& sink : sinks_) {
      if (!sink) continue;
      const WriterCatalog catalog = std::exchange(sink, nullptr)->finish();
      worker.send(pack(catalog));
    }
    data_->finish();
    spill_->finish();
    MappedFile::check_none_was_cut();
  }

 private:
  StoreSink& sink_of(const Worker& worker) {
    const std::lock_guard lock(mutex_);
    const StageSetting& setting = argument_.setting;
    if (!data_) {
      reader_ = rank_.cache.get<Reader>(argument_.reader_key(), [&] { return open_own_reader(); });
      rank_.cache.drop(argument_.reader_key());
      spill_ = std::make_unique<CheckedFileWriter>(spill_path(setting.store.folder, rank_.number),
                                                   rank_.number, setting.store.id);
      data_ = create_data_file(setting.store, setting.file_of(rank_.number));
    }
    auto& sink = sinks_[worker.number()];
    if (!sink) sink = StoreSink::make(*data_, *spill_, argument_.shards, setting.thread_space(rank_), rules_);
    return *sink;
  }

  std::unique_ptr<Reader> open_own_reader() const {
    auto reader = argument_.source.open(rank_.cache);
    if (reader->part_sizes().size() != argument_.parts) {
      fail(ErrorCode::unavailable,
           "rank {} sees other files in {} than rank 0; wait until the trace is complete", rank_.number,
           argument_.source.paths.front());
    }
    return reader;
  }

  ReadArgument argument_;
  Rules rules_;
  Rank& rank_;
  std::mutex mutex_;
  std::shared_ptr<Reader> reader_;
  std::unique_ptr<CheckedFileWriter> data_;
  std::unique_ptr<CheckedFileWriter> spill_;
  std::vector<std::unique_ptr<StoreSink>> sinks_;
};

const WorkKind kReadWork = WorkKind::of<ReadWork>("read");

}  // namespace

std::vector<WriterCatalog> read_parts(Executor& executor, const StageSetting& setting, const Source& source,
                                      const std::shared_ptr<Reader>& reader,
                                      std::vector<std::uint64_t> part_sizes, const std::string& user_rules) {
  // Several shards a thread even out the work, but a listing keeps a place in each.
  const std::uint32_t shards = std::clamp(2 * executor.ranks() * executor.front().threads, 64U, 4096U);
  const ReadArgument argument{setting, source, part_sizes.size(), shards, user_rules};
  executor.front().cache.get<Reader>(argument.reader_key(), [&] { return reader; });
  std::vector<WriterCatalog> writers;
  executor.run({.kind = kReadWork,
                .argument = pack(argument),
                .items = all_below(argument.parts),
                .weights = std::move(part_sizes),
                .stage = "reading",
                .on_every_rank = true},
               [&](const std::string& result) { writers.push_back(unpack<WriterCatalog>(result)); });
  executor.front().cache.drop(argument.reader_key());
  return writers;
}

}  // namespace rankscope
