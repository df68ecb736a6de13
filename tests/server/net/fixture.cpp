#include "tests/server/net/fixture.h"

#include <thread>

namespace rankscope::testing {
namespace {

using namespace std::chrono_literals;

std::string data_reply(std::uint64_t id, std::string data, bool last) {
  pb::Reply reply;
  reply.set_id(id);
  reply.set_last(last);
  reply.mutable_file()->set_data(std::move(data));
  return reply.SerializeAsString();
}

class FakeSession : public Session {
 public:
  FakeSession(FakeService& service, std::shared_ptr<ReplyChannel> channel)
      : service_(service), channel_(std::move(channel)) {
    ++service_.sessions;
  }

  /// Sets no flag for the producer, which only the closing of the channel can therefore release.
  ~FakeSession() override {
    ending_ = true;
    if (producer_.joinable()) producer_.join();
    --service_.sessions;
  }

  void handle(std::string_view bytes) override {
    ++service_.requests;
    pb::Request request;
    request.ParseFromString(std::string(bytes));
    if (request.has_cancel()) {
      cancelled_ = true;
    } else if (request.has_frame()) {
      producer_ = std::jthread([this, count = request.id()] { produce(count); });
    } else {
      channel_->send(data_reply(request.id(), std::string(bytes), true));
    }
  }

 private:
  void produce(std::uint64_t count) {
    for (std::uint64_t number = 0; number < count && !ending_; ++number) {
      channel_->wait_for_room(cancelled_);
      const bool last = cancelled_ || number + 1 == count;
      channel_->send(data_reply(count, piece(number), last));
      ++service_.pieces_sent;
      if (last) return;
    }
  }

  FakeService& service_;
  std::shared_ptr<ReplyChannel> channel_;
  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> ending_ = false;
  std::jthread producer_;
};

}  // namespace

pb::Request hello(const std::string& token) {
  pb::Request request;
  request.set_id(1);
  request.mutable_hello()->set_protocol(1);
  request.mutable_hello()->set_token(token);
  return request;
}

pb::Request echo(std::uint64_t id, std::size_t padding) {
  pb::Request request;
  request.set_id(id);
  // The bytes of a Hello's token, as the field 1000 that a Request does not know.
  pb::Hello filler;
  filler.set_token(std::string(padding, 'x'));
  if (padding > 0) request.MergeFromString("\xc2\x3e" + filler.SerializeAsString().substr(1));
  return request;
}

pb::Request pieces(std::uint64_t count) {
  pb::Request request;
  request.set_id(count);
  request.mutable_frame();
  return request;
}

std::string piece(std::uint64_t number) {
  std::string data(kPieceBytes, static_cast<char>(number));
  return data.replace(0, 20, fmt::format("{:20}", number));
}

std::unique_ptr<Session> FakeService::open_session(std::shared_ptr<ReplyChannel> channel, bool) {
  return std::make_unique<FakeSession>(*this, std::move(channel));
}

RunningServer::RunningServer(net::Limits limits, bool tls) : server(service, limits) {
  net::PortOptions options{.address = net::resolve("127.0.0.1", 0), .token = kToken};
  options.site.files = {{"index.html", "text/html", "<p>page"}};
  if (tls) options.tls = net::TlsIdentity::self_signed();
  port = server.listen(options);
  running = std::async(std::launch::async, [this] { server.run(); });
}

RunningServer::~RunningServer() { server.stop({ErrorCode::unavailable, "the test is over"}); }

bool RunningServer::has_stopped(std::chrono::milliseconds patience) const {
  return running.wait_for(patience) == std::future_status::ready;
}

bool eventually(const std::function<bool()>& condition) {
  for (int attempt = 0; attempt < 2000 && !condition(); ++attempt) std::this_thread::sleep_for(5ms);
  return condition();
}

std::size_t settled(const std::atomic<std::size_t>& counter) {
  for (std::size_t seen = 0;; seen = counter) {
    std::this_thread::sleep_for(100ms);
    if (seen != 0 && seen == counter) return seen;
  }
}

}  // namespace rankscope::testing
