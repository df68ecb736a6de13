#include "server/app/connection_path.h"

#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"
#include "common/system.h"
#include "server/app/process.h"

namespace rankscope::app {
namespace {

namespace fs = std::filesystem;

bool make_private_folder(const fs::path& folder) {
  ::mkdir(folder.parent_path().c_str(), S_IRWXU);
  ::mkdir(folder.c_str(), S_IRWXU);
  return is_ours_alone(folder) && ::access(folder.c_str(), W_OK) == 0;
}

}  // namespace

fs::path default_connection_path(std::uint16_t port) {
  const fs::path home = environment("HOME");
  const fs::path runtime = environment("XDG_RUNTIME_DIR");
  const fs::path cache = environment("XDG_CACHE_HOME");
  // A job inherits the name of a runtime folder that exists only on the login node.
  std::error_code ignored;
  for (const fs::path& base : {fs::is_directory(runtime, ignored) ? runtime : "", cache, home / ".cache"}) {
    const fs::path folder = base / "rankscope-servers";
    if (folder.is_absolute() && make_private_folder(folder)) {
      return folder / fmt::format("{}-{}.json", host_name(), port);
    }
  }
  fail(ErrorCode::system,
       "there is no private folder for the connection file; name one with --connection-file");
}

}  // namespace rankscope::app
