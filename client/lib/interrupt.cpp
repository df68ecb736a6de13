#include "client/lib/interrupt.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>

#include "client/lib/posix.h"
#include "common/error.h"

namespace rankscope::client {
namespace {

std::atomic<int> caught_signal{0};

const Bell& interrupt_bell() {
  static const Bell bell;
  return bell;
}

int milliseconds_until(Deadline deadline) {
  if (!deadline) return -1;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - Clock::now());
  return std::max(0, static_cast<int>(left.count()));
}

}  // namespace

void catch_interrupts() {
  interrupt_bell();  // It cannot be made inside the handler.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);  // If it came to us ignored, children would have no exit status.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;  // Under nohup.
    action.sa_handler = interrupt;
    action.sa_flags = signal == SIGINT ? SA_RESETHAND : 0;
    sigaction(signal, &action, nullptr);
  }
}

void interrupt(int signal) {
  const int cause = errno;
  caught_signal = signal;
  interrupt_bell().ring();
  errno = cause;
}

bool was_interrupted() { return caught_signal != 0; }

void forget_interrupt() {
  caught_signal = 0;
  interrupt_bell().reset();
}

void throw_if_interrupted() {
  if (const int signal = caught_signal; signal != 0) throw Interrupted{signal};
}

bool wait_for_any(std::initializer_list<pollfd> events, Deadline deadline) {
  std::array<pollfd, 5> watched{{{interrupt_bell().descriptor(), POLLIN, 0}}};
  std::ranges::copy(events, watched.begin() + 1);
  while (true) {
    const int ready = poll(watched.data(), events.size() + 1, milliseconds_until(deadline));
    throw_if_interrupted();
    if (ready >= 0) return ready > 0;
    if (!should_try_again()) fail_system("wait for", "the server");
  }
}

}  // namespace rankscope::client
