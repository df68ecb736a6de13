#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <tuple>
#include <vector>

#include "common/time.h"
#include "server/model/ids.h"

namespace rankscope {

/// How far a clock is ahead: `offset` at the instant `at`, and more by `drift` for each nanosecond after it.
/// All of it is integers, so that every rank makes the same correction.
struct ClockError {
  /// `drift` counts in units of 2 to the minus this.
  static constexpr int kDriftBits = 56;

  Time at = 0;
  Time offset = 0;
  std::int64_t drift = 0;

  bool is_zero() const { return offset == 0 && drift == 0; }
  double drift_ppm() const { return std::ldexp(static_cast<double>(drift), -kDriftBits) * 1e6; }
  Time ahead_at(Time time) const {
    return offset + static_cast<Time>(__int128{time - at} * drift >> kDriftBits);
  }
  /// Keeps the order of times.
  Time corrected(Time time) const {
    return is_zero() ? time
                     : static_cast<Time>(
                           std::clamp<__int128>(__int128{time} - ahead_at(time), -kTimeLimit, kTimeLimit));
  }
};

/// The errors of some processes' clocks; all others are right. Packable.
class ClockErrors {
 public:
  /// By rising process.
  void add(ProcessId process, const ClockError& error) {
    if (error.is_zero()) return;
    processes_.push_back(process);
    errors_.push_back(error);
  }
  ClockError of(ProcessId process) const {
    const auto found = std::ranges::lower_bound(processes_, process);
    return found != processes_.end() && *found == process ? errors_[found - processes_.begin()]
                                                          : ClockError{};
  }
  /// Those that are not zero.
  const std::vector<ClockError>& all() const { return errors_; }

  auto fields() { return std::tie(processes_, errors_); }

 private:
  std::vector<ProcessId> processes_;
  std::vector<ClockError> errors_;
};

}  // namespace rankscope
