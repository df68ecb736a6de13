#include "server/diagnose/answer.h"

#include <fmt/core.h>

#include "proto/analysis.pb.h"
#include "server/analysis/iteration_marks.h"
#include "server/diagnose/efficiency.h"
#include "server/diagnose/estimates.h"
#include "server/diagnose/example.h"
#include "server/diagnose/ranker.h"
#include "server/diagnose/thresholds.h"
#include "server/diagnose/words.h"
#include "server/model/warning_kinds.h"
#include "server/query/table_writer.h"

namespace rankscope {
namespace {

std::vector<std::string> notes_on(const Evidence& evidence) {
  const Trace& trace = evidence.trace;
  const ProcessClocks& clocks = evidence.question.clocks;
  std::vector<std::string> notes;
  if (clocks.spread > 0) {
    notes.push_back(fmt::format(
        "The clocks contradict {} of the messages and collectives, so they were corrected here, by up to {} "
        "for {}. "
        "With --align-clocks, listings and pictures are corrected too.",
        clocks.contradictions, readable_duration(clocks.spread), words::process(trace, clocks.farthest)));
  }
  if (clocks.left > 0) {
    notes.push_back(fmt::format("No correction of the clocks fits {} of the messages and collectives, so {}.",
                                clocks.left,
                                are_waits_usable(trace, clocks) ? "short waits cannot be trusted"
                                                                : "waiting is estimated from times alone"));
  }
  Time blind = 0;
  for (const ProcessAccount& process : evidence.account.processes) {
    for (const CallTime& call : process.calls) blind += call.is_blind ? call.time : 0;
  }
  if (evidence.share(blind) >= threshold::kPlainCause) {
    notes.push_back(
        fmt::format("For {} of communication the trace names no partner, so the waiting in it is estimated "
                    "from times alone.",
                    readable_duration(blind)));
  }
  for (const Warning& warning : trace.manifest().warnings) {
    const Severity severity = WarningKind::stored(warning.kind).severity();
    if (severity == Severity::loss || severity == Severity::unpaired)
      notes.push_back(fmt::format("The cause may lie in what the trace lacks: {}.", warning.message));
  }
  if (evidence.account.recorded() == 0) notes.emplace_back("Nothing runs in this window and selection.");
  return notes;
}

void write_record(const Evidence& evidence) {
  const Efficiency figures = efficiency_of(evidence.account, evidence.causes);
  const Question& question = evidence.question;
  TableWriter record(evidence.query, tables::diagnose::kRecord);
  record.row(question.window().begin, question.window().end, evidence.account.processes.size(),
             figures.load_balance, figures.communication, figures.parallel,
             evidence.trace.manifest().counts.backward_messages, question.clocks.left == 0,
             figures.serialisation, figures.transfer, figures.process, figures.thread,
             figures.thread_load_balance, figures.thread_synchronisation, question.clocks.spread);
  record.finish();
}

void write_findings(const Evidence& evidence, std::span<const Finding> findings, std::uint64_t limit) {
  const Trace& trace = evidence.trace;
  TableWriter table(evidence.query, tables::diagnose::kFindings, limit);
  for (const Finding& finding : findings) {
    const Charge& charge = finding.charge;
    const Delay example = example_of(evidence, finding);
    const Interval hull = hull_of(charge.hull, example.stretch);
    const FunctionId waits_in = waiting_function(evidence, finding);
    TrackId track = example.culprit == kNone ? evidence.account.processes.front().main : example.culprit;
    if (const ProcessRecord* named = trace.find_process(finding.process);
        named != nullptr && named->track_count > 0 && trace.track(track).process != finding.process)
      track = named->first_track;
    // A corrected clock can put a stretch before the first record.
    const auto recorded = [&](Time time) { return std::max(time, trace.manifest().span.begin); };
    table.row(finding.kind, id_or_null(finding.process), function_or_null(trace, finding.function),
              charge.cost, recorded(hull.begin), recorded(hull.end),
              words::sentence(trace, finding, waits_in), share_of(charge.cost, evidence.account.total.sum()),
              track, function_or_null(trace, waits_in), text_or_null(finding.iteration),
              recorded(example.stretch.begin), recorded(example.stretch.end), id_or_null(example.waiter),
              finding.advice);
  }
  table.finish();
}

void write_account(Query& query, const Parts& total) {
  TableWriter table(query, tables::diagnose::kAccount);
  for (std::size_t part = 0; part < kPartCount; ++part)
    table.row(part_name(static_cast<Part>(part)), total.times[part],
              share_of(total.times[part], total.sum()));
  table.finish();
}

bool end_with_parts(TableWriter& table, const Parts& parts) {
  for (const Time time : parts.times) table.cells(time);
  return table.end_row();
}

void write_breakdown(const Evidence& evidence, const pb::DiagnoseRequest& request,
                     const std::vector<TrackId>& mains) {
  Query& query = evidence.query;
  if (request.by() == pb::DiagnoseRequest::PROCESS) {
    TableWriter table(query, tables::diagnose::kByProcess);
    for (const ProcessAccount& process : evidence.account.processes) {
      table.cells(id_or_null(process.process), process.main);
      end_with_parts(table, process.parts);
    }
    table.finish();
  } else if (request.by() == pb::DiagnoseRequest::THREAD) {
    TableWriter table(query, tables::diagnose::kByThread);
    for (const ProcessAccount& process : evidence.account.processes) {
      for (const LeadAccount& lead : process.leads) {
        table.cells(id_or_null(process.process), lead.track);
        end_with_parts(table, lead.parts);
      }
    }
    table.finish();
  } else if (request.by() == pb::DiagnoseRequest::ITERATION) {
    TableWriter table(query, tables::diagnose::kByIteration);
    Question question = evidence.question;
    for (const IterationWindow& iteration :
         iteration_windows(query, evidence.tracks, question.window(), kAllRows)) {
      question.subject.time.window = iteration.time;
      table.cells(iteration.number, iteration.name, iteration.time.begin, iteration.time.end);
      end_with_parts(table, account_of(query, question, mains).total);
    }
    table.finish();
  }
}

}  // namespace

void answer(Query& query, const pb::DiagnoseRequest& request) {
  const std::vector<TrackId> tracks = executing_tracks(query, request.selection());
  const Question question = pose_question(query, request.window(), request.selection(), tracks,
                                          matching_functions(query, request.under()));
  const std::vector<TrackId> mains = first_of_each_process(query.trace(), tracks);
  Account account = measure_account(query, question, mains);
  Causes causes = find_causes(query, question, account);
  estimate_causes(query, question, account, causes.delays);
  const Evidence evidence{query, query.trace(), question, tracks, account, causes};

  write_record(evidence);
  std::vector<std::string> remarks = notes_on(evidence);
  write_findings(evidence, rank_findings(evidence, remarks), limit_of(request));
  TableWriter notes(query, tables::diagnose::kNotes);
  for (const std::string& note : remarks) notes.row(note);
  notes.finish();
  write_account(query, account.total);
  write_breakdown(evidence, request, mains);
}

}  // namespace rankscope
