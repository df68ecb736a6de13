#include "server/import/regrouping.h"

#include "server/import/catalog_merger.h"
#include "server/import/spill_reader.h"

namespace rankscope {
namespace {

struct SpilledWriter {
  Extent catalog;
  std::vector<Extent> directories;  ///< Where its events were written again. Empty: as its catalog says.

  WriterCatalog read(SpillFiles& files) const {
    auto writer = files.unpacked<WriterCatalog>(catalog);
    if (!directories.empty()) writer.spill.directories = directories;
    return writer;
  }
  auto fields() { return std::tie(catalog, directories); }
};

using WriterGroup = std::vector<SpilledWriter>;

struct MergedGroup {
  Extent catalog;
  Extent plan;  ///< A SpillPlan, from its members to it.
};

/// A job whose items each make an Output of an Input, and write the rest to the rank's file.
template <class Input, class Output>
class Step {
 public:
  /// `piece` of `pieces` is which of the input's items this is.
  struct Setting {
    const StoreRef& store;
    SpillFiles& spill;
    CheckedFileWriter& file;
    const Worker& worker;
    std::uint32_t piece;
    std::uint32_t pieces;
  };
  using Treat = Output (*)(const Input&, const Setting&);
  using Create = std::unique_ptr<CheckedFileWriter> (*)(const StoreRef&, std::uint32_t);

  Step(std::string name, Create create, Treat treat)
      : kind_(std::move(name), [=](std::string_view bytes, Rank& rank) {
          const auto argument = unpack<PostedStage>(bytes);
          return std::make_unique<StepWork>(
              argument, create(argument.setting.store, argument.setting.file_of(rank.number)), treat);
        }) {}

  /// The outputs of the first input come first.
  std::vector<Output> run(Executor& executor, const StageSetting& setting, const std::vector<Input>& inputs,
                          std::uint32_t items_per_input = 1) const {
    std::vector<Output> outputs(inputs.size() * items_per_input);
    const std::string argument = PostedStage::packed(setting, std::pair(inputs, items_per_input));
    executor.run(
        {.kind = kind_, .argument = argument, .items = all_below(outputs.size()), .stage = "merging"},
        [&](const std::string& result) {
          const auto [item, output] = unpack<std::pair<std::uint32_t, Output>>(result);
          outputs[item] = output;
        });
    return outputs;
  }

 private:
  class StepWork final : public RankWork {
   public:
    StepWork(const PostedStage& argument, std::unique_ptr<CheckedFileWriter> file, Treat treat)
        : store_(argument.setting.store), spill_(store_.folder), file_(std::move(file)), treat_(treat) {
      std::tie(inputs_, pieces_) =
          spill_.unpacked<std::pair<std::vector<Input>, std::uint32_t>>(argument.plan);
    }

    void work(std::span<const Item> items, Worker& worker) override {
      for (const Item item : items) {
        const Setting setting{store_, spill_, *file_, worker, item.id % pieces_, pieces_};
        worker.send(pack(std::pair(item.id, treat_(inputs_[item.id / pieces_], setting))));
      }
    }
    void finish(Worker& /*worker*/) override { file_->finish(); }

   private:
    StoreRef store_;
    SpillFiles spill_;
    std::vector<Input> inputs_;
    std::uint32_t pieces_ = 1;
    std::unique_ptr<CheckedFileWriter> file_;
    Treat treat_;
  };

