#include "server/import/event_stage.h"

#include <map>

#include "server/import/shard_sorter.h"
#include "server/model/pack.h"

namespace rankscope {
namespace {

std::string plan_path(const StoreRef& store) { return store.folder + "/plan"; }

SpillPlan read_plan(const StoreRef& store) {
  const CheckedFile file(plan_path(store));
  return unpack<SpillPlan>(file.read(0, file.size()));
}

class EventPart final : public Part {
 public:
  EventPart(std::string_view argument, Rank& rank)
      : setting_(unpack<StageSetting>(argument)),
        space_(setting_.thread_space(rank)),
        draft_(setting_.store, rank.cache),
        plan_(read_plan(setting_.store)),
        file_(create_data_file(setting_.store, setting_.file_of(rank.number))),
        sorters_(rank.threads) {}

  void work(std::span<const Item> shards, Worker& worker) override {
    auto& sorter = sorters_[worker.number()];
    if (!sorter) sorter = std::make_unique<ShardSorter>(draft_, plan_, *file_, space_);
    for (const Item shard : shards) worker.send(pack(sorter->sort(shard.id, chunks_of(shard.id), worker)));
  }
  void finish(Worker& /*worker*/) override { file_->finish(); }

 private:
  std::vector<ShardChunk> chunks_of(std::uint32_t shard) {
    std::vector<ShardChunk> chunks;
    for (std::uint32_t writer = 0; writer < plan_.directories.size(); ++writer) {
      const Extent directory = plan_.directories[writer];
      const CheckedFile& file = spill(directory.file);
      const CheckedArray<SpillChunk> all(file, directory.offset, directory.size / sizeof(SpillChunk));
      std::uint64_t i = all.count_while([&](const SpillChunk& chunk) { return chunk.shard < shard; });
      for (; i < all.size() && all[i].shard == shard; ++i) chunks.push_back({file, all[i], writer});
    }
    return chunks;
  }
  const CheckedFile& spill(std::uint64_t rank) {
    const std::lock_guard lock(mutex_);
    return spills_.try_emplace(rank, spill_path(setting_.store.folder, rank)).first->second;
  }

  StageSetting setting_;
  SortSpace space_;
  Trace draft_;
  SpillPlan plan_;
  std::unique_ptr<CheckedFileWriter> file_;
  std::vector<std::unique_ptr<ShardSorter>> sorters_;
  std::mutex mutex_;
  std::map<std::uint64_t, CheckedFile> spills_;
};

const PartKind kEventPart = PartKind::of<EventPart>("events");

}  // namespace

void EventOutcome::add(const EventOutcome& more) {
  shards.insert(shards.end(), more.shards.begin(), more.shards.end());
  counters.insert(counters.end(), more.counters.begin(), more.counters.end());
  for (const auto count : {&EventCounts::messages, &EventCounts::message_bytes, &EventCounts::flows,
                           &EventCounts::collectives, &EventCounts::markers}) {
    counts.*count += more.counts.*count;
  }
  messages.add(more.messages);
  others.add(more.others);
  lone_sends.add(more.lone_sends);
  lone_receives.add(more.lone_receives);
  backward.add(more.backward);
  counts.backward_messages = backward.count;
}

void EventOutcome::report(WarningLog& warnings) const {
  const auto warn = [&](std::string_view kind, std::string_view what, const Incidents& incidents) {
    const bool named = incidents.sender != kNone && incidents.receiver != kNone;
    const std::string ends =
        named ? fmt::format("from process {} to {}", incidents.sender, incidents.receiver) : "";
    warnings.add(kind, Incident{std::string(what), incidents.first, ends}, incidents.count);
  };
  warn("unmatched_send", "a send has no receive, so it is no message", lone_sends);
  warn("unmatched_receive", "a receive has no send, so it is no message", lone_receives);
  warn("backward_message",
       "a message arrives before it leaves, so the clocks disagree; --align-clocks repairs them", backward);
}

EventOutcome sort_events(Executor& executor, const StageSetting& setting, const SpillPlan& plan) {
  EventOutcome outcome;

  CheckedFileWriter plan_file(plan_path(setting.store), kNone, setting.store.id);
  plan_file.append(pack(plan));
  plan_file.finish();

  Job job{.kind = kEventPart, .argument = pack(setting), .stage = "matching"};
  for (std::uint32_t shard = 0; shard < plan.shard_bytes.size(); ++shard) {
    if (plan.shard_bytes[shard] == 0) continue;
    job.items.push_back(shard);
    job.weights.push_back(plan.shard_bytes[shard]);
  }
  executor.run(job, [&](const std::string& result) { outcome.add(unpack<EventOutcome>(result)); });
  return outcome;
}

}  // namespace rankscope
