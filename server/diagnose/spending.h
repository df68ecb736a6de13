#pragma once

#include <array>
#include <vector>

#include "server/dependencies/gaps.h"
#include "server/dependencies/waits.h"
#include "server/diagnose/delay.h"

namespace rankscope {

/// Whether what is spent for this reason is known by its context, and not by its function alone.
constexpr bool goes_by_context(Reason reason) {
  return reason == Reason::work || reason == Reason::host_work;
}

struct Expense {
  Reason reason = Reason::work;
  std::uint32_t place = kNone;  ///< A context or a function.
  Time time = 0;
};

/// What a lead did in a stretch of time, or by how much that exceeds what another did.
struct Spending {
  std::vector<Expense> expenses;  ///< Sorted by reason and place. Waits are not among them.
  std::vector<std::pair<Dependency, Time>> waits;

  Time total(Reason reason) const;
  Time waiting() const;
  std::span<const Expense> of(Reason reason) const;
  /// Sorts the expenses, and adds up those with one reason and place.
  void tidy();
  /// Takes away `1 / divisor` of another's expenses.
  void subtract(const Spending& other, Time divisor = 1);
};

/// Shares `cost` among the contexts by their excess over the sum of those that are in excess.
std::vector<Vote> votes_of(std::span<const Expense> excess, Time cost);

/// Everything that one thread needs to look into causes. Not thread-safe.
struct Investigation {
  Investigation(const Trace& trace, const Question& question, std::function<void()> check,
                Interval wanted = Interval::everything())
      : inquiry(trace, question, std::move(check)), waits(inquiry, wanted), gaps(inquiry) {}

  /// The lead whose time decides when a track arrives: its own, or where the process runs kernels, a GPU.
  const Lead& deciding_lead(TrackId track);
  /// Waits are looked up from `horizon` on, and taken to have been as frequent before it.
  Spending spending_of(TrackId track, Interval time, Time horizon);
  /// What a GPU's idling counts as. It is a transfer while the host communicates, waits included.
  Expense expense_of(const Idling& idling) const;
  /// What a lead's time in a context counts as.
  Expense expense_of(const Lead& lead, ContextId context, Time time) const;

  Inquiry inquiry;
  Waits waits;
  Gaps gaps;
};

/// The same for the same arguments, and otherwise like a random number.
std::uint64_t scatter(std::uint64_t a, std::uint64_t b);

}  // namespace rankscope