  WorkKind kind_;
};

using MergeStep = Step<WriterGroup, MergedGroup>;
const MergeStep kMergeCatalogs(
    "merge catalogs", create_spill_file, [](const WriterGroup& group, const MergeStep::Setting& step) {
      CatalogMerger merger(step.file);
      SpillPlan plan;
      for (const SpilledWriter& member : group) {
        step.worker.check();
        WriterCatalog writer = member.read(step.spill);
        plan.add_spill(writer.spill);
        plan.writers.push_back(merger.add(std::move(writer)));
      }
      WriterCatalog merged = merger.finish();
      merged.spill.shard_bytes = plan.shard_bytes;
      return MergedGroup{step.file.append(pack(merged)), step.file.append(pack(plan))};
    });

using RespillStep = Step<MergedGroup, Extent>;

/// Writes some shards of a group's spill again, in its merged numbers. Returns their directory.
Extent respill(const MergedGroup& group, const RespillStep::Setting& step) {
  const auto plan = step.spill.unpacked<SpillPlan>(group.plan);
  const auto shards = static_cast<std::uint32_t>(plan.shard_bytes.size());
  SpillWriter writer(step.file, shards, UINT64_MAX);  // It fills one shard at a time.
  for (std::uint32_t shard = step.piece; shard < shards; shard += step.pieces) {
    const std::vector<ShardChunk> chunks = chunks_of_shard(step.spill, plan, shard);
    boost::mp11::mp_for_each<SpilledRecords>([&]<class Record>(const Record&) {
      for_each_spilled<Record>(plan, chunks, step.worker, [&](const Record& record, std::uint32_t part) {
        writer.begin_part(part);
        writer.add(shard, record);
      });
    });
    writer.flush(shard);
  }
  return writer.finish().directories.front();
}
const RespillStep kRespill("respill", create_spill_file, respill);

using ChainStep = Step<ReadingThread, Extent>;
const ChainStep kJoinContextTables("join context tables", create_data_file,
                                   [](const ReadingThread& thread, const ChainStep::Setting& step) {
                                     const Extent last = thread.context_tables.back();
                                     const CheckedFile catalog(step.store.data_path(last.file));
                                     const auto first =
                                         step.spill.array<ContextId>(thread.context_tables.front());
                                     std::vector<ContextId> numbers(first.begin(), first.end());
                                     for (const Extent& table : std::span(thread.context_tables).subspan(1)) {
                                       const auto next = &table == &thread.context_tables.back()
                                                             ? catalog.read_array<ContextId>(
                                                                   last.offset, last.size / sizeof(ContextId))
                                                             : step.spill.array<ContextId>(table);
                                       for (ContextId& number : numbers) number = next[number];
                                     }
                                     return step.file.append(numbers);
                                   });

/// Requires `writers` to be sorted by file. Each group has those of up to `fan_in` files, or of so many
/// writers if they are merged ones, whose events lie in files of their own.
std::vector<WriterGroup> groups_of(const std::vector<SpilledWriter>& writers, std::uint32_t fan_in) {
  std::vector<WriterGroup> groups;
  std::size_t files = 0;
  for (std::size_t i = 0; i < writers.size(); ++i) {
    const bool shares_file =
        i > 0 && writers[i].directories.empty() && writers[i].catalog.file == writers[i - 1].catalog.file;
    if (!shares_file && files++ % fan_in == 0) groups.emplace_back();
    groups.back().push_back(writers[i]);
  }
  return groups;
}

}  // namespace

std::vector<WriterCatalog> regroup_writers(Executor& executor, const NextStage& next_stage,
                                           const StoreRef& store, std::vector<Extent> catalogs,
                                           std::uint32_t fan_in) {
  std::ranges::stable_sort(catalogs, {}, &Extent::file);
  std::vector<SpilledWriter> writers;
  writers.reserve(catalogs.size());
  for (const Extent catalog : catalogs) writers.push_back({catalog});
  for (auto groups = groups_of(writers, fan_in); groups.size() > 1; groups = groups_of(writers, fan_in)) {
    const std::vector<MergedGroup> merged = kMergeCatalogs.run(executor, next_stage(), groups);
    // Pieces are a power of two, so that one lies within one of the level before, and so in few files.
    const auto pieces = static_cast<std::uint32_t>(std::bit_ceil(executor.ranks() / groups.size() + 1));
    const std::vector<Extent> directories = kRespill.run(executor, next_stage(), merged, pieces);
    writers.clear();
    for (std::size_t group = 0; group < merged.size(); ++group) {
      const Extent* first = directories.data() + group * pieces;
      writers.push_back({merged[group].catalog, {first, first + pieces}});
    }
  }
  SpillFiles files(store.folder);
  std::vector<WriterCatalog> last;
  last.reserve(writers.size());
  for (const SpilledWriter& writer : writers) last.push_back(writer.read(files));
  return last;
}

std::vector<WriterRecord> writer_records(Executor& executor, const NextStage& next_stage,
                                         const std::vector<ReadingThread>& threads) {
  const bool was_regrouped = !threads.empty() && threads.front().context_tables.size() > 1;
  const std::vector<Extent> joined =
      was_regrouped ? kJoinContextTables.run(executor, next_stage(), threads) : std::vector<Extent>();
  std::vector<WriterRecord> records;
  records.reserve(threads.size());
  for (const ReadingThread& thread : threads)
    records.push_back(
        {was_regrouped ? joined[records.size()] : thread.context_tables.front(), thread.attribute_chunks});
  return records;
}

}  // namespace rankscope
