#pragma once

#include <filesystem>

#include "client/lib/child.h"
#include "client/lib/trace_address.h"

/// The command lines of the programs that lead to a server. Each ends when its stdin closes.
namespace rankscope::client {

/// A server on this machine, under mpirun if ranks are asked for.
Program private_server_program(const TraceAddress& source, const Launch& launch,
                               const std::filesystem::path& connection_file);

/// A server under the user's launcher, speaking on its standard streams.
Program launcher_program(const TraceAddress& source, const Launch& launch);

/// `rankscope bridge` on the source's machine, which does the rest from there.
Program ssh_program(const TraceAddress& source, const Launch& launch);

Program server_tool_program(const Words& arguments);

/// A path that no parser will take for an option.
std::string as_operand(const std::string& path);

}  // namespace rankscope::client
