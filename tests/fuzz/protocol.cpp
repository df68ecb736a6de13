// What a client can send: a stream of bytes to the network, and one request to the engine.
#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "common/framing.h"
#include "proto/rankscope.pb.h"
#include "server/net/server.h"
#include "tests/fuzz/questions.h"
#include "tests/serving/sample_run.h"
#include "tests/support/scratch.h"

namespace rankscope::fuzz {
namespace {

/// Sends each request back.
class EchoService final : public Service {
 public:
  std::unique_ptr<Session> open_session(std::shared_ptr<ReplyChannel> channel,
                                        bool /*compression*/) override {
    return std::make_unique<EchoSession>(std::move(channel));
  }
  std::vector<std::string> features() const override { return {"echo"}; }

 private:
  struct EchoSession final : Session {
    explicit EchoSession(std::shared_ptr<ReplyChannel> to) : channel(std::move(to)) {}
    void handle(std::string_view request) override { channel->send(std::string(request)); }
    std::shared_ptr<ReplyChannel> channel;
  };
};

/// What does not fit into a pipe is left out.
void serve_bytes(std::string_view input) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_NONBLOCK) != 0 || write(ends[1], input.data(), input.size()) < 0)
    fail(ErrorCode::internal, "cannot fill a pipe");
  close(ends[1]);
  EchoService service;
  net::Server server(service);
  server.serve_descriptors(ends[0], open("/dev/null", O_WRONLY));
  server.run();
}

std::string framed(const std::string& envelope) {
  const LengthPrefix prefix = length_prefix(envelope.size());
  return std::string(prefix.begin(), prefix.end()) + envelope;
}

Seeds stream_seeds() {
  pb::Request request;
  request.set_id(1);
  request.mutable_hello()->set_protocol(1);
  request.mutable_hello()->set_token("token");
  std::string stream = framed(request.SerializeAsString());
  for (const std::string& query : testing::sample_requests()) stream += framed(query);
  request.mutable_stop();
  return {stream, stream + framed(request.SerializeAsString())};
}

void answer_bytes(std::string_view input) {
  static const testing::ScratchFolder store;
  static testing::LocalServer server = [] {
    testing::import_sample_run(store.path());
    return testing::LocalServer({store.path()}, {.baseline = {store.path()}});
  }();
  pb::Request request;
  // A Cancel has no answer to wait for.
  if (!request.ParseFromArray(input.data(), static_cast<int>(input.size())) || request.has_cancel())
    fail(ErrorCode::bad_request, "this is no query");
  server.ask(request);
}

std::string message_field(int number, const std::string& content) {
  const int tag = number << 3 | 2;
  return std::string{static_cast<char>(tag | 0x80), static_cast<char>(tag >> 7),
                     static_cast<char>(content.size())} +
         content;
}

/// Gives each kind of request, whatever its fields are, a window, a selection, a pattern or a number in each.
Seeds request_seeds() {
  constexpr int kLastKind = 40;
  constexpr int kLastField = 7;
  pb::Window window;
  window.set_from_ns(INT64_MIN);
  window.set_to_ns(INT64_MAX);
  pb::Selection selection;
  selection.add_processes()->set_last(UINT32_MAX);
  selection.mutable_name()->set_text("(ra|n)+k");
  selection.mutable_name()->set_syntax(pb::Pattern::REGEX);
  selection.set_order(pb::Selection::HOST);
  const std::string scope =
      message_field(1, window.SerializeAsString()) + message_field(2, selection.SerializeAsString());
  Seeds seeds = questions();
  for (int kind = pb::Request::kInfo; kind <= kLastKind; ++kind) {
    std::string numbers;
    for (int field = 1; field <= kLastField; ++field) numbers += {static_cast<char>(field << 3), 2};
    for (const std::string& body : {std::string(), numbers, scope + numbers})
      seeds.push_back(message_field(kind, body));
  }
  return seeds;
}

}  // namespace

Target framing_target() { return {"framing", stream_seeds, serve_bytes}; }

Target requests_target() { return {"requests", request_seeds, answer_bytes}; }

}  // namespace rankscope::fuzz
