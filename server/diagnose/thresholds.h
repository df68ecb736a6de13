#pragma once

#include "common/time.h"

/// Every threshold that decides whether something is a finding, or of which kind. A share is of all recorded
/// time.
namespace rankscope::threshold {

/// Two runs of one program differ by a few per cent, so a smaller loss in all is no fault. One cause with a
/// culprit needs as much.
inline constexpr double kCause = 0.05;
/// A loss without a culprit needs more: every parallel program communicates, and noise makes someone last
/// each time.
inline constexpr double kSpreadLoss = 0.1;
/// A process that is plainly slower than its peers is worth knowing of sooner, since noise does not keep to
/// one process.
inline constexpr double kPlainCause = 0.02;
/// A stall as long as `kLongStall` needs only this share. An operating system's interruptions are shorter.
inline constexpr double kStallShare = 0.001;
inline constexpr Time kLongStall = 100'000'000;
/// A stall is this many times longer than any other delay of its process, and a straggler costs this many
/// times as much as the median process. Chance seldom makes more than twice as much.
inline constexpr Time kExceptional = 3;

/// A process is slower than its peers from this much above their median. Equal work varies by a few per cent.
inline constexpr double kSlower = 0.1;
/// It stands out from them at this many median absolute deviations, which is five standard deviations of
/// normal noise.
inline constexpr double kOutlier = 7.5;
/// More processes than this are no exceptions, but an uneven division of the work.
inline constexpr std::size_t kFewCulprits = 3;

/// A function, or a process, speaks for a loss if it holds this much of it.
inline constexpr double kMost = 0.75;
/// A callee is named instead of its caller if it holds this much of the caller's excess.
inline constexpr double kCallee = 0.85;
/// Waits form a chain if this much of them has passed through two or more others.
inline constexpr double kChained = 0.25;
/// So do waits that are this many times as long as the work. Two turns make them equal, and three twice as
/// long.
inline constexpr double kTurns = 1.5;
/// A waiter that did less than this part of the culprit's work did not work beside it: they took turns.
inline constexpr double kInTurn = 0.1;

/// A transfer is slow at this many times the time of quick ones of its size. Contention alone halves a link's
/// rate.
inline constexpr Time kSlowTransfer = 3;
/// Fewer slow transfers on a link may be chance.
inline constexpr std::uint64_t kRepeats = 3;

/// Waits are not used if this share of the dependencies contradict the clocks even after they are corrected.
inline constexpr double kContradicted = 0.1;

}  // namespace rankscope::threshold
