#include "common/connection_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "common/error.h"
#include "common/text.h"

namespace rankscope {
namespace {

constexpr std::chrono::seconds kTimeForServerToEnd{2};
constexpr std::chrono::milliseconds kLockCheckPeriod{20};

std::string endpoint_json(const Endpoint& endpoint) {
  std::string json = fmt::format(R"({{"port": {}, "pid": {})", endpoint.port, ::getpid());
  const auto add = [&](std::string_view key, std::string_view text) {
    json += fmt::format(R"(, "{}": )", key);
    append_json_string(json, text);
  };
  add("host", endpoint.host);
  add("token", endpoint.token);
  add("url", endpoint.url);
  if (!endpoint.certificate_sha256.empty()) {
    json += R"(, "tls": true)";
    add("certificate_sha256", endpoint.certificate_sha256);
  }
  return json + "}\n";
}

bool is_locked(const std::filesystem::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool locked = ::flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  ::close(descriptor);
  return locked;
}

}  // namespace

std::string Endpoint::address() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

void ConnectionFile::require_free(const std::filesystem::path& path) {
  // Renaming over a device such as /dev/null would replace it.
  std::error_code ignored;
  if (const auto status = std::filesystem::status(path, ignored);
      exists(status) && !is_regular_file(status)) {
    fail(ErrorCode::bad_request, "the connection file {} is not a plain file; choose another name",
         path.string());
  }
  const auto deadline = std::chrono::steady_clock::now() + kTimeForServerToEnd;
  for (; is_locked(path); std::this_thread::sleep_for(kLockCheckPeriod)) {
    if (std::chrono::steady_clock::now() < deadline) continue;
    fail(ErrorCode::unavailable,
         "the connection file {0} belongs to a running server; end that with `rankscope stop @{0}`, or "
         "choose another name",
         path.string());
  }
}

ConnectionFile::ConnectionFile(const std::filesystem::path& path, const Endpoint& endpoint)
    : path_(std::filesystem::absolute(path)) {
  require_free(path);
  const std::string content = endpoint_json(endpoint);
  std::string draft = path_.string() + ".XXXXXX";
  descriptor_ = ::mkostemp(draft.data(), O_CLOEXEC);  // With mode 0600.
  if (descriptor_ < 0) fail_system("write the connection file", path_.string());
  ::flock(descriptor_, LOCK_EX | LOCK_NB);
  errno = ENOSPC;  // A short write sets none.
  // Other hosts of a network file system see nothing of an open file until it is synced.
  if (::write(descriptor_, content.data(), content.size()) == std::ssize(content) &&
      ::fsync(descriptor_) == 0 && std::rename(draft.c_str(), path_.c_str()) == 0) {
    return;
  }
  const int cause = errno;
  ::close(descriptor_);
  ::unlink(draft.c_str());
  errno = cause;
  fail_system("write the connection file", path_.string());
}

ConnectionFile::~ConnectionFile() {
  // If somebody removed it, a later server may have taken the name.
  struct stat own {};
  struct stat named {};
  if (::fstat(descriptor_, &own) == 0 && ::stat(path_.c_str(), &named) == 0 && own.st_dev == named.st_dev &&
      own.st_ino == named.st_ino) {
    ::unlink(path_.c_str());
  }
  ::close(descriptor_);
}

}  // namespace rankscope
