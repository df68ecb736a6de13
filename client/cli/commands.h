#pragma once

#include <span>
#include <string_view>

#include "client/cli/command.h"

namespace rankscope::client {

std::span<const CommandSpec> all_commands();

/// Throws if there is none of that name.
const CommandSpec& find_command(std::string_view name);

}  // namespace rankscope::client
