#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/destination.h"

namespace rankscope {

inline constexpr std::size_t kLargestConnectionFile = 64 << 10;

/// Where a server listens, and all that a client needs to get in.
struct Endpoint {
  std::string host;
  std::uint16_t port = 0;
  std::string token;
  std::string url;                   ///< The viewer's address, with the token.
  std::string certificate_sha256;    ///< In lower-case hex. Empty without TLS.
  std::optional<std::uint32_t> uid;  ///< The user who runs the server, if a connection file has told.

  /// HOST:PORT
  std::string address() const;
};

/// An endpoint as a JSON file that only its owner can read. It appears whole, and goes with this object.
/// It is locked meanwhile, which tells it from one that a killed server left.
class ConnectionFile {
 public:
  /// Takes a place that `destination` has given. Throws if that is no longer free, or cannot be written.
  ConnectionFile(Destination destination, const Endpoint& endpoint);
  ~ConnectionFile();
  ConnectionFile(const ConnectionFile&) = delete;
  ConnectionFile& operator=(const ConnectionFile&) = delete;

  /// Throws if `path` holds anything but a connection file, or that of a running server. A server that is
  /// just ending is waited for. Where the file system has no locks, every server counts as ended.
  static Destination destination(const std::filesystem::path& path,
                                 const std::vector<std::string>& sources = {});

  const std::filesystem::path& path() const { return destination_.path(); }

 private:
  Destination destination_;
  int descriptor_ = -1;
};

}  // namespace rankscope
