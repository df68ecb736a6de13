#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <string_view>

#include "common/connection_file.h"

namespace rankscope::app {

/// Writes to standard output at once. A closed one is no error.
void say(std::string_view text);
/// Writes the one line "rankscope-server: SENTENCE" to standard error.
void complain(std::string_view sentence);

/// Says what to type in order to connect. Only a terminal is shown the token.
void announce(const Endpoint& endpoint, const std::string& connection_file);

/// Lines about an import, few enough for a job's log; none if it is quick. Thread-safe.
class ProgressLog {
 public:
  void report(std::string_view stage, double fraction);
  void finish();

 private:
  using Clock = std::chrono::steady_clock;

  std::mutex mutex_;
  Clock::time_point start_ = Clock::now();
  Clock::duration next_report_ = std::chrono::seconds(2);  // Since the start.
  bool reported_ = false;
};

}  // namespace rankscope::app
