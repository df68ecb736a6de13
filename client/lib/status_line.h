#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

#include "client/lib/interrupt.h"

namespace rankscope::client {

/// The program's stderr: remarks, and on a terminal one last line that shows progress.
/// All text is made safe for a terminal. Thread-safe.
class StatusLine {
 public:
  StatusLine();

  /// Work that ends within a moment shows nothing. A negative `fraction` shows the time spent instead of a
  /// bar.
  void show(std::string_view stage, double fraction);
  void clear();
  /// Prints a line that stays.
  void remark(std::string_view line);
  /// The same for something that went wrong `count` times, but was survived.
  void warn(std::string_view message, std::uint64_t count);

  bool on_terminal() const { return on_terminal_; }

 private:
  void erase();

  const bool on_terminal_;
  std::mutex mutex_;
  Deadline started_;
  Clock::time_point drawn_;
  bool visible_ = false;
};

StatusLine& status_line();

/// In characters; 0 if `descriptor` is no terminal.
unsigned terminal_width(int descriptor);

}  // namespace rankscope::client
