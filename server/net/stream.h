#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "server/net/event_loop.h"

namespace rankscope::net {

/// Is told whether an operation succeeded.
using Completion = std::function<void(bool ok)>;

/// Bytes in both directions, whatever carries them. One read and one write may be under way at a time, and
/// their buffers must last until they complete. No operation completes inside the call that starts it.
class Stream {
 public:
  virtual ~Stream() = default;

  /// Completes with the count of bytes read; 0 if the stream has ended or failed.
  virtual void read_some(std::span<char> buffer, std::function<void(std::size_t)> done) = 0;
  /// Writes all of `pieces`, gathered.
  virtual void write(std::span<const std::string_view> pieces, Completion done) = 0;
  /// Ends the output, and completes once closing can no longer cost the peer what was written.
  virtual void finish(Task done) = 0;
  /// Fails whatever is under way.
  virtual void close() = 0;
};

/// Fills `buffer`, which must not be empty.
void read_exactly(const std::shared_ptr<Stream>& stream, std::span<char> buffer, Completion done);

}  // namespace rankscope::net
