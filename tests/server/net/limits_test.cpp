#include <sys/socket.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <list>

#include "tests/server/net/fixture.h"

namespace rankscope::testing {

using namespace std::chrono_literals;

/// More than the kernel holds for one loopback connection.
constexpr std::size_t kSocketBufferBytes = std::size_t{40} << 20;

TEST_CASE("a server that ends before it has run still hands on its port") {
  FakeService service;
  std::vector<std::uint16_t> handed;
  const auto take = [&](net::LeftPort left) {
    handed.push_back(left.number);
    close(left.socket);
  };
  const std::uint16_t port =
      net::Server(service).listen({.address = net::resolve("127.0.0.1", 0), .take_socket = take});
  CHECK(handed == std::vector{port});
}

TEST_CASE("a client that stops reading holds up only its own query") {
  RunningServer running;
  std::optional<Peer> stalled(std::in_place, running.port, Transport{.websocket = GENERATE(false, true)});
  stalled->ask(hello());
  stalled->send(pieces(2000));
  const std::size_t sent = settled(running.service.pieces_sent);
  CHECK(sent * kPieceBytes < net::kBackPressureBytes + kSocketBufferBytes);
  CHECK(Peer(running.port).ask(hello()).has_welcome());

  SECTION("it can still cancel") {
    pb::Request cancel;
    cancel.mutable_cancel();
    stalled->send(cancel);
    CHECK(eventually([&] { return running.service.pieces_sent > sent; }));
  }
  SECTION("when it vanishes its session ends") {
    stalled.reset();
    CHECK(eventually([&] { return running.service.sessions == 0; }));
  }
  SECTION("it does not keep the server from stopping") {
    running.server.stop({ErrorCode::unavailable, "stopped"});
    CHECK(running.has_stopped());
  }
}

TEST_CASE("requests are not read while their answers pile up") {
  constexpr std::size_t kCount = 500;
  RunningServer running;
  Peer peer(running.port);
  peer.ask(hello());
  const std::string request = peer.framed(echo(2, kPieceBytes).SerializeAsString());
  auto flood = std::async(std::launch::async, [&] {
    for (std::size_t i = 0; i < kCount; ++i) peer.write(request);
  });
  CHECK(settled(running.service.requests) * kPieceBytes < net::kStopReadingBytes + kSocketBufferBytes);
  for (std::size_t i = 0; i < kCount; ++i) REQUIRE(peer.receive()->id() == 2);
  flood.get();
}

TEST_CASE("strangers displace strangers, never clients") {
  RunningServer running({.strangers = 4, .hello_time = 1h});
  Peer client(running.port);
  client.ask(hello());
  std::list<Peer> crowd;
  for (int i = 0; i < 20; ++i) crowd.emplace_back(running.port, Transport{.websocket = i % 2 == 1});
  CHECK(crowd.front().read_to_end().empty());
  CHECK(Peer(running.port).ask(hello()).has_welcome());
  CHECK(client.ask(echo(2)).id() == 2);
}

TEST_CASE("one client too many is told so, until another leaves") {
  RunningServer running({.clients = 1});
  {
    Peer first(running.port);
    first.ask(hello());
    CHECK(Peer(running.port).ask(hello()).failure().code() == pb::Failure::LIMIT);
  }
  CHECK(eventually([&] { return Peer(running.port).ask(hello()).has_welcome(); }));
}

TEST_CASE("a stranger has only a short time, a client any") {
  RunningServer running({.hello_time = 400ms});
  Peer client(running.port);
  client.ask(hello());
  std::list<Peer> strangers;
  strangers.emplace_back(running.port);
  strangers.emplace_back(running.port, Transport{.websocket = true});
  strangers.emplace_back(running.port).write("GET / HT");
  strangers.emplace_back(running.port).write(std::string("\0\0\0\x10xy", 6));
  for (Peer& stranger : strangers) CHECK(stranger.read_to_end().empty());
  CHECK(client.ask(echo(2)).id() == 2);
}

TEST_CASE("only a client keeps an idle server alive") {
  RunningServer running({.hello_time = 1h});
  const Peer stranger(running.port);
  {
    Peer client(running.port);
    client.ask(hello());
    running.server.stop_when_idle(20ms);
    CHECK_FALSE(running.has_stopped(500ms));
  }
  CHECK(running.has_stopped());
}

TEST_CASE("a port that is taken is refused by name") {
  RunningServer running;
  net::Server second(running.service);
  CHECK_THROWS_WITH(second.listen({.address = net::resolve("127.0.0.1", running.port)}),
                    Catch::Contains(std::to_string(running.port)) && Catch::Contains("--listen"));
}

}  // namespace rankscope::testing
