// The findings, each with a picture of its evidence.

#include <fmt/core.h>

#include <algorithm>

#include "client/report/evidence.h"
#include "client/report/parts.h"

namespace rankscope::client {
namespace {

/// "gpu_starved" becomes "GPU starved".
std::string kind_title(std::string kind) {
  if (kind == "io") return "I/O";
  if (kind == "startup") return "Start-up";
  std::ranges::replace(kind, '_', ' ');
  if (kind.starts_with("gpu")) return kind.replace(0, 3, "GPU");
  if (!kind.empty()) kind[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(kind[0])));
  return kind;
}

}  // namespace

void add_findings(Composer& out, const Answer& diagnosis, const Words& command) {
  std::vector<FindingRow> findings = diagnosis.rows<tables::diagnose::kFindings>();
  out.document().section("Findings");
  if (findings.empty()) {
    out.document().paragraph(prose("There is none: no cause costs more than a few per cent of the time."));
    return out.name_commands({command});
  }
  const std::size_t left_out = findings.size() - std::min(findings.size(), kMostFindings);
  findings.resize(findings.size() - left_out);
  const std::size_t most_bytes = kBytesOfAllEvidence / findings.size();
  const Answer listing = out.ask(Words{"tracks"} + out.subject().selection);
  const std::vector<TrackRow> tracks = listing.rows<tables::kTracks>();
  std::size_t number = 0;
  for (const FindingRow& finding : findings) {
    const std::string kind = kind_title(finding.text("kind"));
    out.document().part(plain_text(fmt::format("{}. {}: {} lost, {} of all time", ++number, kind,
                                               readable_duration(finding.integer("lost_ns")),
                                               percent(finding.real("share")))));
    out.document().paragraph(prose(finding.text("text")));
    out.document().paragraph(prose("What usually helps: " + finding.text("advice")));
    if (is_known_from_sums(finding, diagnosis)) {
      out.document().paragraph(prose("It has no worst stretch, but shows in how much each process works."));
      add_process_chart(out, diagnosis, most_bytes,
                        finding.has("process") ? std::optional(finding.integer("process")) : std::nullopt);
      out.name_commands({command});
      continue;
    }
    const EvidenceView evidence(
        out, finding, tracks,
        diagnosis.record<tables::diagnose::kRecord>()["clock_correction_ns"].integer(0));
    out.document().paragraph(evidence.caption(out.document().shows_pictures()));
    const Figure figure{kind, most_bytes, evidence.rows() > 1 ? height_for_rows(evidence.rows()) : 0};
    const Words drawing =
        out.draw(out.without_flows(evidence.command()), fmt::format("finding{}.png", number), figure);
    out.name_commands({out.scoped({"diagnose"}), drawing});
  }
  if (left_out == 0) return;
  out.document().paragraph(prose(fmt::format("This command also gives {} more, which cost less.", left_out)));
  out.name_commands({out.scoped({"diagnose"}) + Words{"--limit=all"}});
}

}  // namespace rankscope::client
