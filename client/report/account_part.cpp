// The account of all processes, and of each.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "client/output/diagnosis.h"
#include "client/picture/shared_colors.h"
#include "client/picture/stacked_bars.h"
#include "client/report/evidence.h"
#include "client/report/parts.h"

namespace rankscope::client {
namespace {

using ProcessRow = Answer::Row<tables::diagnose::kByProcess>;

struct AccountPart {
  std::string_view key;
  std::string_view name;
  std::string_view meaning;
  Color color;
};

constexpr std::array<AccountPart, 9> kAccountParts = {{
    {"useful", "useful", "work", kCategoryColors[pb::COMPUTE]},
    {"waiting", "waiting", "communication whose partner has not arrived yet",
     kCategoryColors[pb::COMMUNICATION]},
    {"transfer", "transfer", "communication after all partners have arrived", kTransferColor},
    {"threads", "threads", "barriers, locks and idle threads within a process",
     kCategoryColors[pb::SYNCHRONISATION]},
    {"gpu_idle", "GPU idle", "a GPU runs nothing", kGpuPartColors[3]},
    {"copy", "copies", "a GPU runs only a copy", kGpuPartColors[2]},
    {"io", "I/O", "reading and writing files", kCategoryColors[pb::IO]},
    {"startup", "start-up", "starting and ending MPI", kStartupColor},
    {"unknown", "unknown", "the trace says nothing of it", kUnknownColor},
}};

std::string_view efficiency_meaning(std::string_view name) {
  static const std::map<std::string_view, std::string_view> meanings = {
      {"parallel efficiency", "the share of the time that is useful"},
      {"load balance", "the mean useful time, over that of the busiest process"},
      {"communication efficiency", "the share of the time in which the busiest process works"},
      {"serialisation efficiency", "the same, if the network took no time"},
      {"transfer efficiency", "the time on such a network, over the real time"},
      {"process efficiency", "the share in which processes work or wait for their own threads"},
      {"thread efficiency", "the useful share of that"},
      {"thread load balance", "the mean useful time of threads, over that of the busiest"},
      {"thread synchronisation efficiency", "the useful share of the busiest threads"}};
  return meanings.contains(name) ? meanings.at(name) : "";
}

Grid account_grid(const Answer& diagnosis) {
  Grid grid{{{"part"}, {"meaning"}, {"time", true}, {"share", true}}};
  for (const auto& row : diagnosis.rows<tables::diagnose::kAccount>()) {
    if (row.real("share") < 0.0005) continue;  // It would show as 0.0 %.
    const auto* known = std::ranges::find(kAccountParts, row.text("part"), &AccountPart::key);
    const AccountPart part =
        known != kAccountParts.end() ? *known : AccountPart{"", row.text("part"), "", kRule};
    grid.lines.push_back(
        {{plain_text(part.name), plain_text(part.meaning), plain_text(readable_duration(row.integer("ns"))),
          plain_text(percent(row.real("share")))},
         Grid::Meter{row.real("share"), part.color}});
  }
  return grid;
}

/// So many that each has its label, evenly chosen from the most useful to the least.
std::vector<ProcessRow> some_processes(std::vector<ProcessRow> all, std::optional<std::int64_t> culprit) {
  constexpr std::size_t kMostBars = 28;
  if (all.size() <= kMostBars) return all;
  std::ranges::stable_sort(all, std::greater(),
                           [](const ProcessRow& row) { return row.integer("useful_ns"); });
  std::vector<ProcessRow> chosen;
  for (std::size_t place = 0, bar = 0; place < all.size(); ++place) {
    const bool is_due = place == bar * (all.size() - 1) / (kMostBars - 2);
    if (is_due || (all[place].has("process") && all[place].integer("process") == culprit))
      chosen.push_back(all[place]);
    if (is_due) ++bar;
  }
  return chosen;
}

Time time_in(const ProcessRow& row, const AccountPart& part) {
  const ColumnView* column = row.batch->find(std::string(part.key) + "_ns");
  return column == nullptr ? 0 : column->integer(row.place);
}

}  // namespace

void add_process_chart(Composer& out, const Answer& diagnosis, std::size_t most_bytes,
                       std::optional<std::int64_t> culprit) {
  const std::vector<ProcessRow> all = diagnosis.rows<tables::diagnose::kByProcess>();
  const std::vector<ProcessRow> rows = some_processes(all, culprit);
  StackedChart chart{.title = "The time of each process", .notes_heading = "useful"};
  if (rows.size() < all.size())
    chart.remark = fmt::format("{} of {}, from the most useful to the least", rows.size(),
                               readable_count(std::ssize(all)));
  std::vector<StackedBar> bars;
  for (const ProcessRow& row : rows) {
    const bool is_culprit = row.has("process") && row.integer("process") == culprit;
    bars.push_back({row.has("process") ? fmt::format("process {}", row.integer("process"))
                                       : fmt::format("track {}", row.integer("track")),
                    {},
                    readable_duration(row.integer("useful_ns")) + (is_culprit ? ", the cause" : "")});
  }
  for (const AccountPart& part : kAccountParts) {
    if (std::ranges::all_of(rows, [&](const ProcessRow& row) { return time_in(row, part) == 0; })) continue;
    chart.parts.push_back({part.color, std::string(part.name), ""});
    for (std::size_t place = 0; place < rows.size(); ++place)
      bars[place].times.push_back(time_in(rows[place], part));
  }
  if (chart.parts.empty()) return;
  const auto height = static_cast<std::uint32_t>(170 + 19 * rows.size());
  out.add_picture({chart.title, most_bytes, height},
                  [&](const Page& page) { return draw_stacked_bars(page, chart, bars).finish(); });
}

void add_account(Composer& out, const Answer& diagnosis, const Words& command) {
  const Grid account = account_grid(diagnosis);
  if (account.lines.empty()) return;
  const auto record = diagnosis.record<tables::diagnose::kRecord>();
  out.document().section("Where the time went");
  out.document().paragraph(
      prose(fmt::format("This is the time of {} in {}, added up; so are the losses in the findings. Each "
                        "moment counts in exactly one part. A process that runs kernels is judged by its "
                        "GPUs, and any other by the mean of its threads.",
                        counted(record["processes"].integer(0), "process"),
                        readable_duration(record["to_ns"].integer(0) - record["from_ns"].integer(0)))));
  out.document().grid(account);
  Grid figures{{{"efficiency"}, {"meaning"}, {"value", true}}};
  for (const Efficiency& figure : efficiencies_of(record)) {
    figures.lines.push_back({{plain_text(figure.name), plain_text(efficiency_meaning(figure.name)),
                              plain_text(percent(figure.share))},
                             Grid::Meter{figure.share, kSeriesColors[0]},
                             figure.depth});
  }
  if (!figures.lines.empty()) {
    out.document().paragraph(prose(
        "Each efficiency is the product of those indented below it, so the lowest shows what to work on."));
    out.document().grid(figures);
  }
  out.name_commands({command});
  if (!out.document().shows_pictures() || diagnosis.rows<tables::diagnose::kByProcess>().size() < 2) return;
  const auto findings = diagnosis.rows<tables::diagnose::kFindings>();
  const auto shows_the_chart = [&](const FindingRow& finding) {
    return is_known_from_sums(finding, diagnosis);
  };
  if (std::ranges::any_of(std::span(findings).first(std::min(findings.size(), kMostFindings)),
                          shows_the_chart))
    return;
  out.document().part(plain_text("By process"));
  add_process_chart(out, diagnosis, kChartBytes);
  out.name_commands({command});
}

}  // namespace rankscope::client
