#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/time.h"

namespace rankscope::synth {

enum class Format : std::uint8_t { otf2, chrome, paje, hpctoolkit };
inline constexpr std::array<std::string_view, 4> kFormatNames = {"otf2", "chrome", "paje", "hpctoolkit"};

enum class FaultKind : std::uint8_t {
  straggler,
  slow_step,
  late_sender,
  clock_skew,
  slow_gpu,
  slow_loader,
  short_kernels,
  host_sync,
  exposed_copy,
  exposed_all_reduce
};
inline constexpr std::array<std::string_view, 10> kFaultNames = {
    "straggler",   "slow_step",     "late_sender", "clock_skew",   "slow_gpu",
    "slow_loader", "short_kernels", "host_sync",   "exposed_copy", "exposed_all_reduce"};

constexpr bool needs_gpu(FaultKind kind) { return kind >= FaultKind::slow_gpu; }
constexpr bool is_on_all_ranks(FaultKind kind) { return kind >= FaultKind::slow_loader; }

struct Fault {
  FaultKind kind = FaultKind::straggler;
  std::optional<std::uint32_t> rank;  ///< Absent: the seed picks one, unless the fault is on all ranks.
};

/// The same options always give the same events.
struct Options {
  Format format = Format::otf2;
  std::uint32_t ranks = 16;
  std::uint32_t ranks_per_host = 4;
  std::uint64_t steps = 20;
  /// If set, replaces `steps` with about as many as give this many events or samples.
  std::optional<std::uint64_t> events;
  std::uint64_t seed = 1;
  double noise = 0.03;  ///< The standard deviation of a computation's length, as a share of it.
  Time sample_period = 100'000;

  std::vector<Fault> faults;
  double slowdown = 0.4;                   ///< What a straggler adds to its function, as a share of it.
  std::optional<std::uint64_t> slow_step;  ///< Counted from 0. Absent: the seed picks one.
  Time clock_offset = 5'000'000;
  double clock_drift_ppm = 200;

  bool has_fault(FaultKind kind, std::uint32_t rank) const;
  std::string host_of(std::uint32_t rank) const;
  /// What the clock of `rank` shows at a true time. Requires the faults' ranks.
  Time clock_of(std::uint32_t rank, Time time) const;
};

/// Reads "KIND" or "KIND:RANK", as in "late-sender:3".
Fault parse_fault(std::string_view text);

/// Checks the options, and makes every choice that they leave to the seed. Requires the final `steps`.
void settle(Options& options);

}  // namespace rankscope::synth
