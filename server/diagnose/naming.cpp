#include "server/diagnose/naming.h"

#include "server/diagnose/thresholds.h"
#include "server/query/fold.h"
#include "server/store/track_totals.h"

namespace rankscope {
namespace {

bool is_unnamed(const CallTree& tree, ContextId context) {
  const Role role = tree.role(context, Side::host);
  return role == Role::annotation || role == Role::step;
}

struct SuspectPlan {
  Question question;
  std::vector<Suspect> suspects;

  auto fields() { return std::tie(question, suspects); }
};

bool is_of(const CallTree& tree, Suspect suspect, ContextId context) {
  if (suspect.function == kNone) return !suspect.own_time_only || is_unnamed(tree, context);
  while (!suspect.own_time_only && context != kIdle && tree.function(context) != suspect.function)
    context = tree.parent(context);
  return tree.function(context) == suspect.function;
}

SuspectTimes measure_suspects(Inquiry& inquiry, std::span<const Suspect> suspects, TrackId main) {
  const Trace& trace = inquiry.trace;
  const Team& team = inquiry.team_of(main);
  SuspectTimes times{team.process, std::vector<Time>(suspects.size()), std::vector<Time>(suspects.size())};
  auto& accumulator = thread_scratch<TotalsAccumulator>(trace, trace.tree().size());
  accumulator.take();  // Not empty if its last use was cancelled.
  const std::span<const Interval> scope = inquiry.times_of(team);
  for (const Lead& lead : team.leads) {
    Time outside = 0;
    for (const Interval time : scope) {
      outside += lead.kind == Lead::Kind::main ? life_in(trace, lead.track(), time).length() : 0;
      for (const TrackId track :
           std::span(lead.tracks).first(lead.kind == Lead::Kind::device ? lead.tracks.size() : 1))
        add_track_totals(trace, track, time, accumulator, inquiry.check);
    }
    std::vector<ContextTotal> totals = accumulator.take();
    for (const ContextTotal& total : totals) outside -= total.time;
    if (outside > 0) totals.push_back({kIdle, outside});
    for (std::size_t place = 0; place < suspects.size(); ++place) {
      if (suspects[place].is_all_work() && !lead.counts) continue;
      Time sum = 0;
      for (const ContextTotal& total : totals) {
        const Part part = part_in(inquiry.tree, lead, total.context);
        // A host function that starves a GPU may spend its time reading.
        if ((part == Part::useful || (part == Part::io && !lead.counts)) &&
            is_of(inquiry.tree, suspects[place], total.context))
          sum += total.time;
      }
      times.in_all[place] += sum;
      times.in_busiest[place] = std::max(times.in_busiest[place], sum);
    }
  }
  return times;
}

const Fold<SuspectPlan, ByPlace<SuspectTimes>> kSuspectTimes(
    "suspects", [](const Trace& trace, const SuspectPlan& plan, std::span<const Item> mains,
                   ByPlace<SuspectTimes>& times, Worker& worker) {
      Inquiry inquiry(trace, plan.question, [&] { worker.check(); });
      for (const Item main : mains) times.add(main, measure_suspects(inquiry, plan.suspects, main.id));
    });

}  // namespace

Naming::Naming(const Evidence& evidence)
    : evidence_(evidence), tree_(evidence.trace.tree()), is_frame_(tree_.size()) {
  for (ContextId context = tree_.size(); context-- > 1;) {
    const Role role = tree_.role(context, Side::host);
    if (is_frame_[context] || tree_.communicates(context) || role == Role::thread_barrier ||
        role == Role::step)
      is_frame_[context] = is_frame_[tree_.parent(context)] = true;
  }
  for (ContextId context = 0; context < tree_.size(); ++context)
    is_frame_[context] = is_frame_[context] || is_unnamed(tree_, context);
}

Suspect Naming::suspect_of(const Name& name) const {
  return {is_unnamed(tree_, name.context) ? kNone : tree_.function(name.context), name.own_time_only};
}

std::vector<Naming::Name> Naming::names_in(std::span<const Delay* const> delays) const {
  std::map<ContextId, Time> votes;
  std::map<FunctionId, Name> kernels;  // What lies around a kernel on its stream is only ranges.
  for (const Delay* delay : delays) {
    const bool is_of_kernels =
        delay->reason == Reason::work && evidence_.trace.track(delay->culprit).side() == Side::gpu;
    for (const Vote vote : delay->votes) {
      if (!is_of_kernels) votes[vote.context] += vote.time;
      if (is_of_kernels)
        kernels.try_emplace(tree_.function(vote.context), Name{vote.context, true, 0}).first->second.votes +=
            vote.time;
    }
  }
  std::vector<Name> names;
  for (const auto& [function, name] : kernels) {
    if (name.votes > 0) names.push_back(name);
  }
  std::vector<ContextTotal> excess;
  for (const auto& [context, time] : votes) {
    if (time > 0 && context == kIdle) names.push_back({kIdle, true, time});
    if (time > 0 && context != kIdle) excess.push_back({context, time});
  }
  const std::vector<ProfileEntry> entries = context_profile(tree_, excess);
  for (std::size_t place = 0; place < entries.size();) {
    const ProfileEntry& outer = entries[place++];
    if (is_frame_[outer.id]) {
      if (outer.exclusive > 0) names.push_back({outer.id, true, outer.exclusive});
      continue;
    }
    const ProfileEntry* named = &outer;
    for (; place < entries.size() && tree_.encloses(outer.id, entries[place].id); ++place) {
      const ProfileEntry& inner = entries[place];
      if (tree_.parent(inner.id) == named->id &&
          share_of(inner.inclusive, outer.inclusive) >= threshold::kCallee)
        named = &inner;
    }
    names.push_back({named->id, false, outer.inclusive});
  }
  return names;
}

std::map<Suspect, std::map<ProcessId, Charge>> Naming::divide(std::span<const Delay> delays) const {
  const Trace& trace = evidence_.trace;
  std::map<ProcessId, std::vector<const Delay*>> processes;
  for (const Delay& delay : delays) processes[trace.track(delay.culprit).process].push_back(&delay);
  std::map<Suspect, std::map<ProcessId, Charge>> divided;
  for (const auto& [process, own] : processes) {
    const std::vector<Name> names = names_in(own);
    std::map<Suspect, Time> votes;
    Time all_votes = 0;
    for (const Name& name : names) {
      votes[suspect_of(name)] += name.votes;
      all_votes += name.votes;
    }
    if (votes.empty()) votes[{}] = all_votes = 1;
    Charge all;
    std::map<Suspect, Charge> charges;  // Of the delays in which it is the greatest.
    for (const Delay* delay : own) {
      all.add(trace, *delay);
      if (delay->votes.empty()) continue;
      const ContextId greatest = std::ranges::max(delay->votes, {}, &Vote::time).context;
      const auto found = std::ranges::find_if(names, [&](const Name& name) {
        return name.own_time_only ? tree_.function(name.context) == tree_.function(greatest)
                                  : tree_.encloses(name.context, greatest);
      });
      if (found != names.end()) charges[suspect_of(*found)].add(trace, *delay);
    }
    Time passed = 0;
    Time dealt = 0;
    for (const auto& [suspect, time] : votes) {
      const Time cost = part_of(all.cost, passed += time, all_votes) - dealt;
      if (cost == 0) continue;
      dealt += cost;
      Charge& charge = divided[suspect][process] = charges.contains(suspect) ? charges.at(suspect) : all;
      charge.scale_to(cost);
      charge.worst_by_place = {
          {{charges.contains(suspect) ? suspect.function : kNone, process}, charge.worst}};
    }
  }
  return divided;
}

std::vector<SuspectTimes> times_of_suspects(const Evidence& evidence, const std::vector<Suspect>& suspects,
                                            std::vector<TrackId> tracks, Interval window) {
  if (suspects.empty()) return {};
  std::ranges::sort(tracks);
  const std::vector<TrackId> mains = first_of_each_process(evidence.trace, tracks);
  SuspectPlan plan{evidence.question, suspects};
  plan.question.subject.time.window = window;
  return kSuspectTimes.run(evidence.query, plan, mains, "comparing processes").in_order(mains.size());
}

}  // namespace rankscope
