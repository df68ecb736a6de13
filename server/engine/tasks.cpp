#include "server/engine/tasks.h"

#include <numeric>
#include <utility>

#include "common/error.h"
#include "server/engine/dealing.h"

namespace rankscope {
namespace {

constexpr std::size_t kMostTasks = 1024;
constexpr std::chrono::milliseconds kReportPeriod{100};

double weight_of(const JobShare& share) {
  return share.weights.empty() ? static_cast<double>(share.items.size())
                               : std::accumulate(share.weights.begin(), share.weights.end(), 0.0);
}

}  // namespace

void Task::run(const Job& job, const std::function<void(std::string)>& on_result) {
  check();
  std::vector<JobShare> shares = deal(job, ranks());
  std::unique_lock routes(tasks_.mutex_);
  const std::uint64_t id = tasks_.next_job_++;
  tasks_.by_job_[id] = this;
  routes.unlock();

  std::vector<bool> busy(ranks());
  std::vector<double> weights_done(ranks());
  std::size_t busy_count = 0;
  double weight = 0;
  double weight_done = 0;
  // The front rank's own share goes last, so that its work does not hold up the others' start.
  for (std::uint32_t rank = ranks(); rank-- > 0;) {
    if (shares[rank].items.empty() && !job.on_every_rank) continue;
    weight += weight_of(shares[rank]);
    shares[rank].argument = job.argument;
    tasks_.to_rank_(rank, {RankMessage::Type::start, id, pack(shares[rank])});
    busy[rank] = true;
    ++busy_count;
  }

  std::exception_ptr failure;
  const auto handle = [&](Delivery& delivery) {
    RankMessage& message = delivery.message;
    if (message.type == RankMessage::Type::result) on_result(std::move(message.payload));
    if (message.type == RankMessage::Type::failed) {
      const auto [code, text] = unpack<std::pair<ErrorCode, std::string>>(message.payload);
      throw Error(code, text);
    }
    if (message.type == RankMessage::Type::progress && !job.stage.empty()) {
      weight_done -= std::exchange(weights_done[delivery.rank], unpack<double>(message.payload));
      weight_done += weights_done[delivery.rank];
      progress(job.stage, weight_done / weight);
    }
  };
  while (busy_count > 0) {
    std::optional<Delivery> delivery = next_delivery(!failure);
    if (delivery && delivery->message.type >= RankMessage::Type::done) {
      busy[delivery->rank] = false;
      --busy_count;
    }
    if (failure) continue;
    try {
      check();
      handle(*delivery);
    } catch (...) {
      failure = std::current_exception();
      for (std::uint32_t rank = 0; rank < ranks(); ++rank) {
        if (busy[rank]) tasks_.to_rank_(rank, {RankMessage::Type::cancel, id});
      }
    }
  }
  routes.lock();
  tasks_.by_job_.erase(id);
  if (failure) std::rethrow_exception(failure);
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
