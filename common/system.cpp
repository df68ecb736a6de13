#include "common/system.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "common/error.h"

namespace rankscope {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool started_by_launcher() {
  return std::ranges::any_of(
      std::initializer_list<const char*>{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_PORT",
                                         "PALS_RANKID", "MV2_COMM_WORLD_SIZE"},
      [](const char* variable) { return std::getenv(variable) != nullptr; });
}

bool may_have_false_terminal() { return started_by_launcher() || !environment("SLURM_PROCID").empty(); }

void fill_standard_streams() {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);  // So that writing still fails.
  }
}

bool is_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

bool is_ours_alone(const std::filesystem::path& folder) {
  struct stat status {};
  return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

TemporaryFolder::TemporaryFolder() {
  const std::string chosen = environment("TMPDIR");
  if (!chosen.empty() && make(chosen, "rankscope")) return;
  if (!make("/tmp", "rankscope")) fail_system("make a folder in", "$TMPDIR or /tmp");
}

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent, std::string_view prefix) {
  if (!make(parent, prefix)) fail_system("write in", parent.string());
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

bool TemporaryFolder::make(const std::filesystem::path& parent, std::string_view prefix) {
  std::string name = parent / fmt::format("{}-XXXXXX", prefix);
  if (mkdtemp(name.data()) == nullptr) return false;
  path_ = std::filesystem::absolute(name);
  return true;
}

}  // namespace rankscope
