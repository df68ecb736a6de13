#pragma once

#include <chrono>
#include <cstddef>

namespace rankscope::net {

/// What peers may cost. A client is a connection that has shown the token; any other is a stranger.
struct Limits {
  std::size_t clients = 256;
  /// One more displaces the oldest, so that strangers cannot keep a client out.
  std::size_t strangers = 256;
  /// To say hello, or to make an HTTP request and read its answer.
  std::chrono::milliseconds hello_time{10'000};
  /// To read the last replies of a connection that is being closed.
  std::chrono::milliseconds closing_time{5'000};
  /// The same when the server stops; mpirun allows a second in all.
  std::chrono::milliseconds stopping_time{300};
};

inline constexpr std::size_t kMaxHelloBytes = std::size_t{16} << 10;
/// Proxies add large cookies.
inline constexpr std::size_t kMaxHttpHeaderBytes = std::size_t{32} << 10;
/// With this much unread by their client, queries wait.
inline constexpr std::size_t kBackPressureBytes = std::size_t{4} << 20;
/// With this much, its requests are not read either. It is more, so that a slow client can still cancel.
inline constexpr std::size_t kStopReadingBytes = std::size_t{16} << 20;

}  // namespace rankscope::net
