#include "server/net/stream.h"

namespace rankscope::net {

void read_exactly(const std::shared_ptr<Stream>& stream, std::span<char> buffer, Completion done) {
  stream->read_some(buffer, [stream, buffer, done = std::move(done)](std::size_t count) mutable {
    if (count == 0 || count == buffer.size()) return done(count != 0);
    read_exactly(stream, buffer.subspan(count), std::move(done));
  });
}

}  // namespace rankscope::net
