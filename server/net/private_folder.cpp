#include "server/net/private_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include "common/system.h"

namespace rankscope::net {
namespace {

bool make_private_folder(const std::filesystem::path& folder) {
  ::mkdir(folder.parent_path().c_str(), S_IRWXU);
  ::mkdir(folder.c_str(), S_IRWXU);
  return is_ours_alone(folder) && ::access(folder.c_str(), W_OK) == 0;
}

}  // namespace

std::optional<std::filesystem::path> private_folder(std::string_view name) {
  namespace fs = std::filesystem;
  const fs::path home = environment("HOME");
  const fs::path runtime = environment("XDG_RUNTIME_DIR");
  const fs::path cache = environment("XDG_CACHE_HOME");
  // A job inherits the name of a runtime folder that exists only on the login node.
  std::error_code ignored;
  for (const fs::path& base : {fs::is_directory(runtime, ignored) ? runtime : "", cache, home / ".cache"}) {
    fs::path folder = base / name;
    if (folder.is_absolute() && make_private_folder(folder)) return folder;
  }
  return std::nullopt;
}

}  // namespace rankscope::net
