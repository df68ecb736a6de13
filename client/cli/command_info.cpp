// info and import, which both describe a trace.
#include "client/cli/command.h"
#include "client/output/table_maker.h"

namespace rankscope::client {
namespace {

void add_times(TableMaker& record, const std::string& prefix, Interval time, bool is_shown) {
  const auto add = [&](const char* name, std::int64_t value, pb::Column::Kind kind) {
    record.integer(prefix + name, value, kind);
    if (!is_shown) record.detail();
  };
  add("begin_ns", time.begin, pb::Column::TIME);
  add("end_ns", time.end, pb::Column::TIME);
  add("duration_ns", static_cast<std::int64_t>(static_cast<std::uint64_t>(time.end) - time.begin),
      pb::Column::DURATION);
}

pb::Table summary_table(const pb::Info& info) {
  auto record = TableMaker::record();
  record.text("name", info.name()).text("format", info.format());
  record.texts("sources", {info.sources().begin(), info.sources().end()}).detail();
  // Calls and messages make the span. A trace of counters or markers alone has none, so people see its focus.
  const bool shows_focus = info.begin_ns() == info.end_ns() && info.focus_begin_ns() < info.focus_end_ns();
  add_times(record, "", {info.begin_ns(), info.end_ns()}, !shows_focus);
  add_times(record, "focus_", {info.focus_begin_ns(), info.focus_end_ns()}, shows_focus);
  record.integer("hosts", info.hosts())
      .integer("processes", info.processes())
      .integer("tracks", info.tracks());
  record.integer("functions", info.functions()).integer("contexts", info.contexts());
  record.integer("max_depth", info.max_depth()).integer("steps", info.steps());
  record.integer("slots", info.has_slots() ? std::optional<std::int64_t>(info.slots()) : std::nullopt);
  record.integer("messages", info.messages())
      .integer("message_bytes", info.message_bytes(), pb::Column::BYTES);
  record.integer("backward_messages", info.backward_messages());
  if (info.backward_messages() == 0) record.detail();
  record.integer("collectives", info.collectives()).integer("flows", info.flows());
  record.integer("counters", info.counters()).integer("markers", info.markers());
  record.boolean("clocks_aligned", info.clocks_aligned());
  if (!info.clocks_aligned()) record.detail();
  record.integer("server_ranks", info.server_ranks()).detail();
  return record.table();
}

pb::Table warnings_table(const pb::Info& info) {
  auto list = TableMaker::list("warnings");
  for (const pb::Warning& warning : info.warnings()) {
    list.text("kind", warning.kind()).integer("count", warning.count()).text("message", warning.message());
  }
  return list.table();
}

class InfoCommand : public Command {
 public:
  void run(Invocation& invocation) override {
    // On a terminal they would appear twice.
    if (invocation.format == Format::table && invocation.out.terminal_width() > 0) {
      invocation.access.prints_warnings = false;
    }
    const pb::Info& info = invocation.info();
    invocation.print([&](const Invocation::AddTable& add) {
      add(summary_table(info));
      if (invocation.format != Format::csv) add(warnings_table(info));
    });
  }
};

class ImportCommand : public InfoCommand {
 public:
  void declare(Options& options) override {
    options.text("-o,--output", "STORE", "the folder to make, on the trace's machine", store_).required =
        true;
  }

  void run(Invocation& invocation) override {
    if (parse_source(invocation.access.source).kind != TraceAddress::Kind::traces) {
      fail(ErrorCode::bad_request, "import takes a trace, not a running server; name the trace's path");
    }
    if (store_.empty()) fail(ErrorCode::bad_request, "--output is empty; name the folder to make");
    invocation.access.launch.server_options.push_back("--output=" + store_);
    InfoCommand::run(invocation);
  }

 private:
  std::string store_;
};

}  // namespace

CommandSpec info_command() {
  return {"info", "a trace's format, size and span, and what was repaired or skipped in it",
          "rankscope info run/traces.otf2\n"
          "rankscope info logs/*.json --format json",
          make_command<InfoCommand>};
}

CommandSpec import_command() {
  return {"import",
          "turn a trace into a store, which opens at once and needs no source",
          "rankscope import run/traces.otf2 -n 16 -o run.rankscope\n"
          "rankscope import login:/scratch/run42 --launcher 'srun -n 64' -o /scratch/run42.rankscope",
          make_command<ImportCommand>,
          CommandSpec::Kind::task,
          "TRACE... -o STORE"};
}

}  // namespace rankscope::client
