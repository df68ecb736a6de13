#include "client/cli/command.h"
#include "client/lib/json_records.h"
#include "client/lib/programs.h"
#include "client/lib/status_line.h"
#include "client/output/table_maker.h"
#include "common/text.h"

namespace rankscope::client {
namespace {

class CacheCommand : public Command {
 public:
  void take_operands(Words& operands, bool /*has_source*/) override {
    if (operands.empty() || (operands[0] != "list" && operands[0] != "clear")) {
      fail(ErrorCode::bad_request, "say what to do: `rankscope cache list` or `rankscope cache clear`");
    }
    clears_ = operands[0] == "clear";
    operands.erase(operands.begin());
  }

  void run(Invocation& invocation) override {
    const auto caches = parse_json_records(run_server_tool(server_arguments(invocation.access)));
    if (!caches)
      fail(ErrorCode::corrupt, "rankscope-server did not list its caches; use the same release of both");
    auto list = TableMaker::list();
    std::uint64_t bytes = 0;
    for (const JsonRecord& cache : *caches) {
      for (const char* key : {"path", "source", "format"}) list.text(key, cache.get<std::string>(key));
      list.integer("bytes", cache.get<std::int64_t>("bytes"), pb::Column::BYTES);
      list.boolean("stale", cache.get<bool>("stale"));
      bytes += cache.get<std::int64_t>("bytes");
    }
    invocation.print(list.table());
    if (invocation.format != Format::table) return;
    invocation.out.flush();
    status_line().remark(fmt::format("{}{} cache{}, {}", clears_ ? "removed " : "", caches->size(),
                                     caches->size() == 1 ? "" : "s", readable_bytes(bytes)));
  }

 private:
  Words server_arguments(const Access& access) const {
    Words arguments = access.launch.server_options;
    arguments.emplace_back(clears_ ? "--clear-caches" : "--list-caches");
    if (access.source.empty()) return arguments;
    const TraceAddress source = parse_source(access.source);
    if (source.kind != TraceAddress::Kind::traces || !source.machine.empty()) {
      fail(ErrorCode::bad_request, "cache takes paths on this machine; run it where the trace lies");
    }
    for (const std::string& trace : source.names) arguments.push_back(as_operand(trace));
    return arguments;
  }

  bool clears_ = false;
};

}  // namespace

CommandSpec cache_command() {
  return {"cache",
          "list or clear the imported traces and indexes that are kept on disk",
          "rankscope cache list\n"
          "rankscope cache clear run/traces.otf2\n"
          "rankscope cache clear --cache-dir /scratch/me/rankscope",
          make_command<CacheCommand>,
          CommandSpec::Kind::task,
          "list|clear [TRACE...]"};
}

}  // namespace rankscope::client
