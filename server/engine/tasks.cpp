#include "server/engine/tasks.h"

#include <future>
#include <utility>

#include "common/error.h"
#include "server/engine/dealing.h"
#include "server/engine/merge_tree.h"

namespace rankscope {
namespace {

constexpr std::size_t kMostTasks = 1024;
constexpr std::chrono::milliseconds kReportPeriod{100};

/// The ranks that work on a job, and how far they are.
class Crew {
 public:
  Crew(std::uint32_t ranks, double weight) : busy_(ranks), weights_done_(ranks), weight_(weight) {}

  void add(std::uint32_t rank) {
    busy_[rank] = true;
    ++busy_count_;
  }
  void release(std::uint32_t rank) {
    busy_[rank] = false;
    --busy_count_;
  }
  bool is_busy(std::uint32_t rank) const { return busy_[rank]; }
  bool is_done() const { return busy_count_ == 0; }
  /// Takes what one rank has done so far, and returns the fraction of the whole job.
  double advance(std::uint32_t rank, double weight_done) {
    weight_done_ += weight_done - std::exchange(weights_done_[rank], weight_done);
    return weight_done_ / weight_;
  }

 private:
  std::vector<bool> busy_;
  std::size_t busy_count_ = 0;
  std::vector<double> weights_done_;
  double weight_done_ = 0;
  double weight_;
};

}  // namespace

void Task::run(const Job& job, const std::function<void(std::string)>& on_result) {
  check();
  Dealer dealer(job, ranks());
  std::vector<JobShare> shares = dealer.first_shares();
  const std::uint64_t id = tasks_.open_route(*this);
  Crew crew(ranks(), dealer.total_weight());
  const auto takes_part = [&](const JobShare& share) {
    return !share.hand.items.empty() || job.on_every_rank;
  };
  const auto members = static_cast<std::uint32_t>(std::ranges::count_if(shares, takes_part));
  MergeTree tree(members);
  // The front rank's own share goes last, so that its work does not hold up the others' start.
  for (std::uint32_t rank = ranks(); rank-- > 0;) {
    JobShare share = std::move(shares[rank]);
    if (!takes_part(share)) continue;
    share.argument = job.argument;
    share.awaits_handover = job.merges && members > MergeTree::kFanIn;
    tasks_.to_rank_(rank, {RankMessage::Type::start, id, pack(share)});
    crew.add(rank);
  }

  const auto handle = [&](std::uint32_t rank, RankMessage& message) {
    if (message.type == RankMessage::Type::result) on_result(std::move(message.payload));
    if (message.type == RankMessage::Type::failed) throw message.failure();
    if (message.type == RankMessage::Type::run_out)
      tasks_.to_rank_(rank, {RankMessage::Type::more, id, pack(dealer.next_hand())});
    if (message.type == RankMessage::Type::ready) {
      for (const auto& [member, handover] : tree.add_ready(rank))
        tasks_.to_rank_(member, {RankMessage::Type::hand_over, id, pack(handover)});
    }
    if (message.type == RankMessage::Type::progress && !job.stage.empty())
      progress(job.stage, crew.advance(rank, unpack<double>(message.payload)));
  };
  // After a failure the ranks are cancelled, and what they still send is dropped.
  std::exception_ptr failure;
  while (!crew.is_done()) {
    std::optional<Delivery> delivery = next_delivery(!failure);
    if (delivery && delivery->message.ends_job()) crew.release(delivery->rank);
    if (failure) continue;
    try {
      check();
      handle(delivery->rank, delivery->message);
    } catch (...) {
      failure = std::current_exception();
      for (std::uint32_t rank = 0; rank < ranks(); ++rank) {
        if (crew.is_busy(rank)) tasks_.to_rank_(rank, {RankMessage::Type::cancel, id});
      }
    }
  }
  tasks_.close_route(id);
  if (failure) std::rethrow_exception(failure);
}

void Task::side_by_side(const std::function<void(Executor&)>& main,
                        const std::function<void(Executor&)>& other) {
  std::atomic<bool> is_alone = false;
  const auto companion = std::make_shared<Task>(tasks_, [&](std::string_view stage, double fraction) {
    if (is_alone) on_progress_(stage, fraction);
  });
  {
    const std::lock_guard lock(mutex_);
    check();
    companion_ = companion;
  }
  std::future<void> ended = std::async(std::launch::async, other, std::ref(*companion));
  try {
    main(*this);
  } catch (...) {
    companion->cancel();
    throw;  // The future waits for its thread.
  }
  is_alone = true;
  ended.get();
}

std::optional<Task::Delivery> Task::next_delivery(bool wake_on_cancel) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !inbox_.empty() || (wake_on_cancel && cancelled_); });
  if (inbox_.empty()) return std::nullopt;
  Delivery delivery = std::move(inbox_.front());
  inbox_.pop_front();
  return delivery;
}

