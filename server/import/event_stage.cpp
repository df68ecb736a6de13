#include "server/import/event_stage.h"

#include <map>

#include "server/base/pack.h"
#include "server/import/shard_arrows.h"
#include "server/import/shard_collectives.h"
#include "server/import/shard_values.h"

namespace rankscope {
namespace {

std::string plan_path(const StoreRef& store) { return store.folder + "/plan"; }

SpillPlan read_plan(const StoreRef& store) {
  const CheckedFile file(plan_path(store));
  return unpack<SpillPlan>(file.read(0, file.size()));
}

class EventWork final : public RankWork {
 public:
  EventWork(std::string_view argument, Rank& rank)
      : setting_(unpack<StageSetting>(argument)),
        space_(setting_.thread_space(rank).share(8)),
        draft_(setting_.store, rank.cache),
        plan_(read_plan(setting_.store)),
        file_(create_data_file(setting_.store, setting_.file_of(rank.number))),
        arrows_(rank.threads) {}

  void work(std::span<const Item> shards, Worker& worker) override {
    auto& arrows = arrows_[worker.number()];
    if (!arrows) arrows = std::make_unique<ShardArrows>(space_);
    for (const Item item : shards) {
      const std::vector<ShardChunk> chunks = chunks_of(item.id);
      ShardWork shard{draft_, plan_, chunks, worker, *file_, space_};
      arrows->write(shard);
      write_collectives(shard);
      write_markers(shard);
      write_counters(shard);
      shard.outcome.shards.emplace_back(item.id, shard.record);
      worker.send(pack(shard.outcome));
    }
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
  std::vector<std::unique_ptr<ShardArrows>> arrows_;
  std::mutex mutex_;
  std::map<std::uint64_t, CheckedFile> spills_;
};

const WorkKind kEventWork = WorkKind::of<EventWork>("events");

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
  incomplete_collectives.add(more.incomplete_collectives);
  ungrouped_collectives.add(more.ungrouped_collectives);
  backward.add(more.backward);
  counts.backward_messages = backward.count;
}

void Incidents::report(WarningLog& warnings, WarningKind kind, std::string_view what) const {
  const bool named = sender != kNone && receiver != kNone;
  const std::string ends = named ? fmt::format("from process {} to {}", sender, receiver) : "";
  warnings.add(kind, Incident{std::string(what), first, ends}, count);
}

void EventOutcome::report(WarningLog& warnings) const {
  lone_sends.report(warnings, "unmatched_send", "a send has no receive, so only `matrix` counts it");
  lone_receives.report(warnings, "unmatched_receive", "a receive has no send, so it is no message");
  incomplete_collectives.report(
      warnings, "unmatched_collective",
      "a collective lacks a member, since no recorded call of it agrees in operation, size and time");
  ungrouped_collectives.report(
      warnings, "unmatched_collective",
      "a collective may lack members, since its group is not recorded and no other call ends with it");
  backward.report(warnings, "backward_message",
                  "a message arrives before it leaves, so the clocks disagree; --align-clocks repairs them");
}

EventOutcome sort_events(Executor& executor, const StageSetting& setting, const SpillPlan& plan) {
  EventOutcome outcome;

  CheckedFileWriter plan_file(plan_path(setting.store), kNone, setting.store.id);
  plan_file.append(pack(plan));
  plan_file.finish();

  Job job{.kind = kEventWork, .argument = pack(setting), .stage = "matching"};
  for (std::uint32_t shard = 0; shard < plan.shard_bytes.size(); ++shard) {
    if (plan.shard_bytes[shard] == 0) continue;
    job.items.push_back(shard);
    job.weights.push_back(plan.shard_bytes[shard]);
  }
  executor.run(job, [&](const std::string& result) { outcome.add(unpack<EventOutcome>(result)); });
  return outcome;
}

}  // namespace rankscope
