#include "client/lib/status_line.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "client/lib/names.h"
#include "client/lib/posix.h"
#include "common/system.h"
#include "common/text.h"

namespace rankscope::client {
namespace {

constexpr std::chrono::milliseconds kQuietStart{300};
constexpr std::chrono::milliseconds kRedrawPause{80};

std::string progress_bar(double fraction) {
  constexpr std::size_t kWidth = 24;
  fraction = std::min(fraction, 1.0);
  return fmt::format("[{:<{}}] {:3.0f} %", std::string(static_cast<std::size_t>(fraction * kWidth), '='),
                     kWidth, fraction * 100);
}

}  // namespace

StatusLine::StatusLine() : on_terminal_(isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb") {}

void StatusLine::show(std::string_view stage, double fraction) {
  if (!on_terminal_) return;
  const std::lock_guard lock(mutex_);
  const auto now = Clock::now();
  if (!started_) started_ = now;
  if (now - *started_ < kQuietStart || now - drawn_ < kRedrawPause) return;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(now - *started_).count();
  const std::string gauge = fraction >= 0 ? progress_bar(fraction) : fmt::format("({} s)", seconds);
  const std::string line = fmt::format("{} {}", printable(stage), gauge);
  std::fputs(fmt::format("\r{}\x1b[K", shorten(line, terminal_width(STDERR_FILENO) - 1)).c_str(), stderr);
  drawn_ = now;
  visible_ = true;
}

void StatusLine::clear() {
  const std::lock_guard lock(mutex_);
  erase();
  started_.reset();
}

void StatusLine::remark(std::string_view line) {
  const std::lock_guard lock(mutex_);
  erase();
  std::fputs((printable(line) + "\n").c_str(), stderr);
}

void StatusLine::warn(std::string_view message, std::uint64_t count) {
  remark(
      fmt::format("rankscope: warning: {}{}", message, count > 1 ? fmt::format(" ({} times)", count) : ""));
}

void StatusLine::erase() {
  if (std::exchange(visible_, false)) std::fputs("\r\x1b[K", stderr);
}

StatusLine& status_line() {
  static StatusLine line;
  return line;
}

unsigned terminal_width(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) return 0;
  return size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace rankscope::client
