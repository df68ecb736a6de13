#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "server/formats/input/byte_stream.h"

namespace rankscope {

/// Runs a decoder on a thread of its own, a few blocks ahead of the parser. The thread starts only once so
/// much has been read that it pays.
class ReadAhead final : public ByteProducer {
 public:
  explicit ReadAhead(std::unique_ptr<ByteProducer> source) : source_(std::move(source)) {}
  ~ReadAhead() override;

  std::size_t produce(char* to, std::size_t room) override;

 private:
  void run();

  std::unique_ptr<ByteProducer> source_;
  std::uint64_t produced_ = 0;
  std::string current_;
  std::size_t taken_ = 0;  ///< Of `current_`.

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> full_;
  std::vector<std::string> spare_;
  bool has_ended_ = false;
  bool is_stopping_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace rankscope
