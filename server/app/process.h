#pragma once

#include <functional>
#include <string>
#include <thread>

namespace rankscope::app {

/// Call it before any thread exists. Keeps the signals that end the server for an EndWatcher, ignores those
/// that a failed write would raise, and allows as many descriptors as the hard limit does.
void prepare_process();

/// Makes standard input empty. srun copies input to every rank, and stalls if one of them does not read it.
void give_up_stdin();

/// While it lives, SIGINT, SIGTERM, SIGHUP and, if asked, the end of standard input call `end` on another
/// thread. The process then has some seconds to exit by itself; a second SIGINT does not wait for that.
class EndWatcher {
 public:
  EndWatcher(bool watch_stdin, std::function<void()> end);
  ~EndWatcher();

 private:
  void watch(bool watch_stdin, const std::function<void()>& end) const;

  int signals_;
  int quit_;
  std::thread thread_;
};

}  // namespace rankscope::app
