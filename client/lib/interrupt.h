#pragma once

#include <poll.h>

#include <chrono>
#include <initializer_list>
#include <optional>

namespace rankscope::client {

/// Unwinds the program after Ctrl-C, SIGTERM or SIGHUP, so that work is cancelled and children are ended.
/// It is no std::exception, since nothing should report it as a failure.
struct Interrupted {
  int signal;
};

/// From now on those signals make every wait throw Interrupted, and SIGPIPE is ignored.
/// A second Ctrl-C ends the program at once.
void catch_interrupts();

/// Acts as if `signal` had come. Thread-safe.
void interrupt(int signal);

bool was_interrupted();
void throw_if_interrupted();
/// For a command that ends normally when it is interrupted.
void forget_interrupt();

using Clock = std::chrono::steady_clock;
using Deadline = std::optional<Clock::time_point>;

/// Waits for one of at most four events; those with a negative descriptor never happen.
/// Returns false if the deadline came first.
bool wait_for_any(std::initializer_list<pollfd> events, Deadline deadline = {});

}  // namespace rankscope::client
