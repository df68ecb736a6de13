#include "server/base/local_executor.h"

#include <algorithm>

namespace rankscope {
namespace {

class LocalWorker final : public Worker {
 public:
  LocalWorker(const Executor& executor, const std::function<void(std::string)>& on_result)
      : executor_(executor), on_result_(on_result) {}

  unsigned number() const override { return 0; }
  void check() const override { executor_.check(); }
  void progress(double /*fraction*/) override { check(); }
  void send(std::string result) override { on_result_(std::move(result)); }

 private:
  const Executor& executor_;
  const std::function<void(std::string)>& on_result_;
};

}  // namespace

void LocalExecutor::run(const Job& job, const std::function<void(std::string)>& on_result) {
  if (job.items.empty() && !job.on_every_rank) return;
  const std::unique_ptr<RankWork> work = WorkKind::make(job.kind.name(), job.argument, rank_);
  LocalWorker worker(*this, on_result);
  std::vector<Item> slice;
  for (std::uint32_t place = 0; place < job.items.size(); ++place) {
    slice.push_back({job.items[place], place});
    if (slice.size() < job.longest_slice && place + 1 < job.items.size()) continue;
    work->work(slice, worker);
    slice.clear();
  }
  work->finish(worker);
}

}  // namespace rankscope