void Task::check() const {
  if (cancelled_.load(std::memory_order_relaxed)) fail(ErrorCode::cancelled, "cancelled");
}

void Task::progress(std::string_view stage, double fraction) {
  check();
  const auto now = std::chrono::steady_clock::now();
  if (now - last_progress_ < kReportPeriod) return;
  last_progress_ = now;
  on_progress_(stage, std::clamp(fraction, 0.0, 1.0));
}

std::uint32_t Task::ranks() const { return tasks_.ranks_; }

Rank& Task::front() { return tasks_.front_; }

void Task::cancel() {
  const std::lock_guard lock(mutex_);
  cancelled_ = true;
  if (companion_) companion_->cancel();
  changed_.notify_one();
}

void Tasks::wait() {
  std::unique_lock lock(mutex_);
  none_running_.wait(lock, [&] { return running_.empty(); });
  lock.unlock();
  for (; !ended_.empty(); ended_.pop_front()) ended_.front().thread.join();
}

std::shared_ptr<Task> Tasks::start(Task::OnProgress on_progress, std::function<void(Task&)> body) {
  std::list<Running> added(1);
  const auto running = added.begin();
  running->task = std::make_shared<Task>(*this, std::move(on_progress));
  const std::lock_guard lock(mutex_);
  for (; !ended_.empty(); ended_.pop_front()) ended_.front().thread.join();
  if (stopping_) fail(ErrorCode::unavailable, "the server is stopping");
  if (running_.size() >= kMostTasks)
    fail(ErrorCode::limit, "the server is answering {} queries already; try again shortly", kMostTasks);
  running->thread = std::thread([this, running, task = running->task, work = std::move(body)]() mutable {
    std::exchange(work, nullptr)(*task);
    task->on_progress_ = nullptr;
    end(running);
  });
  running_.splice(running_.end(), added);
  return running->task;
}

void Tasks::end(std::list<Running>::iterator running) {
  const std::lock_guard lock(mutex_);
  ended_.splice(ended_.end(), running_, running);
  if (!running_.empty()) return;
  if (on_stopped_) std::exchange(on_stopped_, nullptr)();
  none_running_.notify_all();
}

std::uint64_t Tasks::open_route(Task& task) {
  const std::lock_guard lock(mutex_);
  by_job_[next_job_] = &task;
  return next_job_++;
}

void Tasks::close_route(std::uint64_t job) {
  const std::lock_guard lock(mutex_);
  by_job_.erase(job);
}

void Tasks::deliver(std::uint32_t from_rank, RankMessage message) {
  std::shared_ptr<Task> task;
  {
    const std::lock_guard lock(mutex_);
    const auto found = by_job_.find(message.job);
    if (found == by_job_.end()) return;
    task = found->second->shared_from_this();
  }
  {
    const std::lock_guard lock(task->mutex_);
    task->inbox_.push_back({from_rank, std::move(message)});
  }
  task->changed_.notify_one();
}

void Tasks::stop(std::function<void()> on_stopped) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(stopping_, true)) return;
  for (const Running& running : running_) running.task->cancel();
  if (running_.empty()) return on_stopped();
  on_stopped_ = std::move(on_stopped);
}

}  // namespace rankscope
