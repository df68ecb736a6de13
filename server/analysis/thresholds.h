#pragma once

/// What tells a finding from noise. A share is of the time of all processes.
namespace rankscope::threshold {

/// The least loss that is reported, of a cause that stands out.
inline constexpr double kShare = 0.01;
/// The least of one that does not: the top of a wide spread, or a process that is only a little late.
inline constexpr double kPlainShare = 0.05;
/// The least of waits that have no main cause.
inline constexpr double kScatteredShare = 0.10;
/// The least of a single stall, and the least within the stall's own window.
inline constexpr double kStallShare = 0.0001;
inline constexpr double kShareWithinStall = 0.10;

/// To stand out, a process is this much slower than the median one,
inline constexpr double kSlowdown = 0.10;
/// and this many standard deviations of its peers.
inline constexpr double kDeviations = 5;

/// Waits are set aside if the time by which effects precede causes is more than this part of them.
inline constexpr double kContradiction = 0.10;

}  // namespace rankscope::threshold
