#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "server/net/stream.h"

namespace rankscope::net {

/// Whole envelopes in both directions, on the terms of a Stream.
class Link {
 public:
  enum class Arrival { message, too_large, closed };
  /// The message is valid during the call.
  using Receiver = std::function<void(Arrival, std::string_view message)>;

  virtual ~Link() = default;

  /// Nothing more may be read after an arrival that is not a message.
  virtual void read(std::size_t most_bytes, Receiver receive) = 0;
  /// `messages` must not be empty.
  virtual void write(std::span<const std::string> messages, Completion done) = 0;
  virtual void finish(Task done) = 0;
};

}  // namespace rankscope::net
