#include "common/staging.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <random>

#include "common/error.h"
#include "common/host.h"

namespace rankscope {
namespace {

namespace fs = std::filesystem;

/// A staging folder is called PREFIX HOST @ PID - RANDOM.
constexpr std::string_view kStagingPrefix = ".rankscope-unfinished-";
/// We cannot ask whether a process on another host lives, so we go by when it last wrote.
constexpr std::chrono::hours kAbandonedAfter{24};

/// With the namespace of process ids, since containers share their host's name but not its processes.
std::string own_host() {
  struct stat processes {};
  stat("/proc/self/ns/pid", &processes);
  return fmt::format("{}-{}", host_name(), processes.st_ino);
}

bool is_abandoned(const fs::path& folder) {
  const std::string name = folder.filename();
  const std::size_t at = name.rfind('@');
  struct stat status {};
  if (!name.starts_with(kStagingPrefix) || at == std::string::npos || lstat(folder.c_str(), &status) != 0 ||
      status.st_uid != geteuid()) {
    return false;
  }
  if (name.substr(kStagingPrefix.size(), at - kStagingPrefix.size()) == own_host()) {
    const auto owner = static_cast<pid_t>(std::strtol(name.c_str() + at + 1, nullptr, 10));
    return owner > 0 && kill(owner, 0) != 0 && errno == ESRCH;
  }
  std::error_code ignored;
  auto latest = fs::last_write_time(folder, ignored);
  for (const auto& entry : fs::directory_iterator(folder, ignored))
    latest = std::max(latest, entry.last_write_time(ignored));
  return fs::file_time_type::clock::now() - kAbandonedAfter > latest;
}

}  // namespace

fs::path staging_name(const fs::path& neighbour) {
  return neighbour.parent_path() /
         fmt::format("{}{}@{}-{:08x}", kStagingPrefix, own_host(), getpid(), std::random_device()());
}

StagingFolder::StagingFolder(const fs::path& neighbour, bool is_private) : path_(staging_name(neighbour)) {
  sweep(path_.parent_path());
  if (mkdir(path_.c_str(), is_private ? 0700 : 0777) != 0)
    fail_system("write in", path_.parent_path().string());
}

StagingFolder::~StagingFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void StagingFolder::sweep(const fs::path& folder) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (is_abandoned(entry.path())) fs::remove_all(entry.path(), ignored);
  }
}

}  // namespace rankscope
