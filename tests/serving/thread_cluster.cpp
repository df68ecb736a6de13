#include "tests/serving/thread_cluster.h"

#include <condition_variable>
#include <deque>
#include <mutex>

namespace rankscope::testing {
namespace {

struct Mailbox {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::pair<int, std::string>> messages;
  bool stopped = false;
};

class ThreadRank final : public Cluster {
 public:
  ThreadRank(std::shared_ptr<std::vector<Mailbox>> mailboxes, int rank)
      : mailboxes_(std::move(mailboxes)), rank_(rank) {}

  int rank() const override { return rank_; }
  int size() const override { return static_cast<int>(mailboxes_->size()); }
  unsigned cores() const override { return 1; }

  void send(int to_rank, std::string message) override {
    Mailbox& box = mailboxes_->at(to_rank);
    const std::lock_guard lock(box.mutex);
    box.messages.emplace_back(rank_, std::move(message));
    box.changed.notify_one();
  }
  void run(const Receiver& receive) override {
    Mailbox& box = mailboxes_->at(rank_);
    while (true) {
      std::unique_lock lock(box.mutex);
      box.changed.wait(lock, [&] { return box.stopped || !box.messages.empty(); });
      if (box.stopped) return;
      auto [from, message] = std::move(box.messages.front());
      box.messages.pop_front();
      lock.unlock();
      receive(from, std::move(message));
    }
  }
  void stop() override {
    Mailbox& box = mailboxes_->at(rank_);
    const std::lock_guard lock(box.mutex);
    box.stopped = true;
    box.changed.notify_one();
  }

 private:
  std::shared_ptr<std::vector<Mailbox>> mailboxes_;
  int rank_;
};

}  // namespace

std::vector<std::unique_ptr<Cluster>> make_thread_cluster(int ranks) {
  const auto mailboxes = std::make_shared<std::vector<Mailbox>>(ranks);
  std::vector<std::unique_ptr<Cluster>> cluster;
  cluster.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) cluster.push_back(std::make_unique<ThreadRank>(mailboxes, rank));
  return cluster;
}

}  // namespace rankscope::testing
