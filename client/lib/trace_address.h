#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "client/lib/stream.h"
#include "common/words.h"

namespace rankscope::client {

/// What the SOURCE words of a command name.
struct TraceAddress {
  enum class Kind { traces, connection_file, address };

  Kind kind = Kind::traces;
  std::string machine;  // [USER@]HOST for ssh; empty for this one.
  Words names;          // Paths of traces, or one path of a connection file, or one HOST:PORT.
};

/// An existing local path is a trace, whatever it looks like. Throws if the words name several sources.
TraceAddress parse_source(const Words& words);

/// HOST:PORT or [IPV6]:PORT, as an endpoint without a token.
std::optional<Endpoint> parse_address(std::string_view word);

Endpoint read_connection_file(const std::filesystem::path& path);

/// How to start a server, where one has to be started.
struct Launch {
  unsigned ranks = 0;  // 0: without mpirun.
  std::string launcher;
  std::string remote_command;
  Words server_options;  // As `--name=value`; `rankscope` and the server both take them.
  /// Only for a server on this machine that needs no launcher. 0 is any, and nothing that of last time.
  std::optional<std::uint16_t> port = 0;
};

}  // namespace rankscope::client
