#include "client/report/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/crc.hpp>

#include "client/report/parts.h"
#include "common/error.h"
#include "common/text.h"
#include "common/version.h"

namespace rankscope::client {
namespace {

constexpr std::size_t kLargestReport = 3'000'000;
constexpr std::size_t kMostCautions = 6;

/// The last line of either format. Its checksum tells whether somebody has edited the rest.
std::string report_signature(std::string_view content) {
  boost::crc_32_type checksum;
  checksum.process_bytes(content.data(), content.size());
  return fmt::format("<!-- Written by rankscope report, {:08x} -->\n", checksum.checksum());
}

bool is_unedited_report(const std::filesystem::path& file) {
  const std::string whole = last_bytes(file, kLargestReport);
  const std::size_t content = whole.size() - std::min(whole.size(), report_signature("").size());
  return whole.substr(content) == report_signature(std::string_view(whole).substr(0, content));
}

Text subtitle_of(const ReportSubject& subject) {
  const pb::Info& info = subject.info;
  std::string text = fmt::format("A performance report on a trace of {} with {}.",
                                 counted(info.processes(), "process"), counted(info.tracks(), "track"));
  Text subtitle = plain_text(text);
  const Words scope = subject.window + subject.selection;
  if (!scope.empty()) subtitle.push_back({" It covers only"});
  for (const std::string& word : scope) subtitle.insert(subtitle.end(), {{" "}, name_text(word).front()});
  if (!scope.empty()) subtitle.push_back({"."});
  return subtitle;
}

std::vector<Headline> headlines_of(const Answer& diagnosis, const std::optional<Answer>& comparison) {
  const auto record = diagnosis.record<tables::diagnose::kRecord>();
  std::vector<Headline> headlines{
      {readable_duration(record["to_ns"].integer(0) - record["from_ns"].integer(0)), "elapsed"}};
  if (comparison) {
    const auto change = comparison->record<tables::compare::kRecord>();
    if (!change["elapsed_change"].is_null(0))
      headlines.push_back(
          {fmt::format("{:+.1f} %", 100 * change["elapsed_change"].real(0)), "against the baseline"});
  }
  for (const auto& part : diagnosis.rows<tables::diagnose::kAccount>()) {
    if (part.text("part") == "useful")
      headlines.push_back({percent(part.real("share")), "of all time is useful"});
  }
  const auto findings = diagnosis.rows<tables::diagnose::kFindings>();
  double lost = 0;
  for (const auto& finding : findings) lost += finding.real("share");
  headlines.push_back(
      findings.empty() ? Headline{"0", "findings"}
                       : Headline{percent(lost), "is lost to " + counted(std::ssize(findings), "finding")});
  return headlines;
}

/// The gravest few of the trace's warnings that `wanted` passes.
std::vector<Text> warnings_of(const pb::Info& info, std::string_view whose,
                              const std::function<bool(const pb::Warning&)>& wanted) {
  std::vector<pb::Warning> warnings(info.warnings().begin(), info.warnings().end());
  std::erase_if(warnings, [&](const pb::Warning& warning) { return !wanted(warning); });
  std::ranges::stable_partition(
      warnings, [](const pb::Warning& warning) { return warning.severity() == pb::Warning::LOSS; });
  std::vector<Text> texts;
  for (const pb::Warning& warning : warnings) {
    if (texts.size() == kMostCautions) {
      texts.push_back(prose(
          fmt::format("In {}, `rankscope info` lists {} more.", whose, warnings.size() - kMostCautions)));
      break;
    }
    texts.push_back(
        plain_text(fmt::format("In {}, {}{}.", whose, warning.message(),
                               warning.count() > 1 ? fmt::format(" ({} times)", warning.count()) : "")));
  }
  return texts;
}

/// With these, the numbers may mislead.
bool is_grave(const pb::Warning& warning) {
  return warning.severity() == pb::Warning::LOSS || warning.severity() == pb::Warning::UNPAIRED;
}

void add_summary(Composer& out, const Answer& diagnosis) {
  const auto findings = diagnosis.rows<tables::diagnose::kFindings>();
  if (!findings.empty()) out.document().paragraph(prose("This costs most: " + findings.front().text("text")));
  const auto notes = diagnosis.rows<tables::diagnose::kNotes>();
  std::vector<Text> cautions = warnings_of(out.subject().info, "the trace", [&](const pb::Warning& warning) {
    const auto tells_of_it = [&](const auto& note) {
      return note.text("text").find(warning.message()) != std::string::npos;
    };
    return is_grave(warning) && std::ranges::none_of(notes, tells_of_it);
  });
  if (const auto& baseline = out.subject().baseline)
    std::ranges::move(warnings_of(*baseline, "the baseline", is_grave), std::back_inserter(cautions));
  for (const auto& note : notes) cautions.push_back(prose(note.text("text")));
  if (!cautions.empty()) out.document().cautions(cautions);
}

void add_facts(Composer& out) {
  const pb::Info& info = out.subject().info;
  out.document().section("About the trace");
  out.document().paragraph(plain_text(fmt::format(
      "Its format is {}. It holds {} in {}, {} and {}.", info.format(),
      info.has_slots() ? counted(info.slots(), "call") : "samples", counted(info.functions(), "function"),
      counted(info.messages(), "message"), counted(info.collectives(), "collective"))));
  const auto repairs = warnings_of(info, "the trace", [](const pb::Warning& warning) {
    return warning.severity() == pb::Warning::REPAIR;
  });
  if (!repairs.empty()) out.document().cautions(repairs);
  out.name_commands({{"info"}});
  out.document().paragraph(
      plain_text(fmt::format("This report was written by rankscope {}. Each part ends with the commands that "
                             "give it, which run on the machine that holds the trace.",
                             version())));
  out.explain_source();
}

}  // namespace

std::string compose_report(const ReportSubject& subject, ReportFormat format) {
  const auto document = format == ReportFormat::html ? make_html_document() : make_markdown_document();
  Composer out(subject, *document);
  const Words diagnose = out.scoped({"diagnose"}) + Words{"--by=process"};
  const Words compare = out.scoped({"compare"}) + Words{"--limit=12"};
  const Answer diagnosis = out.ask(diagnose);
  const auto account = diagnosis.rows<tables::diagnose::kAccount>();
  if (std::ranges::all_of(account, [](const auto& part) {
        return part.text("part") == "unknown" || part.integer("ns") == 0;
      }))
    fail(ErrorCode::not_found, "nothing runs in this window and selection, so there is nothing to report");
  const std::optional<Answer> comparison = subject.baseline ? std::optional(out.ask(compare)) : std::nullopt;

  document->title(plain_text(name_text(subject.title).front().text), subtitle_of(subject),
                  headlines_of(diagnosis, comparison));
  add_summary(out, diagnosis);
  if (subject.baseline && comparison) add_changes(out, *subject.baseline, *comparison, compare);
  add_account(out, diagnosis, diagnose);
  add_findings(out, diagnosis, diagnose);
  add_timeline(out);
  add_profile(out);
  add_iterations(out);
  add_communication(out);
  add_gpus(out);
  add_facts(out);

  std::string report = document->finish();
  report += report_signature(report);
  if (report.size() >= kLargestReport)
    fail(ErrorCode::limit, "the commands that the report names are too long for it; shorten the selection");
  return report;
}

OutputKind report_kind() { return {.name = "unedited report", .is_own = is_unedited_report}; }

}  // namespace rankscope::client
