#include <fmt/core.h>

#include <cmath>

#include "client/cli/command.h"
#include "client/cli/scope.h"
#include "client/output/diagnosis.h"
#include "client/output/readable.h"
#include "common/text.h"

namespace rankscope::client {
namespace {

/// A diagnosis as a page of prose: the account, the findings, the notes, and then the POP figures.
class Report {
 public:
  void add(const pb::Table& table) {
    for_each_row<tables::diagnose::kRecord>(table,
                                            [&](const auto& record, std::size_t) { add_figures(record); });
    for_each_row<tables::diagnose::kFindings>(
        table, [&](const auto& batch, std::size_t row) { add_finding(batch, row); });
    for_each_row<tables::diagnose::kAccount>(
        table, [&](const auto& batch, std::size_t row) { add_part(batch, row); });
    for_each_row<tables::diagnose::kNotes>(table, [&](const auto& batch, std::size_t row) {
      notes_ += printable(batch["text"].text(row)) + "\n\n";
    });
  }

  std::string text() const {
    return (account_.empty() ? "" : heading_ + account_ + '\n') +
           (count_ == 0 ? "No finding: no cause costs more than a few per cent of the time.\n\n"
                        : findings_) +
           notes_ + figures_;
  }

 private:
  void add_part(const TableOf<tables::diagnose::kAccount>& batch, std::size_t row) {
    constexpr double kWholeBar = 40;
    const double share = batch["share"].real(row);
    if (share < 0.0005) return;  // It would show as 0.0 %.
    account_ += fmt::format("  {:<9}{:>9}  {:>5.1f} %", printable(batch["part"].text(row)),
                            readable_duration(batch["ns"].integer(row)), 100 * share);
    const auto length = static_cast<std::size_t>(std::lround(std::min(share, 1.0) * kWholeBar));
    account_ += length == 0 ? "\n" : "  " + std::string(length, '#') + '\n';
  }

  void add_finding(const TableOf<tables::diagnose::kFindings>& batch, std::size_t row) {
    const Interval window{batch["from_ns"].integer(row), batch["to_ns"].integer(row)};
    const Interval example{batch["example_from_ns"].integer(row), batch["example_to_ns"].integer(row)};
    findings_ += fmt::format("{}. {}\n   {}: {} lost, {:.1f} % of all time, within {}\n", ++count_,
                             printable(batch["text"].text(row)), printable(batch["kind"].text(row)),
                             readable_duration(batch["lost_ns"].integer(row)), 100 * batch["share"].real(row),
                             as_options(window));
    if (example != window) findings_ += fmt::format("   worst within {}\n", as_options(example));
    findings_ += fmt::format("   {}\n\n", printable(batch["advice"].text(row)));
  }

  void add_figures(const TableOf<tables::diagnose::kRecord>& record) {
    const std::int64_t processes = record["processes"].integer(0);
    heading_ = fmt::format("The time of {} process{} in {}:\n", readable_count(processes),
                           processes == 1 ? "" : "es",
                           readable_duration(record["to_ns"].integer(0) - record["from_ns"].integer(0)));
    for (const Efficiency& figure : efficiencies_of(record)) {
      figures_ += fmt::format("{:<36}{:>5.1f} %\n", std::string(2 * figure.depth, ' ') + figure.name,
                              100 * figure.share);
    }
  }

  static std::string as_options(Interval window) {
    const Words words = rounded_window_words(window);
    return words[0] + ' ' + words[1];
  }

  std::size_t count_ = 0;
  std::string heading_;
  std::string account_;
  std::string findings_;
  std::string notes_;
  std::string figures_;
};

class DiagnoseCommand : public Command {
 public:
  void declare(Options& options) override {
    add_pattern(options, "--under", "only the time while such a function runs", under_);
    options.choice("--by", "also give the account of each", by_,
                   {{"process", pb::DiagnoseRequest::PROCESS},
                    {"thread", pb::DiagnoseRequest::THREAD},
                    {"iteration", pb::DiagnoseRequest::ITERATION}});
    scope_.declare(options);
  }

  void run(Invocation& invocation) override {
    constexpr std::uint64_t kFindingsForPeople = 8;
    pb::Request request;
    pb::DiagnoseRequest& query = *request.mutable_diagnose();
    *query.mutable_under() = under_;
    query.set_by(by_);
    scope_.apply(query, invocation.info());
    if (invocation.format != Format::table) {
      if (invocation.limit) query.set_limit(*invocation.limit);
      invocation.limit = Invocation::kNoLimit;  // It is for the findings alone.
      return invocation.print(request);
    }
    query.set_limit(invocation.limit.value_or(kFindingsForPeople));
    Report report;
    std::vector<pb::Table> breakdown;
    invocation.trace().tables(request, [&](const pb::Table& table) {
      report.add(table);
      if (table.name().starts_with("by_")) breakdown.push_back(table);
    });
    invocation.out.write(report.text());
    if (breakdown.empty()) return;
    invocation.out.write("\n");
    invocation.print([&](const Invocation::AddTable& add) { std::ranges::for_each(breakdown, add); });
  }

 private:
  Scope scope_;
  pb::Pattern under_;
  pb::DiagnoseRequest::Breakdown by_ = pb::DiagnoseRequest::NONE;
};

}  // namespace

CommandSpec diagnose_command() {
  return {"diagnose", "where the time went, what caused each loss, and what usually helps",
          "rankscope diagnose run/traces.otf2\n"
          "rankscope diagnose pytorch-logs --from 20% --format json\n"
          "rankscope diagnose hpctoolkit-database --under solve",
          make_command<DiagnoseCommand>};
}

}  // namespace rankscope::client
