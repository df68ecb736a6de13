#include "client/cli/program.h"
#include "client/cli/scope.h"
#include "client/lib/scope_words.h"
#include "client/output/download.h"
#include "client/output/table_maker.h"
#include "client/report/report.h"
#include "common/ascii.h"

namespace rankscope::client {
namespace {

class TableCollector : public Printer {
 public:
  explicit TableCollector(std::vector<pb::Table>& tables) : tables_(tables) {}

 private:
  void begin_table(const TableView& /*batch*/) override {}
  /// The commands of a report have the server stop at their limits.
  void add_rows(const TableView& batch, std::size_t /*rows*/) override { tables_.push_back(batch.table()); }

  std::vector<pb::Table>& tables_;
};

struct Outcome {
  std::vector<pb::Table> tables;
  std::string picture;
};

Outcome run_for_report(const Words& words, Invocation& report) {
  Outcome outcome;
  Invocation invocation(report.access, report.out);
  // A profile for people keeps annotations apart. Other commands would write prose for them.
  invocation.format = words.front() == "profile" ? Format::table : Format::json;
  invocation.is_for_another_command = true;
  invocation.make_own_printer = [&] { return std::make_unique<TableCollector>(outcome.tables); };
  invocation.take_picture = [&](std::string picture) { outcome.picture = std::move(picture); };
  run_query(words, invocation);
  return outcome;
}

ReportFormat report_format(const std::string& path) {
  const std::string suffix = lower_case(std::filesystem::path(path).extension().native());
  if (suffix == ".html" || suffix == ".htm") return ReportFormat::html;
  if (suffix == ".md") return ReportFormat::markdown;
  fail(ErrorCode::bad_request, "'{}' names no kind of report; end it in .html or .md, or add --as", path);
}

class ReportCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("-o,--output", "FILE", "the report to write: .html or .md; - is standard output", path_)
        .required = true;
    options.choice("--as", "the format (default: by the suffix)", format_,
                   {{"html", ReportFormat::html}, {"md", ReportFormat::markdown}});
    options.text("--title", "TEXT", "instead of the trace's name", title_);
    scope_.declare(options);
  }

  void take_operands(Words& /*operands*/, bool has_source) override {
    if (path_.empty()) fail(ErrorCode::bad_request, "the value of -o is empty; name a file");
    if (!has_source && path_ == "-")
      fail(ErrorCode::bad_request, "a batch answers only in JSON; give -o a name");
  }

  void run(Invocation& invocation) override {
    const ReportFormat format = format_ ? *format_ : report_format(path_);
    if (path_ != "-" && !is_stream(path_)) {
      const Destination checked(path_, report_kind(),
                                invocation.access.source);  // Before any wait for the trace.
    }
    ReportSubject subject{
        .title = title_.empty() ? invocation.info().name() : title_,
        .info = invocation.info(),
        .window = scope_.window_words(),
        .selection = words_of(scope_.selection()),
        .ask = [&](const Words& words) { return run_for_report(words, invocation).tables; },
        .draw = [&](const Words& words) { return run_for_report(words, invocation).picture; }};
    if (subject.info.has_baseline()) subject.baseline = invocation.trace().baseline_info();
    const std::string report = compose_report(subject, format);
    if (path_ == "-") return invocation.out.write(report);
    write_whole(path_, report, report_kind(), invocation.access.local_sources());
    if (invocation.format == Format::table) return;
    auto record = TableMaker::record();
    invocation.print(record.text("file", path_).integer("bytes", report.size(), pb::Column::BYTES).table());
  }

 private:
  std::string path_;
  std::string title_;
  std::optional<ReportFormat> format_;
  Scope scope_;
};

}  // namespace

CommandSpec report_command() {
  return {"report", "one HTML or Markdown file with the findings and their pictures, to pass on",
          "rankscope report run/traces.otf2 -o run.html\n"
          "rankscope report nightly --baseline release -o changes.md\n"
          "rankscope report pytorch-logs --from 20% --processes 0-7 -o steps.html",
          make_command<ReportCommand>};
}

}  // namespace rankscope::client
