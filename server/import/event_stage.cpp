#include "server/import/event_stage.h"

#include "server/base/pack.h"
#include "server/import/shard_arrows.h"
#include "server/import/shard_collectives.h"
#include "server/import/shard_values.h"

namespace rankscope {
namespace {

class EventWork final : public RankWork {
 public:
  EventWork(std::string_view argument, Rank& rank) : EventWork(unpack<PostedStage>(argument), rank) {}
  EventWork(const PostedStage& argument, Rank& rank)
      : space_(argument.setting.thread_space(rank).share(8)),
        draft_(argument.setting.store, rank.cache),
        spill_(argument.setting.store.folder),
        plan_(spill_.unpacked<SpillPlan>(argument.plan)),
        file_(create_data_file(argument.setting.store, argument.setting.file_of(rank.number))),
        arrows_(rank.threads) {}

  void work(std::span<const Item> shards, Worker& worker) override {
    auto& arrows = arrows_[worker.number()];
    if (!arrows) arrows = std::make_unique<ShardArrows>(space_);
    for (const Item item : shards) {
      const std::vector<ShardChunk> chunks = chunks_of_shard(spill_, plan_, item.id);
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
  SortSpace space_;
  Trace draft_;
  SpillFiles spill_;
  SpillPlan plan_;
  std::unique_ptr<CheckedFileWriter> file_;
  std::vector<std::unique_ptr<ShardArrows>> arrows_;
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
  half_links.add(more.half_links);
  half_flows.add(more.half_flows);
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
  half_links.report(warnings, "unmatched_link", "one end of a link has no partner and is not drawn");
  half_flows.report(warnings, "unmatched_flow", "one end of a flow has no partner and is not drawn");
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
  Job job{.kind = kEventWork, .argument = PostedStage::packed(setting, plan), .stage = "matching"};
  for (std::uint32_t shard = 0; shard < plan.shard_bytes.size(); ++shard) {
    if (plan.shard_bytes[shard] == 0) continue;
    job.items.push_back(shard);
    job.weights.push_back(plan.shard_bytes[shard]);
  }
  executor.run(job, [&](const std::string& result) { outcome.add(unpack<EventOutcome>(result)); });
  return outcome;
}

}  // namespace rankscope
