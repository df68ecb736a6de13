#include "server/app/connection_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "common/error.h"
#include "common/text.h"
#include "server/app/process.h"

namespace rankscope::app {
namespace {

namespace fs = std::filesystem;

std::string contact_json(const Contact& contact) {
  std::string json = fmt::format(R"({{"port": {}, "pid": {})", contact.port, ::getpid());
  const auto add = [&](std::string_view key, std::string_view text) {
    json += fmt::format(R"(, "{}": )", key);
    append_json_string(json, text);
  };
  add("host", contact.host);
  add("token", contact.token);
  add("url", contact.url);
  if (!contact.certificate_sha256.empty()) {
    json += R"(, "tls": true)";
    add("certificate_sha256", contact.certificate_sha256);
  }
  return json + "}\n";
}

bool make_private_folder(const fs::path& folder) {
  ::mkdir(folder.parent_path().c_str(), S_IRWXU);
  ::mkdir(folder.c_str(), S_IRWXU);
  struct stat status {};
  return ::lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == ::geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0 && ::access(folder.c_str(), W_OK) == 0;
}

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

/// Renaming over a device such as /dev/null would replace it.
void require_replaceable(const fs::path& path) {
  std::error_code ignored;
  const auto status = fs::status(path, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    fail(ErrorCode::bad_request, "the connection file {} is not a plain file; choose another name",
         path.string());
  }
}

void publish_privately(const fs::path& path, const std::string& content) {
  std::string draft = path.string() + ".XXXXXX";
  const int descriptor = ::mkstemp(draft.data());  // With mode 0600.
  if (descriptor < 0) fail_system("write the connection file", path.string());
  errno = ENOSPC;  // A short write sets none.
  const bool written = ::write(descriptor, content.data(), content.size()) == std::ssize(content);
  if (::close(descriptor) == 0 && written && std::rename(draft.c_str(), path.c_str()) == 0) return;
  const int cause = errno;
  ::unlink(draft.c_str());
  errno = cause;
  fail_system("write the connection file", path.string());
}

}  // namespace

ConnectionFile::ConnectionFile(const fs::path& path, const Contact& contact)
    : path_(path.empty() ? default_connection_path(contact.port) : fs::absolute(path)),
      json_(contact_json(contact)) {
  require_replaceable(path_);
  publish_privately(path_, json_);
}

ConnectionFile::~ConnectionFile() {
  // A later server may have taken the name.
  std::ifstream file(path_);
  std::string line;
  if (std::getline(file, line) && line + '\n' == json_) ::unlink(path_.c_str());
}

}  // namespace rankscope::app
