#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "server/net/server.h"

namespace rankscope::net {

/// Gives a server that is started again the port that it had, so that open tabs and tunnels find it, and
/// browsers keep its preferences. Only the number is remembered, and never a token. Keep it while serving.
class ReturningPort {
 public:
  /// Servers of the same `sources` count as the same.
  explicit ReturningPort(std::vector<std::string> sources) : sources_(std::move(sources)) {}
  ~ReturningPort();
  ReturningPort(const ReturningPort&) = delete;
  ReturningPort& operator=(const ReturningPort&) = delete;

  /// As `Server::listen`, on the `wanted` port, where 0 is any. If none is wanted, it is that of the last
  /// hour if that is free, and otherwise any.
  std::uint16_t listen(Server& server, PortOptions options, std::optional<std::uint16_t> wanted);

 private:
  void remember() const;

  std::vector<std::string> sources_;
  std::filesystem::path note_;  ///< Empty if nothing is to be remembered.
  std::uint16_t port_ = 0;
};

}  // namespace rankscope::net
