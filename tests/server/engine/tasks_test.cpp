#include "server/engine/tasks.h"

#include <catch2/catch.hpp>
#include <future>

namespace rankscope {
namespace {

using Type = RankMessage::Type;

const WorkKind kNeverMade("never made", nullptr);

/// Tasks whose ranks are played by `on_message`.
struct ScriptedRanks {
  ~ScriptedRanks() {
    tasks.stop([] {});
    tasks.wait();
  }
  /// Runs a job on every rank, and returns its results and then its failure, if it has one.
  std::vector<std::string> run_job() {
    std::vector<std::string> heard;
    std::promise<void> ended;
    tasks.start([](auto...) {},
                [&](Task& task) {
                  try {
                    task.run({.kind = kNeverMade, .on_every_rank = true},
                             [&](std::string result) { heard.push_back(std::move(result)); });
                  } catch (const Error& error) {
                    heard.emplace_back(error.what());
                  }
                  ended.set_value();
                });
    ended.get_future().wait();
    return heard;
  }

  Rank front;
  Tasks::ToRank on_message;
  Tasks tasks{front, 3,
              [this](std::uint32_t rank, const RankMessage& message) { on_message(rank, message); }};
};

TEST_CASE("a rank's failure cancels those still at work, and is thrown once they have stopped") {
  ScriptedRanks ranks;
  std::vector<std::uint32_t> cancelled;
  ranks.on_message = [&](std::uint32_t rank, const RankMessage& message) {
    const auto finish = [&](const char* result) {
      ranks.tasks.deliver(rank, {Type::result, message.job, result});
      ranks.tasks.deliver(rank, {Type::done, message.job});
    };
    if (message.type == Type::cancel) {
      cancelled.push_back(rank);
      finish("late");
    } else if (rank == 2) {
      finish("early");
    } else if (rank == 1) {
      ranks.tasks.deliver(rank, RankMessage::of_failure(message.job, {ErrorCode::system, "disk full"}));
    }
  };
  CHECK(ranks.run_job() == std::vector<std::string>{"early", "disk full"});
  CHECK(cancelled == std::vector<std::uint32_t>{0});
}

TEST_CASE("jobs run side by side, and both end when the task is cancelled or the main one fails") {
  const bool fails = GENERATE(false, true);
  ScriptedRanks ranks;
  std::atomic<int> started = 0;
  std::promise<std::uint64_t> main_job;
  std::promise<void> both_run;
  std::atomic<int> cancelled = 0;
  ranks.on_message = [&](std::uint32_t rank, const RankMessage& message) {
    if (message.type == Type::cancel) {
      ++cancelled;
      return ranks.tasks.deliver(rank, {Type::done, message.job});
    }
    if (rank == 0 && unpack<JobShare>(message.payload).urgent) main_job.set_value(message.job);
    if (rank == 0 && ++started == 2) both_run.set_value();
  };
  std::promise<std::string> heard;
  const auto task = ranks.tasks.start(
      [](auto...) {},
      [&](Task& own) {
        const auto job = [](bool is_main) {
          return [=](Executor& executor) {
            executor.run({.kind = kNeverMade, .urgent = is_main, .on_every_rank = true}, {});
          };
        };
        try {
          own.side_by_side(job(true), job(false));
        } catch (const Error& error) {
          heard.set_value(error.what());
        }
      });
  both_run.get_future().wait();
  if (fails) {
    ranks.tasks.deliver(
        1, RankMessage::of_failure(main_job.get_future().get(), {ErrorCode::system, "disk full"}));
  } else {
    task->cancel();
  }
  CHECK(heard.get_future().get() == (fails ? "disk full" : "cancelled"));
  CHECK(cancelled == (fails ? 5 : 6));
  ranks.tasks.stop([] {});
  ranks.tasks.wait();
}

TEST_CASE("one task too many is refused, and so is any after a stop") {
  ScriptedRanks ranks;
  std::promise<void> release;
  const auto start_waiting = [&, released = release.get_future().share()] {
    ranks.tasks.start([](auto...) {}, [released](Task& /*task*/) { released.wait(); });
  };
  for (int i = 0; i < 1024; ++i) start_waiting();
  CHECK_THROWS_WITH(start_waiting(), Catch::Contains("1024 queries"));

  std::atomic<bool> stopped = false;
  ranks.tasks.stop([&] { stopped = true; });
  CHECK_THROWS_WITH(start_waiting(), Catch::Contains("stopping"));
  CHECK_FALSE(stopped);
  release.set_value();
  ranks.tasks.wait();
  CHECK(stopped);
}

}  // namespace
}  // namespace rankscope
