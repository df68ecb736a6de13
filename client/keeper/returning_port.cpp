#include "client/keeper/returning_port.h"

#include <fmt/core.h>

#include <filesystem>

#include "client/keeper/keeper.h"
#include "common/host.h"
#include "server/net/private_folder.h"

namespace rankscope::client {
namespace {

namespace fs = std::filesystem;

/// Short, since a socket's path has room for only about a hundred bytes.
std::string short_hash(const std::string& text) {
  return fmt::format("{:08x}", static_cast<std::uint32_t>(std::hash<std::string>()(text)));
}

/// A keeper's door is named HOST-SERVER.PORT. The folder may be shared by many hosts.
std::string door_prefix() { return short_hash(host_name()) + '-'; }

std::string door_stem(std::string ip, const std::vector<std::string>& sources) {
  std::error_code ignored;
  for (const std::string& source : sources)
    ip += '\n' + fs::absolute(source, ignored).lexically_normal().string();
  return door_prefix() + short_hash(ip);
}

/// Of this host. Those whose keepers have ended by now are removed.
std::vector<fs::path> doors_in(const fs::path& folder) {
  const auto oldest = fs::file_time_type::clock::now() - kKeepingTime;
  const std::string prefix = door_prefix();
  std::vector<fs::path> doors;
  std::error_code ignored;
  for (const auto& door : fs::directory_iterator(folder, ignored)) {
    if (!door.is_socket(ignored)) continue;
    if (door.last_write_time(ignored) < oldest) {
      fs::remove(door.path(), ignored);
    } else if (door.path().filename().string().starts_with(prefix)) {
      doors.push_back(door.path());
    }
  }
  return doors;
}

}  // namespace

std::uint16_t listen_on_returning_port(net::Server& server, net::PortOptions options,
                                       std::optional<std::uint16_t> wanted,
                                       const std::vector<std::string>& sources) {
  options.address.port = wanted.value_or(0);
  const auto folder = wanted == 0 ? std::nullopt : net::private_folder("rankscope-ports");
  if (!folder) return server.listen(std::move(options));
  if (wanted) {
    for (const fs::path& door : doors_in(*folder)) {
      if (door.extension() == fmt::format(".{}", *wanted)) take_from_keeper(door);  // Which frees the port.
    }
    return server.listen(std::move(options));
  }

  const std::string stem = door_stem(options.address.ip, sources);
  Descriptor kept;
  for (const fs::path& door : doors_in(*folder)) {
    if (!kept && door.stem() == stem) kept = take_from_keeper(door);
  }
  const bool came_back = static_cast<bool>(kept);
  if (came_back) options.open_socket = kept.release();
  options.take_socket = [name = *folder / stem, came_back](net::LeftPort left) {
    const Descriptor socket(left.socket);
    if (came_back || left.had_browser)
      leave_with_keeper(socket, fmt::format("{}.{}", name.string(), left.number));
  };
  return server.listen(std::move(options));
}

}  // namespace rankscope::client
