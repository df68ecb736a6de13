#include <fmt/core.h>

#include "client/cli/command.h"
#include "client/cli/scope.h"
#include "client/output/readable.h"
#include "common/text.h"

namespace rankscope::client {
namespace {

/// A diagnosis as a page of prose: the findings, the notes, and then the POP figures.
class Report {
 public:
  void add(const pb::Table& table) {
    for_each_row<tables::diagnose::kRecord>(table,
                                            [&](const auto& record, std::size_t) { add_figures(record); });
    for_each_row<tables::diagnose::kFindings>(
        table, [&](const auto& batch, std::size_t row) { add_finding(batch, row); });
    for_each_row<tables::diagnose::kNotes>(table, [&](const auto& batch, std::size_t row) {
      notes_ += printable(batch["text"].text(row)) + "\n\n";
    });
  }

  std::string text() const {
    return (count_ == 0 ? "No finding: nobody is markedly slower than its peers, or waited for.\n\n"
                        : findings_) +
           notes_ + figures_;
  }

 private:
  void add_finding(const TableOf<tables::diagnose::kFindings>& batch, std::size_t row) {
    const Interval window{batch["from_ns"].integer(row), batch["to_ns"].integer(row)};
    const Interval example{batch["example_from_ns"].integer(row), batch["example_to_ns"].integer(row)};
    findings_ += fmt::format("{}. {}\n   {}: {} lost, {:.1f} % of all time, within {}\n", ++count_,
                             printable(batch["text"].text(row)), printable(batch["kind"].text(row)),
                             readable_duration(batch["lost_ns"].integer(row)), 100 * batch["share"].real(row),
                             as_options(window));
    if (example != window) findings_ += fmt::format("   worst within {}\n", as_options(example));
    findings_ += '\n';
  }

  void add_figures(const TableOf<tables::diagnose::kRecord>& record) {
    for (const ColumnView* figure :
         {&record["load_balance"], &record["communication_efficiency"], &record["parallel_efficiency"]}) {
      if (figure->is_null(0)) continue;
      figures_ += fmt::format("{:<26}{:>5.1f} %\n", readable_heading(*figure), 100 * figure->real(0));
    }
  }

  /// Rounded outwards to about a thousandth of its length, and ready to be pasted into a command.
  static std::string as_options(Interval window) {
    if (!is_valid_time(window.begin) || !is_valid_time(window.end)) fail_protocol("a window is impossible");
    Time unit = 1;
    while (unit <= window.length() / 1000) unit *= 10;
    const auto rounded_down = [&](Time time) { return time - (time % unit + unit) % unit; };
    const Interval rounded{rounded_down(window.begin), -rounded_down(-window.end)};
    TimeStyle style;
    style.include(rounded.begin);
    style.include(rounded.end);
    std::string from = style(rounded.begin);
    std::string to = style(rounded.end);
    std::erase(from, ' ');
    std::erase(to, ' ');
    return fmt::format("--from={} --to={}", from, to);
  }

  std::size_t count_ = 0;
  std::string findings_;
  std::string notes_;
  std::string figures_;
};

class DiagnoseCommand : public Command {
 public:
  void declare(Options& options) override {
    add_pattern(options, "--under", "only the time while such a function runs", under_);
    scope_.declare(options);
  }

  void run(Invocation& invocation) override {
    constexpr std::uint64_t kFindingsForPeople = 8;
    pb::Request request;
    pb::DiagnoseRequest& query = *request.mutable_diagnose();
    *query.mutable_under() = under_;
    scope_.apply(query, invocation.info());
    if (invocation.format != Format::table) return invocation.print(request);
    query.set_limit(invocation.limit.value_or(kFindingsForPeople));
    Report report;
    invocation.trace().tables(request, [&](const pb::Table& table) { report.add(table); });
    invocation.out.write(report.text());
  }

 private:
  Scope scope_;
  pb::Pattern under_;
};

}  // namespace

CommandSpec diagnose_command() {
  return {"diagnose", "who is slow, who waits for whom, and what it costs",
          "rankscope diagnose run/traces.otf2\n"
          "rankscope diagnose pytorch-logs --from 20% --format json\n"
          "rankscope diagnose hpctoolkit-database --under solve",
          make_command<DiagnoseCommand>};
}

}  // namespace rankscope::client
