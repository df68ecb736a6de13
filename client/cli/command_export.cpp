#include <cmath>

#include "client/cli/command.h"
#include "client/cli/scope.h"
#include "client/lib/status_line.h"
#include "client/output/download.h"
#include "common/text.h"

namespace rankscope::client {
namespace {

using ExportFormat = pb::ExportRequest::Format;

ExportFormat format_by_suffix(std::string_view path) {
  while (path.ends_with('/')) path.remove_suffix(1);
  if (path.ends_with(".json")) return pb::ExportRequest::CHROME;
  if (path.ends_with(".folded")) return pb::ExportRequest::FOLDED;
  if (path.ends_with(".otf2")) return pb::ExportRequest::OTF2;
  if (path.ends_with(".store") || path.ends_with(".rankscope")) return pb::ExportRequest::STORE;
  fail(ErrorCode::bad_request,
       "'{}' does not tell the format; add --as otf2, chrome, store, folded or replay", path);
}

/// Reads "2.5e9", or "2.5Gf" as a platform file has it.
double parse_host_speed(const std::string& word) {
  constexpr std::string_view kPrefixes = "kMGTP";
  char* end = nullptr;
  double speed = std::strtod(word.c_str(), &end);
  std::string_view unit = end;
  if (unit.size() == 2 && kPrefixes.find(unit[0]) != std::string_view::npos) {
    speed *= std::pow(1000.0, kPrefixes.find(unit[0]) + 1);
    unit.remove_prefix(1);
  }
  if (end == word.c_str() || !(unit.empty() || unit == "f") || !std::isfinite(speed) || speed < 0)
    fail(ErrorCode::bad_request, "'{}' is no speed; write it as in 2.5Gf or 2.5e9", word);
  return speed;
}

void report_losses(const TableOf<tables::export_trace::kWarnings>& warnings) {
  for (std::size_t row = 0; row < warnings.rows(); ++row) {
    status_line().warn(warnings["message"].text(row), warnings["count"].integer(row));
  }
}

class ExportCommand : public Command {
 public:
  void declare(Options& options) override {
    options
        .text("-o,--output", "PATH", "the new file or folder, on this machine; - is standard output", path_)
        .required = true;
    options.choice("--as", "the format (default: by the suffix .otf2, .json, .store or .folded)", format_,
                   {{"otf2", pb::ExportRequest::OTF2},
                    {"chrome", pb::ExportRequest::CHROME},
                    {"store", pb::ExportRequest::STORE},
                    {"folded", pb::ExportRequest::FOLDED},
                    {"replay", pb::ExportRequest::REPLAY}});
    options.value("--host-speed", "FLOPS",
                  "of the traced hosts, for a replay; 0 makes ranks sleep (default: 1Gf)",
                  [this](const std::string& word) { query_.set_host_speed(parse_host_speed(word)); });
    scope_.declare(options);
  }

  void take_operands(Words& /*operands*/, bool has_source) override {
    if (!has_source && path_ == "-")
      fail(ErrorCode::bad_request, "a batch answers only in JSON; give -o a name");
  }

  void run(Invocation& invocation) override {
    if (path_.empty()) fail(ErrorCode::bad_request, "the value of -o is empty; name a file or a folder");
    query_.set_format(format_ ? *format_ : format_by_suffix(path_));
    const bool is_folder =
        query_.format() != pb::ExportRequest::CHROME && query_.format() != pb::ExportRequest::FOLDED;
    if (path_ == "-") {
      if (is_folder) fail(ErrorCode::bad_request, "this format is a folder; give -o a name for it");
      receive(invocation, [&](const pb::FilePiece& piece) { invocation.out.write(piece.data()); });
      return;
    }
    const bool is_trace =
        query_.format() == pb::ExportRequest::CHROME || query_.format() == pb::ExportRequest::OTF2;
    const OutputKind kind{.name = "export", .is_folder = is_folder, .is_trace = is_trace};
    Destination destination(path_, kind, invocation.access.source);  // Before any wait for the trace.
    destination = Destination(path_, kind, invocation.access.local_sources());
    Download download(destination);
    if (query_.format() == pb::ExportRequest::REPLAY)
      query_.set_path_prefix(to_utf8(destination.path().string()) + "/");
    const auto tables =
        receive(invocation, [&](const pb::FilePiece& piece) { download.add(piece.path(), piece.data()); });
    download.publish();
    invocation.print([&](const Invocation::AddTable& add) {
      for (const pb::Table& table : tables) {
        if (table.single() || invocation.format != Format::table) add(table);
      }
    });
  }

 private:
  std::vector<pb::Table> receive(Invocation& invocation,
                                 const std::function<void(const pb::FilePiece&)>& on_piece) {
    pb::Request request;
    scope_.apply(*request.mutable_export_trace() = query_, invocation.info());
    std::vector<pb::Table> tables;
    invocation.access.connection().ask(request, [&](const pb::Reply& reply) {
      if (reply.has_file()) on_piece(reply.file());
      if (reply.has_table()) tables.push_back(reply.table());
      if (is_batch_of(tables::export_trace::kWarnings, reply.table()))
        report_losses(TableOf<tables::export_trace::kWarnings>(reply.table()));
    });
    return tables;
  }

  std::string path_;
  std::optional<ExportFormat> format_;
  pb::ExportRequest query_;
  Scope scope_;
};

}  // namespace

CommandSpec export_command() {
  return {"export", "cut a window out, as OTF2, Chrome JSON, a store, folded stacks or a SimGrid replay",
          "rankscope export run/traces.otf2 --from 10s --to 12s --processes 0-7 -o slow.json\n"
          "rankscope export @server.json --from 40% --to 41% --as otf2 -o cut\n"
          "rankscope export hpctoolkit-database --as folded -o - | flamegraph.pl > flames.svg\n"
          "rankscope export run/traces.otf2 --as replay -o replay",
          make_command<ExportCommand>};
}

}  // namespace rankscope::client
