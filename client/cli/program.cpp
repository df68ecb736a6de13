#include "client/cli/program.h"

#include <sstream>

#include "client/cli/commands.h"
#include "common/version.h"

namespace rankscope::client {
namespace {

constexpr std::string_view kSourceHelp = R"(
A SOURCE is one of:
  TRACE...          files or folders; a private server is started, and ended afterwards
  @FILE             the server that wrote this connection file
  HOST:PORT         a running server, whose token is in RANKSCOPE_TOKEN
  [USER@]HOST:PATH  a trace or an @FILE on another machine, through ssh
)";

constexpr std::string_view kProgramExamples = R"(rankscope info run/traces.otf2
rankscope profile run/traces.otf2 --from 10s --to 12s --processes 0-3
rankscope render hpctoolkit-database -n 8 -o timeline.png
rankscope view me@login:/scratch/run42 --launcher 'srun -n 64 -t 30')";

std::string describe_examples(std::string_view examples) {
  std::string text = "\nExamples:\n";
  std::istringstream lines{std::string(examples)};
  for (std::string line; std::getline(lines, line);) text += fmt::format("  {}\n", line);
  return text;
}

std::string program_help() {
  std::string text =
      "rankscope answers questions about traces of parallel programs.\n\n"
      "Usage: rankscope COMMAND SOURCE... [options]\n"
      "       rankscope COMMAND --help\n"
      "       rankscope --version\n\nCommands:\n";
  for (const CommandSpec& spec : all_commands()) {
    if (!spec.summary.empty()) text += fmt::format("  {:<15}{}\n", spec.name, spec.summary);
  }
  return text.append(kSourceHelp) + describe_examples(kProgramExamples);
}

std::string command_help(const CommandSpec& spec, const Options& options) {
  return fmt::format("rankscope {0}: {1}\n\nUsage: rankscope {0} {2} [options]\n{3}{4}{5}", spec.name,
                     spec.summary, spec.operands, describe_options(options),
                     spec.operands.find("SOURCE") != std::string_view::npos ? kSourceHelp : "",
                     describe_examples(spec.examples));
}

void declare_printing(Options& options, Invocation& invocation) {
  options.choice("--format", "of the answer (default: table)", invocation.format,
                 {{"table", Format::table}, {"json", Format::json}, {"csv", Format::csv}});
  options.value("--limit", "N|all", "the most rows (default: 100 in a table, otherwise all)",
                [&invocation](const std::string& word) {
                  invocation.limit = word == "all" ? Invocation::kNoLimit : parse_number(word, 0, INT64_MAX);
                });
}

Words after_first(const Words& words) { return {words.begin() + 1, words.end()}; }

int run_command(const CommandSpec& spec, const Words& words, Output& out) {
  Access access;
  Invocation invocation(access, out);
  const auto command = spec.make();
  Options options;
  command->declare(options);
  if (spec.kind != CommandSpec::Kind::session) declare_printing(options, invocation);
  access.declare(options);
  Parsed parsed = parse_options(options, words);
  if (parsed.wants_help) {
    out.write(command_help(spec, options));
    return 0;
  }
  command->take_operands(parsed.operands, true);
  access.source = parsed.operands;
  command->run(invocation);
  out.flush();  // The answer does not wait for a private server to end.
  return invocation.exit_status;
}

}  // namespace

int run_program(const Words& arguments, Output& out) {
  if (arguments.empty()) {
    std::fputs(program_help().c_str(), stderr);
    return 2;
  }
  const std::string& first = arguments[0];
  if (first == "help" && arguments.size() > 1)
    return run_command(find_command(arguments[1]), {"--help"}, out);
  if (first == "help" || first == "--help" || first == "-h") {
    out.write(program_help());
  } else if (first == "--version") {
    out.write(fmt::format("rankscope {}\n", version()));
  } else {
    return run_command(find_command(first), after_first(arguments), out);
  }
  return 0;
}

void run_query(const Words& words, Invocation& invocation) {
  const CommandSpec& spec = find_command(words[0]);
  if (spec.kind != CommandSpec::Kind::query) {
    fail(ErrorCode::bad_request, "{} cannot be part of a batch; run it by itself", spec.name);
  }
  const Format format = invocation.format;
  const auto command = spec.make();
  Options options;
  command->declare(options);
  declare_printing(options, invocation);
  Parsed parsed = parse_options(options, after_first(words));
  if (parsed.wants_help || invocation.format != format) {
    fail(ErrorCode::bad_request, "a batch answers only in JSON; leave out --format and --help");
  }
  command->take_operands(parsed.operands, false);
  if (!parsed.operands.empty()) {
    fail(ErrorCode::bad_request, "'{}' is one word too many; a batch's commands take no source",
         parsed.operands[0]);
  }
  command->run(invocation);
}

}  // namespace rankscope::client
