#include "server/engine/work_pool.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <numeric>
#include <optional>
#include <utility>

#include "common/error.h"
#include "server/base/mapped_file.h"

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
  std::unique_ptr<RankWork> part;
  std::size_t next = 0;
  unsigned working = 0;
  bool awaits_hand = false;
  // Of a job that merges in a tree.
  bool has_said_ready = false;
  Handover handover;
  std::vector<std::string> partials;
  std::uint32_t group = 0;  ///< How many `partials` to wait for.

  std::optional<Error> error;
  std::atomic<bool> stopped = false;
  std::atomic<double> weight_done = 0;
  std::atomic<SliceClock::time_point> last_report = SliceClock::now();

  bool has_items() const { return next < share.hand.items.size() && !stopped; }
  bool has_begun_all() const { return part && !has_items() && share.hand.is_last; }
  bool is_over() const { return stopped || (has_begun_all() && !share.awaits_handover); }
  bool has_run_out() const { return part && !has_items() && !is_over(); }
  /// Only one thread may make the part, merge or end the job.
  bool wants_turn() const {
    if (!part || is_over()) return working == 0;
    if (has_begun_all()) return working == 0 && !has_said_ready && partials.size() == group;
    return has_items() || !awaits_hand;
  }
  /// 0 for the turn that makes the part. Near the end, what is left is shared among the threads.
  std::size_t next_slice(unsigned threads) const {
    const std::size_t left = share.hand.items.size() - next;
    const std::size_t fair = std::max<std::size_t>(left / threads, share.first_slice);
    return part ? std::min({slice, fair, left}) : 0;
  }
  /// Steers slices towards kSliceTime.
  void adapt_slice(std::size_t count, SliceClock::duration took) {
    if (count == slice && took < kSliceTime) slice = std::min<std::size_t>(2 * count, share.longest_slice);
    if (count > share.first_slice && took > 4 * kSliceTime) slice = count / 2;
  }
  double weight(std::size_t first, std::size_t count) const {
    const std::vector<std::uint64_t>& weights = share.hand.weights;
    if (weights.empty()) return static_cast<double>(count);
    return std::accumulate(weights.data() + first, weights.data() + first + count, 0.0);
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
    pool_.to_rank_(0, {RankMessage::Type::progress, job_.id, pack(job_.weight_done.load())});
  }
  void send(std::string result) override {
    MappedFile::check_none_was_cut();
    const auto [collector, group] = job_.handover;
    if (group == 0) return pool_.to_rank_(0, {RankMessage::Type::result, job_.id, std::move(result)});
    pool_.to_rank_(collector, {RankMessage::Type::partial, job_.id, std::move(result) + pack(group)});
  }

 private:
  const WorkPool& pool_;
  Running& job_;
  unsigned thread_;
  double weight_;
  double reported_ = 0;
};

WorkPool::WorkPool(Rank& rank, ToRank to_rank) : rank_(rank), to_rank_(std::move(to_rank)) {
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

bool WorkPool::deliver(RankMessage& message) {
  const std::lock_guard lock(mutex_);
  const auto job = std::ranges::find(jobs_, message.job, &Running::id);
  if (job == jobs_.end()) return false;
  std::string& payload = message.payload;
  if (message.type == RankMessage::Type::more) {
    job->share.hand = unpack<Hand>(payload);
    job->next = 0;
    job->awaits_hand = false;
  } else if (message.type == RankMessage::Type::hand_over) {
    job->handover = unpack<Handover>(payload);
    job->share.awaits_handover = false;
  } else if (message.type == RankMessage::Type::partial) {
    const std::size_t size = payload.size() - sizeof job->group;
    job->group = unpack<std::uint32_t>(std::string_view(payload).substr(size));
    payload.resize(size);
    job->partials.push_back(std::move(payload));
    job->has_said_ready = false;
  } else {
    job->stopped = true;
  }
  changed_.notify_one();  // No thread may be at work on it.
  return true;
}

void WorkPool::serve(unsigned thread) {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const auto job = std::ranges::find_if(jobs_, &Running::wants_turn);
    if (job == jobs_.end()) {
      changed_.wait(lock);
    } else if (job->is_over()) {
      std::list<Running> finished;
      finished.splice(finished.end(), jobs_, job);
      lock.unlock();
      finish(*job, thread);
      lock.lock();
    } else if (job->has_begun_all()) {
      absorb(*job, lock);
    } else if (job->has_run_out()) {
      job->awaits_hand = true;
      const std::uint64_t id = job->id;
      lock.unlock();
      to_rank_(0, {RankMessage::Type::run_out, id});
      lock.lock();
    } else {
      jobs_.splice(jobs_.end(), jobs_, job);
      take_turn(job, thread, lock);
    }
  }
}

void WorkPool::take_turn(std::list<Running>::iterator job, unsigned thread,
                         std::unique_lock<std::mutex>& lock) {
  const std::size_t count = job->next_slice(rank_.threads);
  // A copy, since the next hand may come meanwhile.
  const Item* const first = job->share.hand.items.data() + job->next;
  const std::vector<Item> slice(first, first + count);
  const double weight = job->weight(job->next, count);
  job->next += count;
  ++job->working;
  if (count > 0 && job->wants_turn()) changed_.notify_one();
  lock.unlock();

  std::unique_ptr<RankWork> made;
  std::optional<Error> error;
  const auto began = SliceClock::now();
  try {
    if (count == 0) {
      made = WorkKind::make(job->share.kind, job->share.argument, rank_);
    } else {
      SliceWorker worker(*this, *job, thread, weight);
      job->part->work(slice, worker);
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
  job->adapt_slice(count, took);
}

void WorkPool::absorb(Running& job, std::unique_lock<std::mutex>& lock) {
  const std::vector<std::string> partials = std::exchange(job.partials, {});
  job.has_said_ready = true;
  ++job.working;
  lock.unlock();
  std::optional<Error> error;
  try {
    for (const std::string& partial : partials) job.part->absorb(partial);
    to_rank_(0, {RankMessage::Type::ready, job.id});
  } catch (...) {
    error = current_error();
  }
  lock.lock();
  --job.working;
  if (error && !job.stopped.exchange(true)) job.error = std::move(error);
}

void WorkPool::finish(Running& job, unsigned thread) {
  try {
    SliceWorker worker(*this, job, thread, 0);
    if (!job.stopped) job.part->finish(worker);
  } catch (...) {
    job.error = current_error();
  }
  job.part.reset();  // Its files are closed before the front rank hears.
  to_rank_(0, job.error ? RankMessage::of_failure(job.id, *job.error)
                        : RankMessage{RankMessage::Type::done, job.id});
}

}  // namespace rankscope
