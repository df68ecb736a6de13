#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace rankscope {

/// Where a server listens, and all that a client needs to get in.
struct Endpoint {
  std::string host;
  std::uint16_t port = 0;
  std::string token;
  std::string url;                 ///< The viewer's address, with the token.
  std::string certificate_sha256;  ///< In lower-case hex. Empty without TLS.

  /// HOST:PORT
  std::string address() const;
};

/// An endpoint as a JSON file that only its owner can read. It appears whole, and goes with this object.
/// It is locked meanwhile, which tells it from one that a killed server left.
class ConnectionFile {
 public:
  /// Throws if `require_free` does, or if the file cannot be written.
  ConnectionFile(const std::filesystem::path& path, const Endpoint& endpoint);
  ~ConnectionFile();
  ConnectionFile(const ConnectionFile&) = delete;
  ConnectionFile& operator=(const ConnectionFile&) = delete;

  /// Throws if `path` belongs to a running server, or is no plain file. A server that is just ending is
  /// waited for. Where the file system has no locks, every plain file counts as free.
  static void require_free(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace rankscope
