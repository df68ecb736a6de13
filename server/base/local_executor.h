#pragma once

#include "server/base/job.h"

namespace rankscope {

/// Runs jobs on the calling thread, as a server of one `rank` with one thread would. It is cancelled with
/// `task`, and reports no progress.
class LocalExecutor final : public Executor {
 public:
  LocalExecutor(const Executor& task, Rank& rank) : task_(task), rank_(rank) {}

  void run(const Job& job, const std::function<void(std::string)>& on_result) override;
  void check() const override { task_.check(); }
  void progress(std::string_view /*stage*/, double /*fraction*/) override { check(); }
  std::uint32_t ranks() const override { return 1; }
  Rank& front() override { return rank_; }

 private:
  const Executor& task_;
  Rank& rank_;
};

}  // namespace rankscope
