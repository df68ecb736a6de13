#include "server/engine/work_pool.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <numeric>
#include <optional>
#include <utility>

#include "common/error.h"
#include "server/model/mapped_file.h"

namespace rankscope {
namespace {

using SliceClock = std::chrono::steady_clock;

constexpr std::chrono::microseconds kSliceTime{2000};
constexpr std::chrono::milliseconds kProgressPeriod{100};

}  // namespace

struct WorkPool::Running {
  std::uint64_t id = 0;
  JobShare share;
  std::size_t slice = 1;
  std::unique_ptr<Part> part;
  std::size_t next = 0;
  unsigned working = 0;
  std::optional<Error> error;
  std::atomic<bool> stopped = false;
  std::atomic<double> weight_done = 0;
  std::atomic<SliceClock::time_point> last_report = SliceClock::now();

  bool has_items() const { return next < share.items.size() && !stopped; }
  /// Without items, a turn makes the part or ends the job; only one thread may do that.
  bool wants_turn() const { return (part && has_items()) || working == 0; }
  double weight(std::size_t first, std::size_t count) const {
    if (share.weights.empty()) return static_cast<double>(count);
    return std::accumulate(share.weights.data() + first, share.weights.data() + first + count, 0.0);
  }
};

class WorkPool::SliceWorker final : public Worker {
 public:
  SliceWorker(const WorkPool& pool, Running& job, unsigned thread, double weight)
      : pool_(pool), job_(job), thread_(thread), weight_(weight) {}

  unsigned number() const override { return thread_; }
  void check() const override {
    if (job_.stopped.load(std::memory_order_relaxed)) fail(ErrorCode::cancelled, "cancelled");
  }
  void progress(double fraction) override {
    check();
    if (fraction > reported_) job_.weight_done += weight_ * (fraction - std::exchange(reported_, fraction));
    const auto now = SliceClock::now();
    if (now - job_.last_report.load() < kProgressPeriod) return;
    job_.last_report = now;
    pool_.to_front_({RankMessage::Type::progress, job_.id, pack(job_.weight_done.load())});
  }
  void send(std::string result) override {
    MappedFile::check_none_was_cut();
    pool_.to_front_({RankMessage::Type::result, job_.id, std::move(result)});
  }

 private:
  const WorkPool& pool_;
  Running& job_;
  unsigned thread_;
  double weight_;
  double reported_ = 0;
};

WorkPool::WorkPool(Rank& rank, ToFront to_front) : rank_(rank), to_front_(std::move(to_front)) {
  for (unsigned thread = 0; thread < rank.threads; ++thread)
    threads_.emplace_back(&WorkPool::serve, this, thread);
}

WorkPool::~WorkPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    for (Running& job : jobs_) job.stopped = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void WorkPool::start(std::uint64_t job, JobShare share) {
  {
    const std::lock_guard lock(mutex_);
    Running& added = jobs_.emplace_back();
    added.id = job;
    added.slice = share.first_slice;
    added.share = std::move(share);
  }
  changed_.notify_one();
}

void WorkPool::cancel(std::uint64_t job) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(jobs_, job, &Running::id);
  if (found != jobs_.end()) found->stopped = true;
}

void WorkPool::serve(unsigned thread) {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const auto job = std::ranges::find_if(jobs_, &Running::wants_turn);
    if (job == jobs_.end()) {
      changed_.wait(lock);
    } else if (job->stopped || (job->part && !job->has_items())) {
      std::list<Running> finished;
      finished.splice(finished.end(), jobs_, job);
      lock.unlock();
      finish(*job, thread);
      lock.lock();
    } else {
      jobs_.splice(jobs_.end(), jobs_, job);
      take_turn(job, thread, lock);
    }
  }
}

void WorkPool::take_turn(std::list<Running>::iterator job, unsigned thread,
                         std::unique_lock<std::mutex>& lock) {
  const std::size_t first = job->next;
  const std::size_t left = job->share.items.size() - first;
  const std::size_t fair = std::max<std::size_t>(left / rank_.threads, job->share.first_slice);
  const std::size_t count = job->part ? std::min({job->slice, fair, left}) : 0;
  job->next += count;
  ++job->working;
  if (count > 0 && job->has_items()) changed_.notify_one();
  lock.unlock();

  std::unique_ptr<Part> made;
  std::optional<Error> error;
  const auto began = SliceClock::now();
  try {
    if (count == 0) {
      made = PartKind::make(job->share.kind, job->share.argument, rank_);
    } else {
      SliceWorker worker(*this, *job, thread, job->weight(first, count));
      job->part->work(std::span(job->share.items).subspan(first, count), worker);
      worker.progress(1);
    }
  } catch (...) {
    error = current_error();
  }
  const auto took = SliceClock::now() - began;

  lock.lock();
  --job->working;
  if (made) job->part = std::move(made);
  if (error && !job->stopped.exchange(true)) job->error = std::move(error);
  if (count == job->slice && took < kSliceTime)
    job->slice = std::min<std::size_t>(2 * count, job->share.longest_slice);
  if (count > job->share.first_slice && took > 4 * kSliceTime) job->slice = count / 2;
}

void WorkPool::finish(Running& job, unsigned thread) {
  try {
    SliceWorker worker(*this, job, thread, 0);
    if (!job.stopped) job.part->finish(worker);
  } catch (...) {
    job.error = current_error();
  }
  job.part.reset();  // Its files are closed before the front rank hears.
  if (!job.error) return to_front_({RankMessage::Type::done, job.id});
  to_front_({RankMessage::Type::failed, job.id,
             pack(std::pair(job.error->code(), std::string(job.error->what())))});
}

}  // namespace rankscope
