#include "common/connection_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <thread>

#include "common/error.h"
#include "common/staging.h"
#include "common/text.h"

namespace rankscope {
namespace {

constexpr std::chrono::seconds kTimeForServerToEnd{2};
constexpr std::chrono::milliseconds kLockCheckPeriod{20};

std::string endpoint_json(const Endpoint& endpoint) {
  nlohmann::ordered_json json{{"port", endpoint.port},
                              {"pid", ::getpid()},
                              {"uid", ::geteuid()},
                              {"host", to_utf8(endpoint.host)},
                              {"token", to_utf8(endpoint.token)},
                              {"url", to_utf8(endpoint.url)}};
  if (!endpoint.certificate_sha256.empty()) {
    json["tls"] = true;
    json["certificate_sha256"] = endpoint.certificate_sha256;
  }
  return printable_json(json.dump()) + '\n';
}

/// Whether a file is one line with the members that `endpoint_json` writes.
bool is_connection_file(const std::filesystem::path& path) {
  const std::string text = last_bytes(path, kLargestConnectionFile);
  const auto json = nlohmann::ordered_json::parse(text, nullptr, false);
  return json.contains("pid") && json.contains("token") && json.contains("url") &&
         json.begin().key() == "port" && text.find('\n') == text.size() - 1;
}

bool is_locked(const std::filesystem::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool locked = ::flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  ::close(descriptor);
  return locked;
}

void require_no_server(const std::filesystem::path& path) {
  const auto deadline = std::chrono::steady_clock::now() + kTimeForServerToEnd;
  for (; is_locked(path); std::this_thread::sleep_for(kLockCheckPeriod)) {
    if (std::chrono::steady_clock::now() < deadline) continue;
    fail(ErrorCode::unavailable,
         "the connection file {0} belongs to a running server; end that with `rankscope stop @{0}`, or "
         "choose another name",
         path.string());
  }
}

}  // namespace

std::string Endpoint::address() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

Destination ConnectionFile::destination(const std::filesystem::path& path,
                                        const std::vector<std::string>& sources) {
  Destination place(path, {.name = "connection file", .is_own = is_connection_file}, sources);
  require_no_server(place.path());
  return place;
}

ConnectionFile::ConnectionFile(Destination destination, const Endpoint& endpoint)
    : destination_(std::move(destination)) {
  require_no_server(path());
  const std::string content = endpoint_json(endpoint);
  const StagingFolder staging(path(), true);
  const std::filesystem::path draft = staging.path() / "connection";
  descriptor_ = ::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor_ < 0) fail_system("write the connection file", path().string());
  try {
    ::flock(descriptor_, LOCK_EX | LOCK_NB);
    errno = ENOSPC;  // A short write sets none.
    // Other hosts of a network file system see nothing of an open file until it is synced.
    if (::write(descriptor_, content.data(), content.size()) != std::ssize(content) ||
        ::fsync(descriptor_) != 0)
      fail_system("write the connection file", path().string());
    destination_.publish(draft);
  } catch (...) {
    ::close(descriptor_);
    throw;
  }
}

ConnectionFile::~ConnectionFile() {
  // If somebody removed it, a later server may have taken the name.
  struct stat own {};
  struct stat named {};
  try {
    if (::fstat(descriptor_, &own) == 0 && ::stat(path().c_str(), &named) == 0 &&
        own.st_dev == named.st_dev && own.st_ino == named.st_ino) {
      destination_.remove();
    }
  } catch (const std::exception&) {  // The user has written over it, or protected it, so it stays.
  }
  ::close(descriptor_);
}

}  // namespace rankscope
