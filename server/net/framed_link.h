#pragma once

#include <memory>
#include <optional>

#include "common/framing.h"
#include "server/net/link.h"

namespace rankscope::net {

struct Framing {
  /// The first envelope's prefix, if that has already been read.
  std::optional<LengthPrefix> first_prefix;
  /// Pads replies so that each write ends in a newline, for launchers that forward only whole lines.
  bool end_lines = false;
};

/// Length-prefixed envelopes.
std::shared_ptr<Link> framed_link(std::shared_ptr<Stream> stream, Framing framing);

/// Reads as many bytes as a length prefix has; nothing if the stream ends first.
void read_prefix(const std::shared_ptr<Stream>& stream,
                 std::function<void(std::optional<LengthPrefix>)> done);

}  // namespace rankscope::net
