#include "server/net/outbox.h"

#include "server/net/limits.h"

namespace rankscope::net {
namespace {

constexpr std::size_t kWriteBytes = std::size_t{1} << 20;
constexpr std::size_t kWriteReplies = 32;
/// Nothing announces a change of the flag that cancels a wait.
constexpr std::chrono::milliseconds kCancelCheck{50};

/// Includes the bookkeeping, which outweighs a tiny reply.
std::size_t memory_of(const std::string& reply) {
  constexpr std::size_t kBookkeepingBytes = 64;
  return reply.size() + kBookkeepingBytes;
}

}  // namespace

void Outbox::send(std::string reply) {
  const std::lock_guard lock(mutex_);
  if (!wake_) return;
  if (queue_.empty()) wake_();
  push(std::move(reply));
}

void Outbox::wait_for_room(const std::atomic<bool>& cancelled) {
  std::unique_lock lock(mutex_);
  while (wake_ && unsent_bytes_ >= kBackPressureBytes && !cancelled) room_.wait_for(lock, kCancelCheck);
}

std::vector<std::string> Outbox::take() {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> replies;
  for (std::size_t bytes = 0; !queue_.empty() && bytes < kWriteBytes && replies.size() < kWriteReplies;) {
    bytes += queue_.front().size();
    replies.push_back(std::move(queue_.front()));
    queue_.pop_front();
  }
  return replies;
}

void Outbox::release(std::span<const std::string> replies) {
  const std::lock_guard lock(mutex_);
  for (const auto& reply : replies) unsent_bytes_ -= memory_of(reply);
  if (unsent_bytes_ < kBackPressureBytes) room_.notify_all();
}

std::size_t Outbox::unsent_bytes() const {
  const std::lock_guard lock(mutex_);
  return unsent_bytes_;
}

void Outbox::close(std::string last) {
  const std::lock_guard lock(mutex_);
  if (!last.empty()) push(std::move(last));
  wake_ = nullptr;
  room_.notify_all();
}

void Outbox::discard() {
  close();
  const std::lock_guard lock(mutex_);
  for (const auto& reply : queue_) unsent_bytes_ -= memory_of(reply);
  queue_.clear();
}

void Outbox::push(std::string reply) {
  unsent_bytes_ += memory_of(reply);
  queue_.push_back(std::move(reply));
}

}  // namespace rankscope::net
