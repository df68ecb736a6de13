#include "server/analysis/blame.h"

#include "server/analysis/meetings.h"
#include "server/query/subject.h"

namespace rankscope {
namespace {

constexpr double kFrameShare = 0.95;
constexpr double kNearlyAll = 0.9;
/// A callee with half of the excess is named if it is slowed this many times more than its caller.
constexpr double kSlowedFarMore = 1.5;

/// The two profiles' time in one context, or in several of one function.
struct Contrast {
  Work work;
  ContextId context = kIdle;
  Time own = 0;
  Time usual = 0;

  Time excess() const { return own - usual; }
};

/// The working contexts of both profiles and their callers, by context.
std::vector<Contrast> contrasts_of(const Trace& trace, std::span<const ContextTotal> own,
                                   std::span<const ContextTotal> usual) {
  const CallTree& tree = trace.tree();
  Contrast unrecorded;
  Times own_work;
  Times usual_work;
  own_work.reserve(own.size() + usual.size());
  usual_work.reserve(own.size() + usual.size());
  for (auto a = own.begin(), b = usual.begin(); a != own.end() || b != usual.end();) {
    const ContextId context =
        std::min(a == own.end() ? kNone : a->context, b == usual.end() ? kNone : b->context);
    const Time own_time = a != own.end() && a->context == context ? a++->time : 0;
    const Time usual_time = b != usual.end() && b->context == context ? b++->time : 0;
    if (context == kIdle) unrecorded = {{}, kIdle, own_time, usual_time};
    if (context == kIdle || tree.waiting(context)) continue;
    own_work.push_back({context, own_time});
    usual_work.push_back({context, usual_time});
  }
  const std::vector<ProfileEntry> owns = context_profile(tree, own_work);
  const std::vector<ProfileEntry> usuals = context_profile(tree, usual_work);
  const Time own_total = total_time(own);
  const Time usual_total = total_time(usual);
  std::vector<Contrast> contrasts;
  contrasts.reserve(owns.size() + 1);
  contrasts.push_back(unrecorded);
  for (std::size_t i = 0; i < owns.size(); ++i) {
    const ContextId context = owns[i].id;
    const bool is_frame =
        trace.tree().communicates(context) || (share_of(owns[i].inclusive, own_total) > kFrameShare &&
                                               share_of(usuals[i].inclusive, usual_total) > kFrameShare);
    if (!is_frame && tree.recursive(context)) continue;
    const auto time = is_frame ? &ProfileEntry::exclusive : &ProfileEntry::inclusive;
    contrasts.push_back({{tree.function(context), !is_frame}, context, owns[i].*time, usuals[i].*time});
  }
  return contrasts;
}

/// Sums them by their work, and returns the sum with the greatest excess.
Contrast greatest_excess(std::vector<Contrast> contrasts) {
  std::ranges::sort(contrasts, {}, &Contrast::work);
  Contrast greatest;
  for (auto next = contrasts.begin(); next != contrasts.end();) {
    Contrast sum{next->work};
    for (; next != contrasts.end() && next->work == sum.work; ++next) {
      sum.own += next->own;
      sum.usual += next->usual;
    }
    if (sum.excess() > greatest.excess()) greatest = sum;
  }
  return greatest;
}

/// Leaves out what a caller accounts for, so that a helper of many slow functions does not outweigh them.
std::vector<Contrast> outermost(const CallTree& tree, std::span<const Contrast> contrasts) {
  std::vector<Contrast> kept;
  std::vector<const Contrast*> callers;
  for (const Contrast& contrast : contrasts) {
    while (!callers.empty() && !tree.encloses(callers.back()->context, contrast.context)) callers.pop_back();
    if (!callers.empty() && contrast.excess() <= callers.back()->excess()) continue;
    kept.push_back(contrast);
    if (contrast.work.with_callees) callers.push_back(&contrast);
  }
  return kept;
}

/// Calls `visit` with each contrast, and whether it lies below a call of `work`.
template <class Visit>
void visit_callees(const CallTree& tree, std::span<const Contrast> contrasts, Work work, Visit visit) {
  ContextId below_until = kIdle;
  for (const Contrast& contrast : contrasts) {
    const bool below = contrast.context < below_until;
    if (!below && work.with_callees && contrast.work == work)
      below_until = tree.subtree_end(contrast.context);
    visit(contrast, below);
  }
}

/// A call that the usual profile lacks is the cause itself, whatever it goes on to call.
Contrast narrow_down(const CallTree& tree, std::vector<Contrast> contrasts, Contrast caller) {
  while (caller.usual > 0) {
    std::vector<Contrast> callees;
    visit_callees(tree, contrasts, caller.work, [&](const Contrast& contrast, bool below) {
      if (below) callees.push_back(contrast);
    });
    const Contrast callee = greatest_excess(outermost(tree, callees));
    const double held = share_of(callee.excess(), caller.excess());
    if (held < std::clamp(kSlowedFarMore * share_of(callee.usual, caller.usual), 0.5, kNearlyAll)) break;
    contrasts = std::move(callees);
    caller = callee;
  }
  return caller;
}

/// Removes the calls of `work` with their callees, and takes their time from their callers.
void remove_work(const CallTree& tree, std::vector<Contrast>& contrasts, Work work) {
  std::vector<Contrast> rest;
  std::vector<std::size_t> callers;
  visit_callees(tree, contrasts, work, [&](const Contrast& contrast, bool below) {
    if (below) return;
    while (!callers.empty() && !tree.encloses(rest[callers.back()].context, contrast.context))
      callers.pop_back();
    if (contrast.work != work) {
      if (contrast.work.with_callees) callers.push_back(rest.size());
      return rest.push_back(contrast);
    }
    for (const std::size_t caller : callers) {
      rest[caller].own -= contrast.own;
      rest[caller].usual -= contrast.usual;
    }
  });
  contrasts = std::move(rest);
}

}  // namespace

Time total_time(std::span<const ContextTotal> times) {
  Time sum = 0;
  for (const ContextTotal& total : times) sum = checked_sum(sum, total.time);
  return sum;
}

void fill_gaps(Times& times, Time length) {
  if (const Time gaps = length - total_time(times); gaps > 0) times.insert(times.begin(), {kIdle, gaps});
}

Time time_in(const CallTree& tree, std::span<const ContextTotal> times, Work work) {
  Time sum = 0;
  for (const ContextTotal& total : times) {
    if (tree.waiting(total.context)) continue;
    ContextId context = total.context;
    while (work.with_callees && context != kIdle && tree.function(context) != work.function)
      context = tree.parent(context);
    if (tree.function(context) == work.function) sum += total.time;
  }
  return sum;
}

std::vector<Excess> blame(const Trace& trace, std::span<const ContextTotal> own,
                          std::span<const ContextTotal> usual, std::size_t most) {
  std::vector<Contrast> contrasts = contrasts_of(trace, own, usual);
  std::vector<Excess> found;
  for (;;) {
    const Contrast widest = greatest_excess(outermost(trace.tree(), contrasts));
    if (widest.excess() <= 0) return found;
    const Contrast blamed = narrow_down(trace.tree(), contrasts, widest);
    found.push_back({blamed.work, blamed.excess()});
    if (found.size() >= most) return found;
    remove_work(trace.tree(), contrasts, blamed.work);
  }
}

}  // namespace rankscope
