#include "server/app/connection_path.h"

#include "common/error.h"
#include "common/host.h"
#include "server/net/private_folder.h"

namespace rankscope::app {

std::filesystem::path default_connection_path(std::uint16_t port) {
  const auto folder = net::private_folder("rankscope-servers");
  if (!folder) {
    fail(ErrorCode::system,
         "there is no private folder for the connection file; name one with --connection-file");
  }
  return *folder / fmt::format("{}-{}.json", host_name(), port);
}

}  // namespace rankscope::app
