#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/connection_file.h"
#include "common/error.h"

namespace rankscope::client {

/// Bytes to and from a peer, for one thread at a time. By itself it uses two descriptors that it does not
/// own.
/// Asio would not shorten this: its TLS stream drops bytes when a polled write would block, and dialling with
/// it takes four times as long to compile.
class Stream {
 public:
  Stream(int read_from, int write_to) : read_from_(read_from), write_to_(write_to) {}
  virtual ~Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  /// These return how many bytes they moved, 0 if they would block, and nothing once the peer has gone.
  virtual std::optional<std::size_t> read(std::span<char> buffer);
  virtual std::optional<std::size_t> write(std::string_view bytes);
  /// What to tell the user when the peer has gone.
  virtual Error why_closed();

  /// What to poll after a call that would block.
  int read_descriptor() const { return read_from_; }
  int write_descriptor() const { return write_to_; }

 private:
  int read_from_;
  int write_to_;
};

/// Connects over TCP. With TLS, only the certificate that the endpoint names is accepted; without, a port on
/// this machine must be that of the endpoint's user, if it names one.
std::unique_ptr<Stream> dial(const Endpoint& endpoint);

}  // namespace rankscope::client
