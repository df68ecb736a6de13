#pragma once

#include <chrono>
#include <filesystem>

#include "client/lib/posix.h"

/// A keeper is a small process that holds a listening socket between two servers, so that nobody else gets
/// its port. It is reached through its door, a Unix socket in a folder that only this user can enter.
namespace rankscope::client {

/// Enough to change an option or rerun a job.
inline constexpr std::chrono::hours kKeepingTime{1};

/// Starts a keeper, which outlives this process. If that cannot be done, the port is simply not kept.
void leave_with_keeper(const Descriptor& port, const std::filesystem::path& door);

/// Ends the keeper and removes its door. The result is empty if there was no keeper any more.
Descriptor take_from_keeper(const std::filesystem::path& door);

/// The keeper's own work, with the port as its stdin and the door as its stdout. It hangs up on all who
/// connect to the port, and returns when that has been taken or the time is up.
void keep_port();

}  // namespace rankscope::client
