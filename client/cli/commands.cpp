#include "client/cli/commands.h"

#include <algorithm>
#include <array>

/// Every command, in the order of `--help`. To add one, write `CommandSpec NAME_command()` in a file
/// command_NAME.cpp of this folder, and add its line here.
#define RANKSCOPE_COMMANDS(X) \
  X(info)                     \
  X(tracks)                   \
  X(stack)                    \
  X(profile)                  \
  X(diagnose)                 \
  X(critical_path)            \
  X(gpu)                      \
  X(matrix)                   \
  X(iterations)               \
  X(histogram)                \
  X(search)                   \
  X(slots)                    \
  X(messages)                 \
  X(collectives)              \
  X(counters)                 \
  X(markers)                  \
  X(sql)                      \
  X(clocks)                   \
  X(compare)                  \
  X(fit)                      \
  X(report)                   \
  X(export)                   \
  X(frame)                    \
  X(render)                   \
  X(save_picture)             \
  X(view)                     \
  X(serve)                    \
  X(bridge)                   \
  X(keep_port)                \
  X(share)                    \
  X(batch)                    \
  X(import)                   \
  X(cache)                    \
  X(stop)

namespace rankscope::client {

#define RANKSCOPE_DECLARE_COMMAND(name) CommandSpec name##_command();
RANKSCOPE_COMMANDS(RANKSCOPE_DECLARE_COMMAND)

std::span<const CommandSpec> all_commands() {
#define RANKSCOPE_LIST_COMMAND(name) name##_command(),
  static const std::array commands{RANKSCOPE_COMMANDS(RANKSCOPE_LIST_COMMAND)};
  return commands;
}

const CommandSpec& find_command(std::string_view name) {
  const auto commands = all_commands();
  const auto found = std::ranges::find(commands, name, &CommandSpec::name);
  if (found == commands.end()) {
    fail(ErrorCode::bad_request, "there is no command '{}'; `rankscope --help` lists them", name);
  }
  return *found;
}

}  // namespace rankscope::client
