#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "client/lib/interrupt.h"
#include "client/lib/stream.h"
#include "common/framing.h"

namespace rankscope::client {

/// Length-prefixed envelopes over a stream, which must outlive it. For one thread at a time.
class Wire {
 public:
  /// An envelope above `most_bytes` is refused before any room is made for it.
  explicit Wire(Stream& stream, std::size_t most_bytes = kMaxReplyBytes)
      : stream_(stream), most_bytes_(most_bytes) {}

  /// Never blocks: what the stream does not take now leaves while `receive` waits.
  void send(std::string_view envelope);
  /// The next envelope, valid until the next call. Nothing if the deadline comes, or `wake` is readable,
  /// before it is whole. Throws once the peer has gone.
  std::optional<std::string_view> receive(Deadline deadline = {}, int wake = -1);

  /// Throws again what `receive` threw, if it did.
  void throw_if_broken() const;

 private:
  void write_some();
  /// Returns false if no byte was ready.
  bool read_some(std::size_t wanted);
  [[noreturn]] void break_off(const Error& error);

  Stream& stream_;
  std::size_t most_bytes_;
  std::string unsent_;
  std::string received_;  // Only [begin_, end_) is unread.
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::optional<Error> failure_;
};

/// A Reply's outer fields, read without parsing or copying its body.
struct Envelope {
  std::uint64_t id = 0;
  bool last = false;
  int body_field = 0;  // Its number in the protocol, or 0.
  std::string_view body;
};

Envelope open_envelope(std::string_view reply);

/// Throws the failure that a reply holds, if it does.
void throw_if_failure(const Envelope& reply);

/// What is wrong when the line that starts the protocol comes twice.
Error separate_servers();

/// Throws that the server's answer breaks the protocol in this way.
[[noreturn]] void fail_protocol(std::string_view fault);

}  // namespace rankscope::client
