#include "server/net/conversation.h"

#include <algorithm>

#include "common/framing.h"
#include "common/version.h"
#include "proto/rankscope.pb.h"
#include "server/net/limits.h"

namespace rankscope::net {
namespace {

pb::Request parse_request(std::string_view message) {
#if GOOGLE_PROTOBUF_VERSION < 4022000
  const google::protobuf::LogSilencer strangers_must_not_fill_the_log;
#endif
  pb::Request request;
  if (!request.ParseFromArray(message.data(), static_cast<int>(message.size()))) {
    fail(ErrorCode::bad_request, "the request is malformed; this port speaks the rankscope protocol");
  }
  return request;
}

pb::Reply last_reply_to(const pb::Request& request) {
  pb::Reply reply;
  reply.set_id(request.id());
  reply.set_last(true);
  return reply;
}

}  // namespace

Conversation::Conversation(EventLoop& loop, Service& service, std::shared_ptr<Link> link, Events events)
    : loop_(loop), service_(service), link_(std::move(link)), events_(std::move(events)) {}

void Conversation::start() {
  outbox_ = std::make_shared<Outbox>([&loop = loop_, weak = weak_from_this()] {
    loop.post([weak] {
      if (const auto self = weak.lock()) self->write_next();
    });
  });
  read_next();
}

void Conversation::end(const std::optional<Error>& reason) {
  if (phase_ != Phase::talking) return;
  phase_ = Phase::ending;
  outbox_->close(reason ? failure_reply(0, *reason) : "");
  session_.reset();
  events_.ending();
  write_next();
}

void Conversation::abandon() {
  phase_ = Phase::over;
  outbox_->discard();
  session_.reset();
}

void Conversation::read_next() {
  if (reading_ || phase_ != Phase::talking || outbox_->unsent_bytes() >= kStopReadingBytes) return;
  reading_ = true;
  link_->read(session_ ? kMaxRequestBytes : kMaxHelloBytes,
              [self = shared_from_this()](auto arrival, auto message) { self->receive(arrival, message); });
}

void Conversation::receive(Link::Arrival arrival, std::string_view message) {
  reading_ = false;
  if (phase_ != Phase::talking) return;
  if (arrival == Link::Arrival::closed) return end(std::nullopt);
  try {
    if (arrival == Link::Arrival::too_large) {
      if (session_) fail(ErrorCode::limit, "a request may have at most {} MiB", kMaxRequestBytes >> 20);
      fail(ErrorCode::limit, "the first request must be a Hello of at most {} KiB", kMaxHelloBytes >> 10);
    }
    dispatch(message);
  } catch (...) {
    return end(current_error());
  }
  read_next();
}

void Conversation::dispatch(std::string_view message) {
  const pb::Request request = parse_request(message);
  if (!session_) {
    welcome(request);
  } else if (request.has_hello()) {
    outbox_->send(
        failure_reply(request.id(), {ErrorCode::bad_request, "only the first request may be a Hello"}));
  } else if (request.has_stop()) {
    outbox_->send(last_reply_to(request).SerializeAsString());
    events_.stop_requested();
  } else {
    session_->handle(message);
  }
}

void Conversation::welcome(const pb::Request& request) {
  if (!request.has_hello()) fail(ErrorCode::denied, "the first request must be a Hello with the token");
  const pb::Hello& hello = request.hello();
  if (hello.protocol() == 0) {
    fail(ErrorCode::unsupported, "the Hello names no protocol version; this server speaks {}",
         kProtocolVersion);
  }
  events_.admit(hello.token());

  pb::Reply reply = last_reply_to(request);
  pb::Welcome& body = *reply.mutable_welcome();
  body.set_protocol(std::min(hello.protocol(), kProtocolVersion));
  body.set_server(fmt::format("rankscope-server {}", version()));
  body.set_compression(!hello.has_compression() || hello.compression());
  for (auto& feature : service_.features()) body.add_features(std::move(feature));
  outbox_->send(reply.SerializeAsString());
  session_ = service_.open_session(outbox_, body.compression());
}

void Conversation::write_next() {
  if (phase_ == Phase::over || !writing_.empty()) return;
  writing_ = outbox_->take();
  if (!writing_.empty()) {
    link_->write(writing_, [self = shared_from_this()](bool ok) { self->written(ok); });
  } else if (phase_ == Phase::ending) {
    phase_ = Phase::over;
    link_->finish(events_.ended);
  }
}

void Conversation::written(bool ok) {
  if (phase_ == Phase::over) return;
  if (!ok) return events_.ended();
  outbox_->release(writing_);
  writing_.clear();
  write_next();
  read_next();
}

}  // namespace rankscope::net
