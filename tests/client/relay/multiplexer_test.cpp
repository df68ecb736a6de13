#include "client/relay/multiplexer.h"

#include <catch2/catch.hpp>
#include <future>
#include <thread>

#include "common/compression.h"
#include "proto/rankscope.pb.h"
#include "tests/support/reply_queue.h"

namespace rankscope::client {
namespace {

using namespace std::chrono_literals;

/// Stands for a client that has stopped reading.
class FullInbox final : public testing::ReplyQueue {
 public:
  void wait_for_room(const std::atomic<bool>& cancelled) override {
    while (!cancelled) std::this_thread::sleep_for(1ms);
  }
};

/// A multiplexer whose upstream is played by the test.
class Relayed {
 public:
  Relayed() {
    for (const Descriptor* end : {&up_.read, &up_.write, &down_.read, &down_.write}) end->make_nonblocking();
    running_ = std::async(std::launch::async, [this] { multiplexer_.run(); });
  }
  ~Relayed() { multiplexer_.stop(); }

  struct Client {
    std::shared_ptr<FullInbox> inbox = std::make_shared<FullInbox>();
    std::unique_ptr<Session> session;
  };

  /// A new client, which has asked under the id 7.
  Client asking(bool compression = true) {
    Client client;
    client.session = multiplexer_.open_session(client.inbox, compression);
    pb::Request request;
    request.set_id(7);
    request.mutable_info();
    client.session->handle(request.SerializeAsString());
    return client;
  }

  pb::Request heard() {
    pb::Request request;
    REQUIRE(request.ParseFromString(std::string(server_.receive(Clock::now() + 30s).value())));
    return request;
  }

  void answer(std::uint64_t id, const std::string& data, bool last, bool compressed = false) {
    pb::Reply reply;
    reply.set_id(id);
    reply.set_last(last);
    reply.mutable_file()->set_data(data);
    if (compressed) reply.set_compressed(compress(reply.SerializeAsString()));
    server_.send(reply.SerializeAsString());
  }

 private:
  Pipe up_;
  Pipe down_;
  Stream near_{down_.read.get(), up_.write.get()};
  Stream far_{up_.read.get(), down_.write.get()};
  Wire upstream_{near_};
  Wire server_{far_};
  Multiplexer multiplexer_{upstream_, {}, 6 << 20};
  std::future<void> running_;
};

TEST_CASE_METHOD(Relayed,
                 "clients that use the same id get their own answers, compressed only if they asked") {
  const Client first = asking(true);
  const Client second = asking(false);
  const std::uint64_t first_id = heard().id();
  answer(heard().id(), "second", true, true);
  answer(first_id, "first", true, true);
  const pb::Reply plain = second.inbox->take();
  CHECK((plain.id() == 7 && plain.last() && plain.file().data() == "second"));
  const pb::Reply packed = first.inbox->take();
  CHECK((packed.id() == 7 && packed.last()));
  CHECK(decompress(packed.compressed(), 100).ends_with("first"));
}

TEST_CASE_METHOD(Relayed, "cancelling and leaving reach only the client's own request") {
  Client first = asking();
  const Client second = asking();
  const std::uint64_t first_id = heard().id();
  const std::uint64_t second_id = heard().id();
  pb::Request cancel;
  cancel.mutable_cancel()->set_request(7);
  second.session->handle(cancel.SerializeAsString());
  CHECK(heard().cancel().request() == second_id);
  first.session.reset();
  CHECK(heard().cancel().request() == first_id);
}

TEST_CASE_METHOD(Relayed, "a client that stops reading does not hold up another") {
  const Client stuck = asking();
  const Client other = asking();
  const std::uint64_t stuck_id = heard().id();
  const std::uint64_t other_id = heard().id();
  for (int piece = 0; piece < 2; ++piece) answer(stuck_id, std::string(4 << 20, 'x'), false);
  CHECK(heard().cancel().request() == stuck_id);
  answer(other_id, "prompt", true);
  CHECK(other.inbox->take().file().data() == "prompt");
  for (int piece = 0; piece < 2; ++piece) CHECK(stuck.inbox->take().has_file());
  CHECK(stuck.inbox->take().failure().code() == pb::Failure::LIMIT);
}

}  // namespace
}  // namespace rankscope::client
