#include "server/formats/input/read_ahead.h"

#include <utility>

namespace rankscope {
namespace {

constexpr std::uint64_t kBytesBeforeThread = 4 << 20;
constexpr std::size_t kAheadBlockBytes = 512 << 10;
constexpr std::size_t kBlocksAhead = 4;

}  // namespace

ReadAhead::~ReadAhead() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

std::size_t ReadAhead::produce(char* to, std::size_t room) {
  if (produced_ < kBytesBeforeThread) {
    const std::size_t count = source_->produce(to, room);
    produced_ += count;
    return count;
  }
  if (!thread_.joinable()) {
    spare_.resize(kBlocksAhead);
    thread_ = std::thread(&ReadAhead::run, this);
  }
  if (taken_ == current_.size()) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !full_.empty() || has_ended_; });
    if (full_.empty() && failure_) std::rethrow_exception(failure_);
    if (full_.empty()) return 0;
    spare_.push_back(std::exchange(current_, std::move(full_.front())));
    full_.pop_front();
    taken_ = 0;
    changed_.notify_all();
  }
  const std::size_t count = current_.copy(to, room, taken_);
  taken_ += count;
  return count;
}

void ReadAhead::run() {
  std::unique_lock lock(mutex_);
  while (!has_ended_) {
    changed_.wait(lock, [&] { return !spare_.empty() || is_stopping_; });
    if (is_stopping_) return;
    std::string block = std::move(spare_.back());
    spare_.pop_back();
    lock.unlock();
    std::exception_ptr failure;
    try {
      block.resize(kAheadBlockBytes);
      block.resize(source_->produce(block.data(), block.size()));
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    failure_ = failure;
    has_ended_ = failure || block.empty();
    if (!has_ended_) full_.push_back(std::move(block));
    changed_.notify_all();
  }
}

}  // namespace rankscope
