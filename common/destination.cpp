#include "common/destination.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <fstream>

#include "common/error.h"
#include "common/staging.h"

namespace rankscope {
namespace {

namespace fs = std::filesystem;

/// Follows links, also one that leads to nothing yet.
fs::path link_target(const fs::path& named) {
  fs::path path = fs::absolute(named);
  while (true) {
    while (path.has_relative_path() && (!path.has_filename() || path.filename() == "."))
      path = path.parent_path();
    // The system refuses loops here, and links that a stranger has planted in a folder such as /tmp.
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 && errno != ENOENT) fail_system("write to", named.string());
    std::error_code error;
    const fs::path target = fs::read_symlink(path, error);
    if (error) break;
    path = path.parent_path() / target;
  }
  return fs::weakly_canonical(path);
}

bool is_same_file(const fs::path& left, const fs::path& right) {
  std::error_code ignored;
  return fs::equivalent(left, right, ignored);
}

}  // namespace

Destination::Destination(const fs::path& path, OutputKind kind, const std::vector<std::string>& sources)
    : path_(link_target(path)), kind_(kind) {
  for (const std::string& source : sources) {
    if (is_same_file(source, path_)) refuse("is read by this command; choose another name");
    if (kind_.is_trace && is_same_file(source, path_.parent_path()))
      refuse(fmt::format("would be read as a part of {} from then on; write it elsewhere", source));
  }
  require_replaceable();
}

void Destination::require_replaceable() const {
  struct stat status {};
  if (lstat(path_.c_str(), &status) != 0) return;
  const bool has_shape = kind_.is_folder ? S_ISDIR(status.st_mode) : S_ISREG(status.st_mode);
  if (!has_shape) {
    refuse(fmt::format("already exists, and is not a {}; choose another name",
                       kind_.is_folder ? "folder" : "plain file"));
  }
  std::error_code ignored;
  const bool may_go = fs::is_empty(path_, ignored) || (kind_.is_own != nullptr && kind_.is_own(path_));
  if (!may_go && fs::exists(path_, ignored)) {  // Another process may just have removed its own.
    refuse(fmt::format(
        "already exists{}; remove it or choose another name",
        kind_.is_own != nullptr ? fmt::format(", and is no {} that rankscope made", kind_.name) : ""));
  }
  // The mode counts for root too, who could write to anything.
  if ((status.st_mode & 0222) == 0 || (access(path_.c_str(), W_OK) != 0 && errno == EACCES))
    refuse("is read-only; make it writable or choose another name");
}

void Destination::refuse(std::string_view reason) const {
  fail(ErrorCode::bad_request, "{} {}", path_.string(), reason);
}

bool Destination::try_publish(const fs::path& draft) const {
  require_replaceable();
  if (std::rename(draft.c_str(), path_.c_str()) == 0) return true;
  if (errno != ENOTEMPTY && errno != EEXIST) fail_system("create", path_.string());
  return false;
}

void Destination::publish(const fs::path& draft) const {
  if (!try_publish(draft)) refuse("already exists; remove it or choose another name");
}

void Destination::remove() const {
  require_replaceable();
  const fs::path doomed = staging_name(path_);
  if (std::rename(path_.c_str(), doomed.c_str()) != 0 && errno != ENOENT)
    fail_system("remove", path_.string());
  std::error_code ignored;
  fs::remove_all(doomed, ignored);
}

std::string last_bytes(const fs::path& file, std::size_t count) {
  std::ifstream input(file, std::ios::binary | std::ios::ate);
  if (!input) return {};
  const std::streamoff size =
      std::clamp<std::streamoff>(input.tellg(), 0, static_cast<std::streamoff>(count));
  std::string bytes(size, '\0');
  return input.seekg(-size, std::ios::end).read(bytes.data(), size) ? bytes : "";
}

}  // namespace rankscope
