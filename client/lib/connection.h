#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "client/lib/link.h"
#include "client/lib/wire.h"

namespace rankscope::pb {
class Reply;
class Request;
}  // namespace rankscope::pb

namespace rankscope::client {

/// A session with a server, for one thread at a time.
class Connection {
 public:
  using OnReply = std::function<void(const pb::Reply&)>;
  using OnRowBatch = std::function<void(std::string_view serialised)>;

  /// Says hello. Compression is on by default, unless the server is private and local.
  explicit Connection(Link link, std::optional<bool> compression = {});

  /// Sends a request and hands over each part of its answer, showing progress meanwhile. A Failure is thrown.
  /// If anything else is thrown, the server is told to cancel. Returns the bytes that came over the wire.
  std::uint64_t ask(pb::Request request, const OnReply& on_reply, const OnRowBatch& on_row_batch = {});

  const Link& link() const { return link_; }
  const std::vector<std::string>& features() const { return features_; }
  /// For those that speak the protocol themselves.
  Wire& wire() { return wire_; }

 private:
  std::uint64_t exchange(const pb::Request& request, Deadline deadline, const OnReply& on_reply,
                         const OnRowBatch& on_row_batch);
  void deliver(std::string_view reply, const OnReply& on_reply, const OnRowBatch& on_row_batch);

  Link link_;
  Wire wire_;
  std::vector<std::string> features_;
  std::uint64_t last_id_ = 0;
  std::string inflated_;
};

}  // namespace rankscope::client
