#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace rankscope::app {

/// All that a client needs in order to connect.
struct Contact {
  std::string host;
  std::uint16_t port = 0;
  std::string token;
  /// The viewer's address, with the token.
  std::string url;
  /// Empty without TLS.
  std::string certificate_sha256;
};

/// A contact as a JSON file that only its owner can read. It appears whole, and goes with this object.
class ConnectionFile {
 public:
  /// With an empty `path`, it lies in a private folder of the user's. Throws if it cannot be written.
  ConnectionFile(const std::filesystem::path& path, const Contact& contact);
  ~ConnectionFile();
  ConnectionFile(const ConnectionFile&) = delete;
  ConnectionFile& operator=(const ConnectionFile&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  std::string json_;
};

}  // namespace rankscope::app
