#include "client/lib/connection.h"

#include "client/lib/status_line.h"
#include "common/compression.h"
#include "common/version.h"
#include "proto/rankscope.pb.h"

namespace rankscope::client {
namespace {

constexpr std::chrono::seconds kWelcomeTimeout{20};

}  // namespace

Connection::Connection(Link link, std::optional<bool> compression)
    : link_(std::move(link)), wire_(*link_.stream) {
  pb::Request request;
  request.set_id(++last_id_);
  pb::Hello& hello = *request.mutable_hello();
  hello.set_protocol(kProtocolVersion);
  hello.set_client(fmt::format("rankscope {}", version()));
  hello.set_compression(compression.value_or(!link_.is_private_and_local));
  if (link_.endpoint) hello.set_token(link_.endpoint->token);

  std::uint32_t protocol = 0;
  const auto on_welcome = [&](const pb::Reply& reply) {
    if (!reply.has_welcome()) return;
    protocol = reply.welcome().protocol();
    features_.assign(reply.welcome().features().begin(), reply.welcome().features().end());
  };
  exchange(request, Clock::now() + kWelcomeTimeout, on_welcome, {});
  if (protocol != kProtocolVersion) {
    fail(ErrorCode::unsupported,
         "the server speaks protocol {} and this program {}; use the same release of both", protocol,
         kProtocolVersion);
  }
}

std::uint64_t Connection::ask(pb::Request request, const OnReply& on_reply, const OnRowBatch& on_row_batch) {
  request.set_id(++last_id_);
  try {
    const std::uint64_t bytes = exchange(request, {}, on_reply, on_row_batch);
    status_line().clear();
    return bytes;
  } catch (...) {
    status_line().clear();
    pb::Request cancel;
    cancel.set_id(++last_id_);
    cancel.mutable_cancel()->set_request(request.id());
    wire_.send(cancel.SerializeAsString());
    throw;
  }
}

std::uint64_t Connection::exchange(const pb::Request& request, Deadline deadline, const OnReply& on_reply,
                                   const OnRowBatch& on_row_batch) {
  wire_.send(request.SerializeAsString());
  for (std::uint64_t bytes = 0;;) {
    const auto reply = wire_.receive(deadline);
    if (!reply) {
      fail(ErrorCode::unavailable,
           "the server did not answer in {} s; check that it is rankscope and is running",
           kWelcomeTimeout.count());
    }
    const Envelope outer = open_envelope(*reply);
    if (outer.id != request.id() && outer.id != 0) continue;  // The rest of a cancelled answer.
    bytes += sizeof(LengthPrefix) + reply->size();
    const bool compressed = outer.body_field == pb::Reply::kCompressedFieldNumber;
    deliver(compressed ? decompress_into(inflated_, outer.body, kMaxReplyBytes) : *reply, on_reply,
            on_row_batch);
    if (outer.last) return bytes;
  }
}

void Connection::deliver(std::string_view reply, const OnReply& on_reply, const OnRowBatch& on_row_batch) {
  const Envelope envelope = open_envelope(reply);
  throw_if_failure(envelope);
  if (on_row_batch && envelope.body_field == pb::Reply::kRowsFieldNumber) return on_row_batch(envelope.body);
  pb::Reply parsed;
  if (!parsed.ParseFromArray(reply.data(), static_cast<int>(reply.size()))) {
    fail_protocol("a reply cannot be parsed");
  }
  if (parsed.has_progress())
    return status_line().show(parsed.progress().stage(), parsed.progress().fraction());
  status_line().clear();
  on_reply(parsed);
}

}  // namespace rankscope::client
