#include <fmt/core.h>

#include "proto/analysis.pb.h"
#include "server/analysis/answers.h"
#include "server/analysis/findings.h"
#include "server/analysis/iteration_marks.h"
#include "server/analysis/stalls.h"
#include "server/analysis/thresholds.h"
#include "server/model/warning_kinds.h"
#include "server/query/table_writer.h"
#include "server/store/track_slots.h"

namespace rankscope {
namespace {

/// What one window shows.
struct Diagnosis {
  Efficiency efficiency;
  std::vector<Finding> findings;
  std::uint64_t backward_messages = 0;
  std::uint64_t backward_collectives = 0;
  bool members_shifted = false;
  bool uses_waits = true;

  double share(const Finding& finding) const { return share_of(finding.charge.lost, efficiency.capacity()); }

  bool clocks_disagree() const { return backward_messages + backward_collectives > 0 || members_shifted; }
};

Diagnosis examine(Query& query, const Subject& subject, const std::vector<TrackId>& tracks,
                  bool may_use_waits) {
  const std::vector<Load> loads = measure_loads(query, subject.time, tracks);
  Diagnosis diagnosis{efficiency_of(query.trace(), subject.time, loads)};
  Causes causes = may_use_waits ? find_causes(query, subject) : Causes();
  diagnosis.backward_messages = causes.backward_messages;
  diagnosis.backward_collectives = causes.backward_collectives;
  double waited = 0;
  for (const auto& [cause, charge] : causes.charges) waited += static_cast<double>(charge.lost);
  const auto shifted = static_cast<double>(causes.violations.shifted);
  diagnosis.members_shifted = shifted > std::max(waited, threshold::kShare * diagnosis.efficiency.capacity());
  diagnosis.uses_waits =
      may_use_waits && !diagnosis.members_shifted &&
      static_cast<double>(causes.violations.backward) <= threshold::kContradiction * waited;
  if (!diagnosis.uses_waits) causes.charges.clear();
  diagnosis.findings = weigh_evidence(query.trace(), causes,
                                      find_imbalances(query, subject, loads, diagnosis.efficiency.runtime),
                                      subject.time.window, diagnosis.efficiency);
  if (const auto overall =
          overall_imbalance(query.trace(), loads, subject.time.window, diagnosis.efficiency.capacity());
      overall && diagnosis.findings.empty())
    diagnosis.findings.push_back(*overall);
  return diagnosis;
}

/// Where a process merely runs behind, the edge of a window cuts off more of one of its calls. That excess is
/// gone in a window with room around the whole calls.
bool shows_in_wider_window(Query& query, Subject subject, const std::vector<TrackId>& tracks,
                           const Finding& finding) {
  const Interval stall = finding.charge.hull;
  Interval calls = stall;
  SlotCursor slots(query.trace(), finding.track, stall);
  while (const Slot* slot = slots.next()) {
    if (query.trace().tree().function(slot->context) == finding.function) calls = hull_of(calls, slot->time);
  }
  const Interval whole = subject.time.window;
  subject.time.window = {calls.begin - std::min(stall.length(), calls.begin - whole.begin),
                         calls.end + std::min(stall.length(), whole.end - calls.end)};
  return std::ranges::any_of(examine(query, subject, tracks, false).findings, [&](const Finding& wider) {
    return have_one_cause(query.trace(), finding, wider) && wider.charge.lost >= finding.charge.lost / 2;
  });
}

/// Whether the function of a stall also runs at other times.
bool recurs(Query& query, const Subject& subject, const Finding& stall) {
  const Times times = totals_of(query.executor(), query.trace(), {stall.track}, subject.time);
  return stall.function != kNone &&
         time_in(query.trace().tree(), times, {stall.function, true}) > stall.own + stall.median / 2;
}

/// The main cause of a stall, if it has one.
std::optional<Finding> explain_stall(Query& query, const Subject& subject, const std::vector<TrackId>& tracks,
                                     Interval stall, const Diagnosis& whole) {
  if (share_of(stall.length(), whole.efficiency.runtime) < threshold::kStallShare) return std::nullopt;
  const Diagnosis part =
      examine(query, {{stall, subject.time.under}, subject.places}, tracks, whole.uses_waits);
  if (part.findings.empty()) return std::nullopt;
  Finding finding = part.findings.front();
  if (finding.scattered || finding.kind == Finding::Kind::load_imbalance || finding.more_culprits > 0 ||
      part.share(finding) < threshold::kShareWithinStall || whole.share(finding) < threshold::kStallShare)
    return std::nullopt;
  if (!finding.measured && !shows_in_wider_window(query, subject, tracks, finding)) return std::nullopt;
  const Interval stretch = finding.charge.longest.stretch;
  const TrackId main = sibling_tracks(query.trace(), finding.track).front();
  finding.iteration = iteration_at(query, main, stretch.begin + stretch.length() / 2);
  if (finding.kind == Finding::Kind::straggler &&
      (!finding.iteration.empty() || recurs(query, subject, finding)))
    finding.kind = Finding::Kind::slow_iteration;
  return finding;
}

/// Stalls replace a finding about the whole window if little else is left of it, and are otherwise part of
/// it.
void add_stalls(const Trace& trace, const std::vector<Finding>& stalls, Diagnosis& diagnosis) {
  std::vector<Finding>& findings = diagnosis.findings;
  std::erase_if(findings, [&](const Finding& finding) {
    Time stalled = 0;
    for (const Finding& stall : stalls)
      stalled += have_one_cause(trace, finding, stall) ? stall.charge.lost : 0;
    const Time rest = finding.charge.lost - stalled;
    return rest < stalled / 10 ||
           (rest < stalled && share_of(rest, diagnosis.efficiency.capacity()) < threshold::kShare);
  });
  const std::vector<Finding> lasting = findings;
  std::ranges::copy_if(stalls, std::back_inserter(findings), [&](const Finding& stall) {
    return std::ranges::none_of(lasting, [&](const Finding& finding) {
      const bool of_many = finding.kind == Finding::Kind::load_imbalance || finding.more_culprits > 0;
      return of_many ? finding.function == stall.function : have_one_cause(trace, finding, stall);
    });
  });
  rank_findings(findings);
}

std::string note_on_clocks(const Trace& trace, const Diagnosis& diagnosis) {
  std::string sign = "those who enter collectives early also leave them early";
  if (diagnosis.backward_collectives > 0)
    sign =
        fmt::format("{} of the collectives are left before all have entered", diagnosis.backward_collectives);
  if (diagnosis.backward_messages > 0)
    sign = fmt::format("{} of the messages arrive before they leave", diagnosis.backward_messages);
  return fmt::format("The clocks disagree: {}. {} cannot be trusted{}.", sign,
                     diagnosis.uses_waits ? "Short waits" : "Any findings rest on times alone, since waits",
                     trace.manifest().clocks_aligned ? ", even after aligning" : " without --align-clocks");
}

std::vector<std::string> notes_on(const Trace& trace, const Diagnosis& diagnosis) {
  std::vector<std::string> notes;
  if (diagnosis.clocks_disagree()) {
    notes.push_back(note_on_clocks(trace, diagnosis));
  } else if (diagnosis.efficiency.processes > 1 && trace.manifest().counts.collectives == 0) {
    notes.push_back(fmt::format("The trace records no {}collectives, so {} estimated from times alone.",
                                trace.manifest().counts.messages == 0 ? "messages or " : "",
                                trace.manifest().counts.messages == 0 ? "losses are" : "waiting in them is"));
  }
  for (const Warning& warning : trace.manifest().warnings) {
    const Severity severity = WarningKind::stored(warning.kind).severity();
    if (severity == Severity::loss || severity == Severity::unpaired)
      notes.push_back(fmt::format("The cause may lie in what the trace lacks: {}.", warning.message));
  }
  if (diagnosis.efficiency.processes == 0) notes.emplace_back("Nothing runs in this window and selection.");
  return notes;
}

void write_findings(Query& query, const Diagnosis& diagnosis, std::uint64_t limit) {
  const Trace& trace = query.trace();
  TableWriter table(query, tables::diagnose::kFindings, limit);
  for (const Finding& finding : diagnosis.findings) {
    const Charge& charge = finding.charge;
    table.row(kind_name(finding.kind), id_or_null(trace.track(finding.track).process),
              function_or_null(trace, finding.function), charge.lost, charge.hull.begin, charge.hull.end,
              describe(trace, finding), diagnosis.share(finding), finding.track,
              function_or_null(trace, finding.waits_in), text_or_null(finding.iteration),
              charge.longest.stretch.begin, charge.longest.stretch.end, id_or_null(charge.longest.waiter));
  }
  table.finish();
}

}  // namespace

void answer(Query& query, const pb::DiagnoseRequest& request) {
  const Trace& trace = query.trace();
  const std::vector<TrackId> tracks = executing_tracks(query, request.selection());
  const Interval window = lived_window(trace, tracks, window_of(request.window()));
  const Subject subject{{window, matching_functions(query, request.under())},
                        {query.served(), request.selection()}};
  Diagnosis diagnosis = examine(query, subject, tracks, true);
  std::vector<Finding> stalls;
  for (const Interval stall : find_stalls(query, subject, tracks)) {
    if (auto finding = explain_stall(query, subject, tracks, stall, diagnosis))
      stalls.push_back(std::move(*finding));
  }
  add_stalls(trace, stalls, diagnosis);

  const Efficiency& efficiency = diagnosis.efficiency;
  TableWriter record(query, tables::diagnose::kRecord);
  record.row(window.begin, window.end, efficiency.processes, efficiency.load_balance,
             efficiency.communication, efficiency.parallel, diagnosis.backward_messages,
             !diagnosis.clocks_disagree());
  record.finish();
  write_findings(query, diagnosis, limit_of(request));
  TableWriter notes(query, tables::diagnose::kNotes);
  for (const std::string& note : notes_on(trace, diagnosis)) notes.row(note);
  notes.finish();
}

}  // namespace rankscope
