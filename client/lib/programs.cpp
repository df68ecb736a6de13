#include "client/lib/programs.h"

#include <unistd.h>

#include <algorithm>

#include "common/system.h"

namespace rankscope::client {
namespace {

void append_words(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

void append_server(Words& words, const TraceAddress& source, const Launch& launch) {
  words.push_back(find_own_program("rankscope-server"));
  for (const std::string& trace : source.names) words.push_back(as_operand(trace));
  append_words(words, launch.server_options);
  words.emplace_back("--quiet");
}

/// Given as variables, which other implementations ignore where they would refuse options.
Words open_mpi_settings() {
  Words settings{
      "OMPI_MCA_orte_execute_quiet=1",
      "OMPI_MCA_rmaps_base_oversubscribe=1",
      "OMPI_MCA_hwloc_base_binding_policy=none",
      "OMPI_MCA_odls_base_sigkill_timeout=0",
      "OMPI_MCA_ras=^slurm,tm,lsf,gridengine",  // Inside a job too, the ranks stay on this machine.
      "OMPI_MCA_pml=ob1",                       // Probing for fast networks would slow the start.
      "OMPI_MCA_btl=self,vader",
      "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
      "PRTE_MCA_hwloc_default_binding_policy=none"};
  if (geteuid() == 0)
    append_words(settings, {"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1"});
  return settings;
}

/// The user may well name the server, which lies beside the program that we need.
std::string remote_client(std::string command) {
  constexpr std::string_view kSuffix = "-server";
  if (command.ends_with("rankscope-server")) command.resize(command.size() - kSuffix.size());
  return command.empty() ? "rankscope" : command;
}

}  // namespace

Program private_server_program(const TraceAddress& source, const Launch& launch,
                               const std::filesystem::path& connection_file) {
  Program program;
  if (launch.ranks > 0) program = {{"mpirun", "-n", std::to_string(launch.ranks)}, open_mpi_settings()};
  append_server(program.words, source, launch);
  append_words(program.words, {"--exit-with-stdin", "--connection-file", connection_file, "--expect-ranks",
                               std::to_string(std::max(launch.ranks, 1U))});
  if (launch.port) append_words(program.words, {"--listen", fmt::format("127.0.0.1:{}", *launch.port)});
  return program;
}

Program launcher_program(const TraceAddress& source, const Launch& launch) {
  // Otherwise srun copies the input to every rank, and lets the others wait for one that has died.
  Program program{split_words(launch.launcher),
                  {"SLURM_STDINMODE=0", "SLURM_KILL_BAD_EXIT=1", "OMPI_MCA_orte_execute_quiet=1"}};
  append_server(program.words, source, launch);
  program.words.emplace_back("--stdio");
  return program;
}

Program ssh_program(const TraceAddress& source, const Launch& launch) {
  std::string command = remote_client(launch.remote_command) + " bridge";
  for (const std::string& name : source.names) {
    // A relative path with a colon must not look like one more machine.
    const bool anchored = name.starts_with('/') || name.starts_with('~');
    command += source.kind == TraceAddress::Kind::connection_file ? " --join " : " ";
    command += quote_path(anchored ? name : "./" + name);
  }
  Words options = launch.server_options;
  if (launch.ranks > 0) append_words(options, {"-n", std::to_string(launch.ranks)});
  if (!launch.launcher.empty()) options.push_back("--launcher=" + launch.launcher);
  for (const std::string& option : options) command += " " + quote_word(option);

  Words words = split_words(environment("RANKSCOPE_SSH"));
  if (words.empty()) words = {"ssh"};
  // As scp does, we take none of the forwardings that are meant for the user's logins. We may share a master
  // connection but never become one, since ending it would end their other sessions.
  for (const char* setting :
       {"ServerAliveInterval=15", "RemoteCommand=none", "PermitLocalCommand=no", "ForwardAgent=no",
        "ForwardX11=no", "ClearAllForwardings=yes", "ControlMaster=no"}) {
    append_words(words, {"-o", setting});
  }
  append_words(words, {"-T", "--", source.machine, command});
  return {.words = words, .uses_terminal = true};
}

Program server_tool_program(const Words& arguments) {
  Program program{{find_own_program("rankscope-server")}};
  append_words(program.words, arguments);
  append_words(program.words, {"--expect-ranks", "1"});
  return program;
}

std::string as_operand(const std::string& path) { return path.starts_with('-') ? "./" + path : path; }

}  // namespace rankscope::client
